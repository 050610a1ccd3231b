"""A mitigation that acts only on VM exits is not free just because no VM ran."""

import pytest
from support import states
from support.attributed import observed
from support.cli import bootmatrix
from support.pages import report_of, words
from support.sweeps import WORKLOADS, Config, Metric, observed_state, write_sweep

from bootmatrix.results.folder import SweepFolder

FLUSHING = "Mitigation: PTE Inversion; VMX: conditional cache flushes, SMT vulnerable"
HOME = {"l1tf": FLUSHING, "vmscape": "Mitigation: IBPB before exit to userspace"}
NO_FLUSH = {"l1tf": "Mitigation: PTE Inversion; VMX: vulnerable"}


def config(cmdline="", speed=1.0, factor="", **changes):
    share = {"kind": "part", "factor": factor, "vulnerabilities": list(changes)} if factor else None
    if cmdline == "mitigations=off":
        share = {"kind": "total", "factor": "", "vulnerabilities": []}
    return Config(cmdline, speed, observed(states.SKYLAKE, **HOME | changes), share)


def attributed(results, in_vm=1.0, **settings):
    configs = {
        "default": config(),
        "off": config("mitigations=off", 1.5, meltdown="Vulnerable", vmscape="Vulnerable", **NO_FLUSH),
        "no-pti": config("pti=off", 1.4, "pti", meltdown="Vulnerable"),
        "no-l1tf": config("l1tf=off", {"build-in-vm": in_vm}, "l1tf", **NO_FLUSH),
        "no-vmscape": config("vmscape=off", 1, "vmscape", vmscape="Vulnerable"),
    }
    return write_sweep(results, configs=configs, boot_noise=0.001, run_noise=0.001, **settings).path


def costs(sweep, workload):
    rows = bootmatrix("compare", sweep, "--format", "json").json["attribution"]
    return {row["factor"] or row["kind"]: row for row in rows if row["workload"] == workload}


def test_attribution_gives_them_no_figure(tmp_path):
    sweep = attributed(tmp_path)
    found = costs(sweep, "syscall")
    assert [(found[name]["cost"], found[name]["exercised"]) for name in ("l1tf", "vmscape")] == [
        (None, False)
    ] * 2
    assert found["pti"]["cost"] + found["remainder"]["cost"] == pytest.approx(found["total"]["cost"])
    for output in ("text", "markdown"):
        assert "l1tf is not exercised" in bootmatrix("compare", sweep, "--format", output).stdout
    assert "vmscape is not exercised" in words(report_of(sweep))


def test_a_workload_of_the_labs_own_that_pays_for_one_gets_its_cost(tmp_path):
    workloads = WORKLOADS | {"build-in-vm": {"time": Metric(60, "s", "lower")}}
    sweep = attributed(tmp_path, in_vm=1.25, workloads=workloads)
    assert costs(sweep, "build-in-vm")["l1tf"]["cost"] == pytest.approx(0.2, abs=0.01)
    assert not costs(sweep, "syscall")["l1tf"]["exercised"]


def test_advice_says_that_they_were_not_exercised(tmp_path):
    [advice] = bootmatrix("advise", attributed(tmp_path), "--format", "json").json["advice"]
    assert advice["not_exercised"] == ["l1tf", "vmscape"]
    assert all("not exercised" in advice["passed_over"][name] for name in ("no-l1tf", "no-vmscape"))


def test_a_chance_gain_from_turning_one_off_is_not_advised(tmp_path):
    configs = {"default": config(), "no-l1tf": config("l1tf=off", 1.1, **NO_FLUSH)}
    sweep = write_sweep(tmp_path, configs=configs).path
    [advice] = bootmatrix("advise", sweep, "--require", "meltdown", "--format", "json").json["advice"]
    assert advice["config"] == "default"


def with_a_vm(sweep, name, role):
    folder = SweepFolder(sweep)
    manifest = folder.read_manifest()
    [planned] = (each for each in manifest.plan.hosts["skylake"].workloads if each.name == name)
    planned.role, planned.runs_vms = role, True
    folder.write_manifest(manifest)
    return sweep


def test_a_vm_workload_gives_them_a_cost_even_where_that_is_none(tmp_path):
    workloads = WORKLOADS | {"build-in-vm": {"time": Metric(60, "s", "lower")}}
    sweep = with_a_vm(attributed(tmp_path, workloads=workloads), "build-in-vm", "kernel_build")
    assert [costs(sweep, "build-in-vm")[name]["cost"] for name in ("l1tf", "vmscape")] == pytest.approx(
        [0, 0], abs=0.01
    )
    assert not costs(sweep, "syscall")["l1tf"]["exercised"]
    [advice] = bootmatrix("advise", sweep, "--format", "json").json["advice"]
    assert advice["not_exercised"] == []


def test_advice_does_not_give_up_the_vms_own_protection(tmp_path):
    def state(cmdline):
        return {"vm": observed_state(cmdline=cmdline)}

    configs = {"default": Config(observed=state("")), "vm-off": Config("", 1.5, state("nopti"))}
    sweep = write_sweep(tmp_path, configs=configs).path
    [advice] = bootmatrix("advise", sweep, "--format", "json").json["advice"]
    assert advice["config"] == "default"
    assert "in the VM, " in advice["passed_over"]["vm-off"]
