import pytest
from support.states import HASWELL, RETPOLINES, SKYLAKE, SMT_OFF, booted

from bootmatrix.mitigations.differences import same_effect, unasked_differences
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.targets.linux.one_shot import build_cmdline, safety_arguments


def test_what_every_test_boot_gets_is_no_difference():
    cmdline = build_cmdline(HASWELL.cmdline, [*safety_arguments(10, 60), "retbleed=off"], "token")
    test_boot = HASWELL.model_copy(update={"cmdline": f"BOOT_IMAGE=(hd0)/vmlinuz {cmdline}", "boot_id": "2"})
    assert same_effect(test_boot, HASWELL)
    assert unasked_differences(test_boot, HASWELL, ["retbleed=off"], []) == []


def test_starting_kvm_is_no_difference():
    idle = booted(HASWELL, l1tf="Mitigation: PTE Inversion")
    busy = booted(HASWELL, itlb_multihit="KVM: Mitigation: Split huge pages")
    assert same_effect(idle, busy)
    assert unasked_differences(idle, busy) == []


@pytest.mark.parametrize(
    ("cmdline", "changes"),
    [
        ("pti=off", {"meltdown": "Vulnerable"}),
        ("l1tf=off", {"l1tf": "Mitigation: PTE Inversion; VMX: vulnerable"}),
        ("nopcid", {"drop_flags": "pcid"}),
        ("nosmt", SMT_OFF),
        ("idle=poll", {}),
        ("spectre_v2_user=seccomp", {}),
        ("", {"kernel": "6.1.0"}),
        ("", {"microcode": ["0x28"]}),
        ("", {"bios": "1.80"}),
        ("", {"tsa": None}),
    ],
)
def test_any_observed_change_is_an_effect(cmdline, changes):
    assert not same_effect(booted(HASWELL, cmdline, **changes), HASWELL)


def test_boots_that_recorded_nothing_are_not_called_the_same():
    assert not same_effect(ObservedState(), ObservedState())
    assert unasked_differences(ObservedState(), SKYLAKE) == []


@pytest.mark.parametrize(
    ("cmdline", "changes", "expected"),
    [
        ("", {"kernel": "6.1.0"}, "kernel (6.1.0 against 6.12.48)"),
        ("", {"microcode": ["0xc2"]}, "microcode (0xc2 against 0xf0)"),
        ("", {"governor": "powersave"}, "governor (powersave against performance)"),
        ("", {"turbo": False}, "turbo (off against on)"),
        ("", SMT_OFF, "SMT (off against on)"),
        ("", {"online_cpus": "0-5"}, "online CPUs (0-5 against 0-7)"),
        ("idle=poll", {}, "other arguments (idle=poll against none)"),
        ("", {"retbleed": "Vulnerable"}, "retbleed (Vulnerable against Mitigation: IBRS)"),
        ("", {"drop_flags": "pcid"}, "CPU flags (none against pcid)"),
    ],
)
def test_what_nobody_asked_for_is_named(cmdline, changes, expected):
    baseline = booted(SKYLAKE, governor="performance", turbo=True)
    assert unasked_differences(booted(baseline, cmdline, **changes), baseline) == [expected]


@pytest.mark.parametrize(
    ("cmdline", "changes"),
    [
        ("mitigations=auto,nosmt", SMT_OFF),
        ("retbleed=off", {"retbleed": "Vulnerable", "spectre_v2": RETPOLINES}),
        ("dis_ucode_ldr", {"microcode": ["0xc2"], "drop_flags": "ibrs"}),
        ("maxcpus=2", {"online_cpus": "0-1"}),
    ],
)
def test_what_follows_from_the_config_is_not_named(cmdline, changes):
    assert unasked_differences(booted(SKYLAKE, cmdline, **changes), SKYLAKE, [cmdline], []) == []
