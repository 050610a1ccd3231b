import pytest
from hypothesis import given
from hypothesis import strategies as st

from bootmatrix.mitigations.linux.parameters import (
    PARAMETERS,
    is_mitigation_argument,
    lint_argument,
    lint_arguments,
)

VALID = """
    mitigations=off mitigations=auto,nosmt mitigations=auto,nosmt,no_guest_host mitigations=,no_user_user
    pti=on nopti nospectre_v1 nospectre_v2 spectre_v2=eibrs,retpoline spectre_v2_user=seccomp,ibpb
    spectre_bhi=vmexit spec_store_bypass_disable=prctl nospec_store_bypass_disable l1tf=full,force
    mds=full,nosmt tsx_async_abort=off tsx-async-abort=off tsx=auto kvm.nx_huge_pages=force srbds=off
    mmio_stale_data=full retbleed=stuff retbleed=unret,nosmt retbleed=force gather_data_sampling=force
    spec_rstack_overflow=safe-ret reg_file_data_sampling=on indirect_target_selection=stuff tsa=vm
    vmscape=ibpb nosmt nosmt=force nopcid noinvpcid l1d_flush=on kvm-intel.vmentry_l1d_flush=never noibrs
"""
ORDINARY = """
    ro quiet splash root=/dev/sda2 console=ttyS0,115200 nosmp nosmap nosmep nopat nopku nopv notsc nomce
    pci=off psi=off psi=1 mce=off tsc=reliable md=0 mem=4G isolcpus=2 nohz_full=2 nokaslr nomodeset
    i915.mitigations=off kvm.nx_huge_pages_recovery_ratio=0 dis_ucode_ldr no_stf_barrier iommu=pt
    intel_pstate=disable transparent_hugepage=never init_on_alloc=0 maxcpus=1 clearcpuid=avx 3 S
"""


@pytest.mark.parametrize("argument", VALID.split())
def test_a_right_mitigation_argument_passes_and_is_recognised(argument):
    assert lint_argument(argument) is None
    assert is_mitigation_argument(argument)


@pytest.mark.parametrize("argument", ORDINARY.split())
def test_other_parameters_pass_through(argument):
    assert lint_argument(argument) is None
    assert not is_mitigation_argument(argument)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("retbleeed=stuff", "retbleed=stuff"),
        ("mitigation=off", "mitigations=off"),
        ("Mitigations=OFF", "mitigations=off"),
        ("--mitigations=off", "mitigations=off"),
        ("mitigations:off", "mitigations=off"),
        ("mitigations=0", "mitigations=off"),
        ("nomitigations", "mitigations=off"),
        ("mitigations=nosmt", "mitigations=auto,nosmt"),
        ("mitigations=auto,no_guest_hots", "mitigations=auto,no_guest_host"),
        ("mitigations=no_user_user", "mitigations=,no_user_user"),
        ("mds=nosmt", "mds=full,nosmt"),
        ("msd=off", "mds=off"),
        ("mds=off,pti=off", "mds=off pti=off"),
        ("nopti,nosmt", "nopti nosmt"),
        ("nopcid=1", "nopcid"),
        ("nopti=", "nopti"),
        ("nostm", "nosmt"),
        ("smt=off", "nosmt"),
        ("kpti=0", "pti=off"),
        ("srso=off", "spec_rstack_overflow=off"),
        ("spectre_v1=off", "nospectre_v1"),
        ("spectre-v2=off", "spectre_v2=off"),
        ("spectre_v2=retpolines", "spectre_v2=retpoline"),
        ("spec_rstack_overflow=safe_ret", "spec_rstack_overflow=safe-ret"),
        ("retbleed=stuf,nosmt", "retbleed=stuff,nosmt"),
    ],
)
def test_a_mistake_is_answered_with_the_right_spelling(typed, meant):
    assert f"Did you mean {meant!r}?" in lint_argument(typed)


@pytest.mark.parametrize("typed", ["smt=on", "nopti=0", "srbds=on", "nosmt=off", "gather_data_sampling=on"])
def test_the_opposite_of_what_was_meant_is_never_suggested(typed):
    assert "Did you mean" not in lint_argument(typed)


@pytest.mark.parametrize("name", PARAMETERS)
def test_every_parameter_refuses_a_bad_value_and_a_doubled_letter(name):
    value = PARAMETERS[name].values[0]
    assert "is not valid" in lint_argument(f"{name}=banana")
    assert name in lint_argument(f"{name}{name[-1]}={value}".rstrip("="))


@pytest.mark.parametrize(
    "cmdline",
    [
        "pti=on nopti",
        "mds=full,nosmt mds=full",
        "mitigations=off mitigations=auto",
        "nospectre_v2 spectre_v2=retpoline",
        "retbleed=off retbleed=stuff",
        "retbleed=stuff spectre_v2=ibrs",
        "nospectre_v2 retbleed=stuff",
        "-- nosmt",
    ],
)
def test_arguments_that_cannot_hold_together_are_one_problem(cmdline):
    (problem,) = lint_arguments(cmdline.split())
    assert all(argument in problem for argument in cmdline.split())


@pytest.mark.parametrize(
    "cmdline",
    [
        "nopti pti=off nopti",
        "retbleed=force retbleed=stuff spectre_v2=retpoline",
        "indirect_target_selection=force indirect_target_selection=stuff",
        "mitigations=off pti=on nosmt",
        "console=tty0 console=ttyS0 -- mitigation",
    ],
)
def test_arguments_that_can_hold_together_pass(cmdline):
    assert lint_arguments(cmdline.split()) == []


@given(st.sampled_from(["", "no", *PARAMETERS]), st.text(max_size=12))
def test_any_text_gives_a_printable_answer(start, rest):
    assert (lint_argument(start + rest) or "").isprintable()
