"""Workloads that change the machine, on simulated hosts."""

import pytest
from support.tree_lab import SPIN

from bootmatrix.mitigations.live_changes import windows_changes
from bootmatrix.mitigations.observed import WindowsState
from bootmatrix.mitigations.windows.settings import POWER_PLANS
from bootmatrix.sweep import boots, measuring

CPU = "sys/devices/system/cpu"
START = f'echo >>count; n=$(grep -c "" count); cd "$BOOTMATRIX_ROOT/{CPU}"\n'
"""Sets n to 1 in the warm-up, 2 in the first timed run and 3 in the last."""
SMT_OFF = "echo off >smt/control; echo 0 >smt/active; echo 0-3 >online"
SMT_ON = "echo on >smt/control; echo 1 >smt/active; echo 0-7 >online"
L1TF = "Mitigation: PTE Inversion"


def begin(lab, files=None, workloads="[spin, other]"):
    tree = lab.add()
    tree.write({f"{CPU}/cpu0/cpufreq/scaling_governor": "performance\n", f"{CPU}/cpufreq/boost": "1\n"})
    (tree.root / CPU / "cpu1/topology").mkdir(parents=True)
    lab.experiment(workloads=workloads, rounds=2)
    [assignment] = lab.start()
    lab.prepare(assignment)
    boots.begin_boot(assignment, lab.host(), 1)
    for name, text in (files or {}).items():
        tree.write({f"{CPU}/vulnerabilities/{name}": f"{text}\n"})
        assignment.boot.observed.vulnerabilities[name] = text
    return assignment


def run_both(lab, assignment, commands):
    measuring.measure_workload(assignment, lab.host(), "spin", f"{START}{commands}\necho speed 1")
    measuring.measure_workload(assignment, lab.host(), "other", SPIN)
    return boots.record_boot(assignment).workloads.values()


@pytest.mark.parametrize(
    ("commands", "change"),
    [
        (SMT_OFF, "SMT went from on to off; smt/control went from on to off; the online CPUs went from 0-7"),
        ("echo 0-6 >online", "the online CPUs went from 0-7 to 0-6"),
        ("echo powersave >cpu0/cpufreq/scaling_governor", "the governor went from performance to powersave"),
        ("echo 0 >cpufreq/boost", "turbo went from on to off"),
        ("sed -i s/0xf0/0xf4/ $BOOTMATRIX_ROOT/proc/cpuinfo", "the microcode went from 0xf0 to 0xf4"),
        ("sed -i 's/ pti//' $BOOTMATRIX_ROOT/proc/cpuinfo", "the CPU flags changed in pti"),
        ("echo Vulnerable >vulnerabilities/meltdown", "meltdown went from 'Mitigation: PTI' to Vulnerable"),
        ("rm -f vulnerabilities/meltdown", "meltdown went from 'Mitigation: PTI' to unknown"),
    ],
)
def test_no_sample_is_kept_from_a_changed_machine(lab, commands, change):
    first, second = run_both(lab, begin(lab), commands)
    assert [(each.outcome, each.samples, each.costs) for each in (first, second)] == [
        ("failed", {}, {}),
        ("skipped", {}, {}),
    ]
    for record in first, second:
        assert f"the machine changed during the warm-up of spin: {change}" in record.cause
    assert "speed 1" in (lab.results.path / first.output).read_text()


def test_the_check_takes_no_round_trip_and_the_next_boot_starts_afresh(lab):
    assignment = begin(lab)
    before = lab.trees["one"]["scripts"]
    run_both(lab, assignment, SMT_OFF)
    assert lab.trees["one"]["scripts"] == before + 1
    lab.boot(assignment)
    assert [each.outcome for each in lab.journal()[1].workloads.values()] == ["ok", "ok"]


def test_a_change_that_the_last_run_undoes_costs_only_its_own_workload(lab):
    first, second = run_both(lab, begin(lab), f"case $n in 1) {SMT_OFF} ;; 3) {SMT_ON} ;; esac")
    assert (first.outcome, first.samples, second.outcome) == ("failed", {}, "ok")


@pytest.mark.parametrize(("run", "outcome"), [(1, "ok"), (2, "failed")])
def test_cpus_that_go_and_come_back_within_a_run_count_unless_it_is_the_warm_up(lab, run, outcome):
    commands = f"[ $n != {run} ] || {{ mv cpu1/topology gone; mkdir cpu1/topology; }}"
    first, second = run_both(lab, begin(lab), commands)
    assert (first.outcome, second.outcome) == (outcome, "ok")
    assert ("during run 1 of spin: CPUs went offline and came back" in first.cause) == (outcome == "failed")


@pytest.mark.parametrize(("ending", "cause"), [("exit 3", "exit status 3"), ("sleep 600", "time limit")])
def test_a_workload_that_changes_the_machine_and_then_fails_has_both_causes(lab, ending, cause):
    assignment = begin(lab)
    assignment.workload("spin").options["time_limit"] = 2
    first, second = run_both(lab, assignment, f"{SMT_OFF}; {ending}")
    assert cause in first.cause
    assert "SMT went from on to off" in first.cause
    assert second.outcome == "skipped"


def test_a_change_between_two_workloads_is_not_blamed_on_the_second(lab):
    assignment = begin(lab)
    assignment.scripts = dict.fromkeys(("spin", "other"), lab.folder)
    measuring.measure_workload(assignment, lab.host(), "spin", SPIN)
    lab.trees["one"].write({f"{CPU}/cpufreq/boost": "0\n"})
    measuring.measure_workload(assignment, lab.host(), "other", SPIN)
    first, second = assignment.boot.workloads.values()
    assert (first.outcome, second.outcome) == ("ok", "failed")
    assert second.cause.startswith("the machine changed after the end of spin: turbo went from on to off")


@pytest.mark.parametrize(
    ("name", "before", "after", "outcome"),
    [
        ("l1tf", L1TF, f"{L1TF}; VMX: conditional cache flushes, SMT vulnerable", "ok"),
        ("l1tf", f"{L1TF}; VMX: conditional cache flushes, SMT vulnerable", L1TF, "ok"),
        ("l1tf", L1TF, f"{L1TF}; VMX: vulnerable", "failed"),
        ("l1tf", f"{L1TF}; VMX: conditional cache flushes", f"{L1TF}; VMX: cache flushes", "failed"),
        ("itlb_multihit", "KVM: Mitigation: VMX disabled", "KVM: Mitigation: Split huge pages", "ok"),
        ("itlb_multihit", "KVM: Mitigation: Split huge pages", "KVM: Vulnerable", "failed"),
        ("spectre_v2", "Mitigation: Retpolines", "Mitigation: Retpolines - vulnerable module loaded", "ok"),
        ("spectre_v2", "Mitigation: Full retpoline", "Vulnerable: Retpoline with unsafe module(s)", "ok"),
        ("spectre_v2", "Mitigation: Enhanced IBRS", "Vulnerable: eIBRS with unprivileged eBPF", "failed"),
    ],
)
def test_loading_a_module_is_harmless_and_switching_a_mitigation_is_not(lab, name, before, after, outcome):
    commands = f"echo '{after}' >vulnerabilities/{name}; echo 4096 >$BOOTMATRIX_ROOT/proc/sys/kernel/tainted"
    first, second = run_both(lab, begin(lab, {name: before}), commands)
    assert (first.outcome, second.outcome == "ok") == (outcome, outcome == "ok")


def test_a_reboot_by_a_roles_last_task_ends_the_boot(lab):
    assignment = begin(lab)
    measuring.measure_workload(assignment, lab.host(), "spin", SPIN)
    lab.trees["one"].power_cycle()
    measuring.check_after_tasks(assignment, lab.host(), "spin")
    first, second = boots.record_boot(assignment).workloads.values()
    assert (first.outcome, first.samples, second.outcome) == ("failed", {}, "skipped")
    assert "rebooted" in first.cause


def test_on_windows_what_was_read_at_the_boot_must_hold():
    proved = WindowsState(defender=True, power_plan=POWER_PLANS["balanced"], registry={"K\\N": "1"}, vbs=True)
    assert windows_changes(proved, proved.model_copy(update={"vbs": None})) == []
    assert windows_changes(WindowsState(), proved) == []
    assert windows_changes(proved, WindowsState(defender=False, registry={"K\\N": "2"})) == [
        "Defender went from on to off",
        "power plan went from balanced to unknown",
        "registry K\\N went from 1 to 2",
    ]
