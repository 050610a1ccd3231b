"""Run-time settings on simulated hosts. tests/guests has them on a real kernel."""

import pytest
from support.cli import bootmatrix
from support.pages import report_of, section, words

from bootmatrix.analysis.compare import compare
from bootmatrix.outputs.influx.schema import SweepPoints
from bootmatrix.results.gaps import sweep_gaps
from bootmatrix.results.sources import load_sources
from bootmatrix.sweep import measuring
from bootmatrix.util.errors import InputError

CPU = "sys/devices/system/cpu"
THP = "sys/kernel/mm/transparent_hugepage/enabled"
FILES = {
    "proc/sys/vm/swappiness": "60\n",
    "proc/sys/net/ipv4/tcp_rmem": "4096\t131072\t6291456\n",
    "proc/sys/net/ipv4/conf/eth0.100/forwarding": "0\n",
    THP: "always madvise [never]\n",
    "sys/block/sda/queue/nr_requests": "64\n",
    "sys/block/sdb/queue/nr_requests": "256\n",
    "sys/firmware/efi/efivars/Boot0001": "entry\n",
    f"{CPU}/cpu0/cpufreq/scaling_governor": "schedutil\n",
    f"{CPU}/cpufreq/boost": "1\n",
}


@pytest.fixture
def tree(lab):
    tree = lab.add()
    tree.write(FILES)
    return tree


def boot(lab, config, more=""):
    lab.experiment(f"{{tried: {config}}}", more=more)
    lab.sweep()
    return lab.journal()[0]


def test_settings_are_written_read_back_and_recorded(lab, tree):
    sysctl = "{vm.swappiness: 1, net.ipv4.tcp_rmem: 1  2 3, net.ipv4.conf.eth0/100.forwarding: 1}"
    found = boot(lab, f"{{sysctl: {sysctl}, sysfs: {{/sys/block/*/queue/nr_requests: 32}}}}")
    wanted = {
        "sysctl vm.swappiness": "1",
        "sysctl net.ipv4.tcp_rmem": "1 2 3",
        "sysctl net.ipv4.conf.eth0/100.forwarding": "1",
        "/sys/block/*/queue/nr_requests": "32",
    }
    assert (found.outcome, found.requested.settings, found.observed.settings) == ("ok", wanted, wanted)
    assert (tree.root / "sys/block/sdb/queue/nr_requests").read_text() == "32\n"
    assert "sysctl vm.swappiness: 1" in found.requested.text


def test_a_value_stays_text(lab, tree):
    found = boot(lab, """{sysctl: {vm.swappiness: "$(touch planted); 'a' *"}}""")
    assert found.observed.settings == {"sysctl vm.swappiness": "$(touch planted); 'a' *"}
    assert not (tree.root / "planted").exists()


def test_a_configs_clocks_beat_the_experiments_and_are_no_confound(lab, tree):
    configs = "{default: {}, slow: {governor: powersave, turbo: off}}"
    lab.experiment(configs, more="governor: performance\nturbo: on\n")
    lab.sweep()
    states = {name: (each.observed.governor, each.observed.turbo) for name, each in lab.by_config().items()}
    assert states == {"default": ("performance", True), "slow": ("powersave", False)}
    warnings = " ".join(compare(load_sources([lab.results.path])).warnings)
    assert "neither asked for" not in warnings
    assert "no effect" not in warnings


def test_a_setting_that_the_host_has_anyway_has_no_effect(lab, tree):
    lab.experiment("{default: {}, same: {sysctl: {vm.swappiness: 60}}}")
    lab.sweep()
    assert compare(load_sources([lab.results.path])).hosts[0].no_effect == ("same",)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("{sysctl: {vm.swapiness: 1}}", "no readable file /proc/sys/vm/swapiness"),
        ("{sysfs: {/sys/block/sda/queue: 1}}", "/sys/block/sda/queue refused '1' (Is a directory)"),
        ("{sysfs: {/sys/f*/efi/efivars/*: 1}}", "it would outlast the reboot"),
        ("{cmdline: sysctl.vm.swapiness=1}", "sysctl.vm.swapiness=1 did not take effect"),
        ("{cmdline: sysctl.vm.swappiness=1}", "/proc/sys/vm/swappiness reads '60', not '1'"),
        ("{cmdline: transparent_hugepage=nevr}", "reads 'always madvise [never]', not 'nevr'"),
        (f"{{expect: {{/{THP}: always}}}}", "but it reads 'always madvise [never]'"),
        ("{expect: {/proc/sys/vm/swappiness: 6}}", "but it reads '60'"),
        ("{expect: {/proc/nothing: 6}}", "the host has no such file"),
    ],
)
def test_what_did_not_take_effect_rejects_the_boot(lab, tree, config, cause):
    found = boot(lab, config)
    assert (found.outcome, found.workloads) == ("rejected", {})
    assert cause in found.cause
    assert (tree.root / "sys/firmware/efi/efivars/Boot0001").read_text() == "entry\n"


@pytest.mark.parametrize(
    "config",
    [
        "{cmdline: transparent_hugepage=never sysctl/vm/swappiness=60}",
        """{cmdline: 'sysctl.net.ipv4.tcp_rmem="4096 131072 6291456"'}""",
        "{cmdline: sysctl.vm.swappiness=1, sysctl: {vm.swappiness: 2}}",
        f"{{expect: {{/{THP}: never, /proc/sys/net/ipv4/tcp_rmem: 4096 131072}}}}",
    ],
)
def test_what_took_effect_is_accepted(lab, tree, config):
    assert boot(lab, config).cause == ""


@pytest.mark.parametrize(
    ("line", "outcome"),
    [
        ("Malformed early option 'hugepages-free'", "rejected"),
        ("Booting kernel: `x' invalid for parameter `hugepages_free'", "rejected"),
        ("Malformed early option 'another'", "ok"),
        ('Unknown kernel command line parameters "hugepages_free=x", will be passed to user space.', "ok"),
    ],
)
def test_an_argument_that_the_kernel_calls_malformed_rejects_the_boot(lab, tree, line, outcome):
    tree.answer("dmesg", f"[    0.010000] {line}\n")
    assert boot(lab, "{cmdline: hugepages_free=x}").outcome == outcome


def test_a_workload_that_changes_a_setting_has_no_samples(lab, tree, monkeypatch):
    measure = measuring.measure_workload
    script = 'echo 9 >"$BOOTMATRIX_ROOT/proc/sys/vm/swappiness"; echo speed 1'
    monkeypatch.setattr(measuring, "measure_workload", lambda *given: measure(*given[:3], script))
    [workload] = boot(lab, "{sysctl: {vm.swappiness: 1}}").workloads.values()
    assert (workload.samples, "sysctl vm.swappiness went from 1 to 9" in workload.cause) == ({}, True)


def test_axes_merge_their_settings(lab, tree):
    text = "axes: {a: {low: {sysctl: {vm.swappiness: 1}}}, "
    text += "b: {big: {sysctl: {net.ipv4.tcp_rmem: 1 2 3}, turbo: off}}}"
    lab.experiment("{}", more=text)
    lab.sweep()
    assert sweep_gaps(lab.results) == []
    assert len(lab.by_config()["low+big"].observed.settings) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("configs: {a: {sysfs: {/sys/firmware/efi/efivars/X: 1}}}", "would outlast the reboot"),
        ("configs: {a: {sysfs: {/sys/class/firmware-attributes/x/y: 1}}}", "would outlast the reboot"),
        ("configs: {a: {sysfs: {/etc/passwd: 1}}}", "is not a file under /sys/"),
        ("configs: {a: {sysfs: {/sys/../etc/passwd: 1}}}", "has a detour"),
        ("configs: {a: {sysctl: {swappiness: 1}}}", "is not a sysctl"),
        ("configs: {a: {sysctl: {vm/../../../etc/passwd: 1}}}", "is not a sysctl"),
        ("configs: {a: {sysctl: {vm.swappiness=1}}}", "write 'vm.swappiness: 1'"),
        ("configs: {a: {sysctl: {vm.swappiness: }}}", "has no value"),
        ("configs: {a: {expect: {/etc/hostname: x}}}", "is not a file under /sys/ or /proc/"),
        (
            "axes: {a: {x: {sysctl: {vm.a: 1}}}, b: {y: {sysctl: {vm/a: 2}}}}",
            "both set the file",
        ),
    ],
)
def test_check_refuses(lab, text, message):
    lab.list("one")
    (lab.folder / "trial.yml").write_text(f"{text}\nworkloads: [spin]\n")
    with pytest.raises(InputError, match=message):
        lab.propose()


def test_the_settings_show_in_every_output(lab, tree, monkeypatch):
    measure = measuring.measure_workload

    def by_swappiness(assignment, *given):
        speed = 1000 * int((tree.root / "proc/sys/vm/swappiness").read_text()) + assignment.boot.number**2
        measure(assignment, *given[:2], f"echo speed {speed}")

    monkeypatch.setattr(measuring, "measure_workload", by_swappiness)
    lab.experiment("{default: {sysctl: {vm.swappiness: 60}}, high: {sysctl: {vm.swappiness: 99}}}", rounds=3)
    lab.sweep()
    assert "[sysctl vm.swappiness: 99]" in bootmatrix("check", "trial.yml").stdout
    given = bootmatrix("check", "trial.yml", "--format", "json").json["configs"]["high"]
    assert given == {"cmdline": "", "sysctl": {"vm.swappiness": "99"}}
    [advice] = bootmatrix("advise", lab.results.path, "--format", "json").json["advice"]
    assert (advice["config"], advice["settings"]) == ("high", {"sysctl vm.swappiness": "99"})
    assert "sysctl vm.swappiness may give up protection" in " ".join(advice["warnings"])
    assert "sysctl vm.swappiness 60 99" in words(section(report_of(lab.results.path), "state"))
    points = "\n".join(SweepPoints(load_sources([lab.results.path]), 0).lines())
    assert 'settings="sysctl vm.swappiness: 99"' in points
