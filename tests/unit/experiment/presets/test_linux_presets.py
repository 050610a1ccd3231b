import pytest
from support.model_kernel import started_with
from support.states import CASCADE_LAKE, HASWELL, SKYLAKE, SMT_OFF, ZEN, ZEN_2, booted

from bootmatrix.axes.config import PRESETS, Config
from bootmatrix.axes.kernel.axis import Kernel
from bootmatrix.axes.microcode.keys import Microcode
from bootmatrix.experiment.presets.configs import resolve_config
from bootmatrix.mitigations.decode import KNOWN_VULNERABILITIES
from bootmatrix.mitigations.linux.parameters import lint_arguments
from bootmatrix.mitigations.linux.proof import verify

OF_2018 = booted(
    HASWELL,
    kernel="4.18.0",
    **dict.fromkeys(set(KNOWN_VULNERABILITIES) - {"meltdown", "spectre_v2", "spec_store_bypass", "l1tf"}),
)


def resolved(preset, state, **config):
    return resolve_config("name", Config(preset=preset, **config), state).cmdline


def test_without_attack_vectors_each_switch_is_named():
    assert {preset: resolved(preset, SKYLAKE) for preset in PRESETS} == {
        "default": "",
        "off": "mitigations=off",
        "full": "mitigations=auto,nosmt",
        "single-user": "spectre_v2_user=off spec_store_bypass_disable=off vmscape=off",
        "shared-host": "mitigations=auto,nosmt vmscape=off",
        "hypervisor": "mitigations=auto,nosmt pti=off nospectre_v1 spec_store_bypass_disable=off",
    }
    assert "pti" not in resolved("hypervisor", ZEN)


def test_with_attack_vectors():
    state = booted(CASCADE_LAKE, kernel="6.18.9")
    assert {preset: resolved(preset, state) for preset in PRESETS} == {
        "default": "",
        "off": "mitigations=off",
        "full": "mitigations=auto,nosmt",
        "single-user": "mitigations=auto,no_user_user,no_guest_host,no_guest_guest,no_cross_thread "
        "vmscape=off spectre_bhi=on",
        "shared-host": "mitigations=auto,nosmt,no_guest_host,no_guest_guest vmscape=off spectre_bhi=on",
        "hypervisor": "mitigations=auto,nosmt,no_user_kernel,no_user_user",
    }


def test_a_backport_of_attack_vectors_is_known_by_the_kernels_log():
    state = booted(
        SKYLAKE, kernel="5.14.0-700.el9", kernel_log=["mitigations: Enabled attack vectors: user_kernel"]
    )
    assert "no_user_kernel" in resolved("hypervisor", state)


@pytest.mark.parametrize(
    ("running", "wanted", "has_vectors"),
    [("6.12.48", "6.18", True), ("6.12.48", "7", True), ("6.18.9", "6.1", False), ("6.18.9", "6", True)],
)
def test_it_is_for_the_kernel_that_the_config_boots(running, wanted, has_vectors):
    cmdline = resolved("hypervisor", booted(SKYLAKE, kernel=running), kernel=Kernel(version=wanted))
    assert ("no_user_kernel" in cmdline, "pti=off" in cmdline) == (has_vectors, not has_vectors)


def test_what_other_microcode_may_start_is_switched_too():
    state = booted(SKYLAKE, drop_flags="ssbd", spec_store_bypass="Vulnerable")
    assert "spec_store_bypass" not in resolved("hypervisor", state)
    assert "spec_store_bypass" in resolved(
        "hypervisor", state, microcode=Microcode(package="intel-microcode")
    )


def test_a_kernel_from_before_the_mitigations_parameter():
    assert resolved("full", OF_2018) == "nosmt"
    assert resolved("full", booted(OF_2018, l1tf="Not affected")) == ""
    assert resolved("off", OF_2018) == (
        "pti=off spectre_v2=off spectre_v2_user=off spec_store_bypass_disable=off l1tf=off"
    )


def test_the_configs_own_arguments_win():
    assert resolved("hypervisor", HASWELL, cmdline="pti=on nopcid") == (
        "mitigations=auto,nosmt nospectre_v1 spec_store_bypass_disable=off pti=on nopcid"
    )
    assert resolved("off", HASWELL, cmdline="nosmt") == "mitigations=off nosmt"


def test_off_with_one_back_on_names_each_of_the_others():
    cmdline = resolved("off", SKYLAKE, cmdline="pti=on")
    after = started_with(SKYLAKE, cmdline)
    assert verify(cmdline.split(), {}, after, SKYLAKE).problems == []
    assert after.vulnerabilities == started_with(SKYLAKE, "mitigations=off").vulnerabilities | {
        "meltdown": "Mitigation: PTI"
    }
    assert lint_arguments(resolved("off", SKYLAKE, cmdline="retbleed=stuff").split()) == []


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(
    ("state", "needs_smt_off"), [(SKYLAKE, True), (ZEN, True), (ZEN_2, False), (OF_2018, True)]
)
def test_each_is_proven(preset, state, needs_smt_off):
    cmdline = resolved(preset, state)
    after = started_with(state, cmdline).model_copy(
        update=SMT_OFF if needs_smt_off and "nosmt" in cmdline else {}
    )
    assert verify(cmdline.split(), {}, after, state).problems == []
