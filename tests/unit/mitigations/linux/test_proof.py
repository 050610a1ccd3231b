"""The states are synthetic, except those that the last tests read from other people's captures."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.samples import SAMPLES, needs_samples
from support.states import (
    CASCADE_LAKE,
    CLEARING,
    EIBRS,
    HASWELL,
    HASWELL_GUEST,
    HASWELL_OFF,
    HOME_CMDLINE,
    NO_SWAPGS,
    RETPOLINES,
    SKYLAKE,
    SKYLAKE_GUEST,
    SKYLAKE_OFF,
    SMT_OFF,
    SSB,
    V2_OFF,
    ZEN,
    ZEN_2,
    ZEN_GUEST,
    booted,
    spectre_v2,
)

from bootmatrix.analysis.moves import moves
from bootmatrix.mitigations.decode import KNOWN_VULNERABILITIES
from bootmatrix.mitigations.linux.parameters import PARAMETERS
from bootmatrix.mitigations.linux.proof import verify
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.mitigations.pasted.reader import read_statuses

OFF = "Vulnerable"
STUFFING = {"retbleed": "Mitigation: Stuffing", "spectre_v2": RETPOLINES}
ITS_STUFFING = {"indirect_target_selection": "Mitigation: Retpolines, Stuffing RSB"}
RETBLEED_OFF = {"retbleed": OFF, "spectre_v2": RETPOLINES}
NO_CLEARING = {"mds": "Vulnerable; SMT vulnerable", "mmio_stale_data": OFF}
LOCKED = {"gather_data_sampling": "Mitigation: Microcode (locked)"}
FORCED_V2 = spectre_v2("Mitigation: Retpolines", "always-on", "forced")
GUEST_OFF = {
    "drop_flags": "pti",
    "meltdown": OFF,
    "spectre_v1": NO_SWAPGS,
    "spectre_v2": spectre_v2(OFF, None, "disabled", OFF),
    "mds": "Vulnerable; SMT Host state unknown",
    "indirect_target_selection": OFF,
}
ZEN_GUEST_OFF = {
    "spectre_v1": NO_SWAPGS,
    "spectre_v2": spectre_v2(OFF, None, "disabled"),
    **dict.fromkeys(("retbleed", "spec_rstack_overflow", "spec_store_bypass"), OFF),
}
ONE_THREAD = {"smt_control": "notsupported", "smt_active": False}
ZEN_3 = booted(ZEN_2, tsa="Vulnerable: Clear CPU buffers attempted, no microcode")
ZEN_3_GUEST = booted(ZEN_3, add_flags="hypervisor")
ZEN_6 = booted(ZEN_2, retbleed="Not affected", spec_rstack_overflow="Mitigation: IBPB on context switch")
ZEN_6_NO_IBPB = {
    "spectre_v2": spectre_v2("Mitigation: Retpolines", "disabled", "disabled"),
    "spec_rstack_overflow": "Vulnerable: Microcode, no safe RET",
}
IBRS_ALWAYS = {"spectre_v2": "Mitigation: IBRS (kernel and user space), IBPB"}
IBRS_USER = {"spectre_v2": "Mitigation: Full retpoline and IBRS (user space), IBPB"}
HOSTS = [
    ZEN_3,
    ZEN_3_GUEST,
    ZEN_6,
    HASWELL,
    SKYLAKE,
    CASCADE_LAKE,
    ZEN,
    ZEN_2,
    HASWELL_GUEST,
    SKYLAKE_GUEST,
    ZEN_GUEST,
]


def prove(home, cmdline, expect=None, **changes):
    return verify(cmdline.split(), expect or {}, booted(home, cmdline, **changes), home)


def cases(*rows):
    return pytest.mark.parametrize(
        ("home", "cmdline", "changes", "text"), rows, ids=[row[1] or "default" for row in rows]
    )


@pytest.mark.parametrize("home", HOSTS)
def test_the_default_state_fits_the_default_config(home):
    for known_home in (home, None):
        proof = verify([], {}, home, known_home)
        assert (proof.problems, proof.notes) == ([], [])


@cases(
    (HASWELL, "mitigations=off", HASWELL_OFF, ""),
    (SKYLAKE, "mitigations=off", SKYLAKE_OFF, ""),
    (SKYLAKE, "mitigations=off", SKYLAKE_OFF | LOCKED, "firmware keeps"),
    (SKYLAKE, "mitigations=off", SKYLAKE_OFF | {"future": "Mitigation: New"}, "does not know this file"),
    (SKYLAKE, "mitigations=off pti=on", SKYLAKE_OFF | {"meltdown": "Mitigation: PTI"}, ""),
    (SKYLAKE, "mitigations=off mds=full", SKYLAKE_OFF | dict.fromkeys(NO_CLEARING, CLEARING), ""),
    (SKYLAKE, "mitigations=off noibrs noibpb nopti nospectre_v2 nospectre_v1", SKYLAKE_OFF, ""),
    (SKYLAKE, "mitigations=auto,no_user_kernel", {"meltdown": OFF, "spectre_v1": NO_SWAPGS}, ""),
    (SKYLAKE, "mitigations=auto", {}, "no effect"),
    (SKYLAKE, "retbleed=stuff", STUFFING, ""),
    (SKYLAKE, "retbleed=off", RETBLEED_OFF, "from IBRS to retpolines"),
    (SKYLAKE, "spectre_v2=retpoline", RETBLEED_OFF, "also turns off the Retbleed"),
    (SKYLAKE, "spectre_v2=on", {"spectre_v2": FORCED_V2, "retbleed": OFF}, "also turns off the Retbleed"),
    (SKYLAKE, "nospectre_v2", {"spectre_v2": V2_OFF, "retbleed": OFF}, ""),
    (SKYLAKE, "mds=off mmio_stale_data=off", NO_CLEARING, ""),
    (SKYLAKE, "spec_store_bypass_disable=on", {"spec_store_bypass": SSB}, ""),
    (SKYLAKE, "dis_ucode_ldr", RETBLEED_OFF | {"drop_flags": "ibrs ssbd", "spec_store_bypass": OFF}, ""),
    (HASWELL, "retbleed=off", {}, "retbleed=off has no effect"),
    (HASWELL, "retbleed=off", {"retbleed": None}, "retbleed=off has no effect"),
    (HASWELL, "mds=off", {"mds": "Vulnerable; SMT vulnerable"}, ""),
    (HASWELL, "spectre_v2_user=on", {"spectre_v2": FORCED_V2}, ""),
    (HASWELL, "l1tf=off", {"l1tf": "Mitigation: PTE Inversion"}, "KVM"),
    (HASWELL, "nopcid noinvpcid", {"drop_flags": "pcid invpcid"}, ""),
    (HASWELL, "nosmt", SMT_OFF, ""),
    (HASWELL, "nosmt=force", SMT_OFF | {"smt_control": "forceoff"}, ""),
    (HASWELL, "nosmt", ONE_THREAD, "no effect on SMT"),
    (CASCADE_LAKE, "retbleed=off", {}, "enhanced IBRS stays on"),
    (CASCADE_LAKE, "retbleed=off", {"retbleed": OFF}, "enhanced IBRS stays on"),
    (CASCADE_LAKE, "spectre_bhi=off", {"spectre_v2": spectre_v2(EIBRS, bhi=OFF)}, ""),
    (CASCADE_LAKE, "pti=on", {"add_flags": "pti"}, ""),
    (CASCADE_LAKE, "tsx=on", {"add_flags": "rtm", "tsx_async_abort": CLEARING}, ""),
    (ZEN, "retbleed=off", {"retbleed": OFF}, "spec_rstack_overflow=off"),
    (ZEN, "retbleed=ibpb", dict.fromkeys(("retbleed", "spec_rstack_overflow"), "Mitigation: IBPB"), ""),
    (ZEN, "retbleed=auto,nosmt", SMT_OFF, ""),
    (ZEN, "pti=off", {}, "not affected"),
    (ZEN_3, "tsa=off", {"tsa": OFF}, ""),
    (ZEN_3_GUEST, "tsa=on", {}, "no effect"),
    (ZEN_6, "spec_rstack_overflow=microcode", {}, "no effect"),
    (ZEN_6, "spec_rstack_overflow=microcode spectre_v2_user=off", ZEN_6_NO_IBPB, ""),
    (ZEN_6, "spectre_v2_user=off", ZEN_6_NO_IBPB, ""),
    (HASWELL, "spectre_v2=ibrs_always", IBRS_ALWAYS, ""),
    (HASWELL, "spectre_v2=retpoline,ibrs_user", IBRS_USER, ""),
    (ZEN_2, "mitigations=auto,nosmt", {}, "leaves SMT on"),
    (HASWELL_GUEST, "mitigations=off", GUEST_OFF, ""),
    (HASWELL_GUEST, "retbleed=stuff", {}, "no effect"),
    (HASWELL_GUEST, "mitigations=auto,nosmt", SMT_OFF, ""),
    (HASWELL_GUEST, "nopcid", {}, "the CPU has no PCID"),
    (SKYLAKE_GUEST, "mitigations=off", GUEST_OFF | {"mmio_stale_data": OFF}, ""),
    (SKYLAKE_GUEST, "retbleed=off", {}, "no effect"),
    (
        SKYLAKE_GUEST,
        "spectre_v2=retpoline retbleed=stuff",
        {"retbleed": STUFFING["retbleed"]} | ITS_STUFFING,
        "",
    ),
    (SKYLAKE_GUEST, "pti=off", {"meltdown": OFF, "drop_flags": "pti"}, ""),
    (SKYLAKE_GUEST, "srbds=off", {}, "no effect"),
    (ZEN_GUEST, "mitigations=off", ZEN_GUEST_OFF, ""),
    (ZEN_GUEST, "retbleed=stuff", {"retbleed": "Mitigation: Stuffing"}, ""),
    (ZEN_GUEST, "mitigations=auto,nosmt", ONE_THREAD, "no effect on SMT"),
)
def test_a_state_that_fits_is_accepted(home, cmdline, changes, text):
    proof = prove(home, cmdline, **changes)
    assert proof.problems == []
    assert text in " ".join(proof.notes) if text else proof.notes == []


@cases(
    (SKYLAKE, "mitigation=off", {}, "Did you mean 'mitigations=off'"),
    (SKYLAKE, "retbleeed=stuff", {}, "Did you mean 'retbleed=stuff'"),
    (SKYLAKE, "mitigations=off", {}, "meltdown reads 'Mitigation: PTI' (likewise spectre_v1,"),
    (SKYLAKE, "mitigations=off", SKYLAKE_OFF | {"mds": CLEARING}, "mds reads"),
    (SKYLAKE, "mitigations=off pti=on", SKYLAKE_OFF, "mitigations=off overrules it"),
    (SKYLAKE, "mitigations=,no_guest_guest", {"kernel_log": ["Unsupported mitigations=,no_g"]}, "refused"),
    (SKYLAKE, "retbleed=stuff", {}, "Linux 6.2"),
    (SKYLAKE, "retbleed=stuff", {"retbleed": None}, "does not report retbleed"),
    (SKYLAKE, "retbleed=stuff", {"kernel_config": {"CONFIG_RETPOLINE": "y"}}, "without call depth tracking"),
    (
        SKYLAKE,
        "retbleed=stuff",
        {"kernel_log": ["[    0.01] RETBleed: Ignoring unknown retbleed option (stuff)."]},
        "logged 'RETBleed: Ignoring unknown",
    ),
    (
        SKYLAKE,
        "retbleed=stuff",
        RETBLEED_OFF | {"kernel_config": {"CONFIG_MITIGATION_CALL_DEPTH_TRACKING": "n"}},
        "without call depth tracking",
    ),
    (SKYLAKE, "retbleed=ibpb", {}, "meant for AMD"),
    (SKYLAKE, "retbleed=off", {}, "retbleed reads 'Mitigation: IBRS'"),
    (SKYLAKE, "mds=off", {}, "Add mmio_stale_data=off"),
    (SKYLAKE, "gather_data_sampling=off", LOCKED, "locked"),
    (SKYLAKE, "noibrs", {}, "use spectre_v2=retpoline"),
    (SKYLAKE, "tsx=on", {}, "keeps TSX off"),
    (SKYLAKE, "tsx=off", {"add_flags": "rtm"}, "no TSX control"),
    (SKYLAKE, "", SKYLAKE_OFF, "does not turn it off"),
    (SKYLAKE, "", STUFFING, "unlike on the default entry"),
    (SKYLAKE, "quiet", RETBLEED_OFF, "retbleed reads 'Vulnerable'"),
    (SKYLAKE, "pti=off", SKYLAKE_OFF, "does not turn it off"),
    (SKYLAKE, "pti=off", {"vulnerabilities": {}}, "no vulnerability files"),
    (HASWELL, "nopcid", {}, "still hold pcid"),
    (HASWELL, "noinvpcid", {}, "still hold invpcid"),
    (HASWELL, "nopcid", {"flags": []}, "no CPU flags"),
    (HASWELL, "", {"drop_flags": "pcid"}, "lack pcid"),
    (HASWELL, "nosmt", {}, "still online"),
    (HASWELL, "nosmt", {"smt_control": "", "smt_active": None}, "cannot be proven"),
    (HASWELL, "nosmt=force", SMT_OFF, "forceoff"),
    (HASWELL, "mitigations=auto,nosmt", {}, "still online"),
    (HASWELL, "", SMT_OFF, "SMT is off"),
    (HASWELL, "retbleed=force", {}, "does not treat the CPU as affected"),
    (HASWELL, "spectre_v2=eibrs", {}, "no enhanced IBRS"),
    (HASWELL, "spectre_v2=on", {}, "IBPB: conditional"),
    (HASWELL, "l1tf=off", {}, "conditional cache flushes"),
    (CASCADE_LAKE, "retbleed=stuff", {}, "Add spectre_v2=retpoline"),
    (CASCADE_LAKE, "pti=on", {}, "flags lack pti"),
    (CASCADE_LAKE, "spectre_bhi=off", {}, "SW loop"),
    (ZEN, "retbleed=stuff", {}, "AMD"),
    (ZEN_3, "tsa=on", {}, "newer microcode"),
    (ZEN_3_GUEST, "tsa=vm", {}, "both boundaries"),
    (ZEN_6, "spec_rstack_overflow=ibpb", {}, "IBPB on context switch"),
    (SKYLAKE, "spectre_v2=ibrs_always", {}, "RHEL"),
    (HASWELL, "spectre_v2=retpoline,ibrs_user", {}, "RHEL"),
    (HASWELL, "spectre_v2=ibrs", IBRS_ALWAYS, "kernel and user space"),
    (HASWELL, "spectre_v2=retpoline", IBRS_USER, "user space"),
    (HASWELL, "spectre_v2=ibrs_alwys", IBRS_ALWAYS, "Did you mean 'spectre_v2=ibrs_always'"),
    (ZEN, "mitigations=auto,nosmt", {}, "still online"),
    (ZEN, "spectre_v2=retpoline", {"spectre_v2": "Mitigation: Full AMD retpoline"}, "retpoline,generic"),
    (
        ZEN_GUEST,
        "spec_rstack_overflow=ibpb",
        {"spec_rstack_overflow": f"{OFF}: No microcode"},
        "newer microcode",
    ),
    (SKYLAKE_GUEST, "spectre_v2=ibrs", {}, "has no IBRS"),
    (SKYLAKE_GUEST, "spectre_v2_user=on", {}, "has no IBPB"),
    (SKYLAKE_GUEST, "spec_store_bypass_disable=on", {}, "has no SSBD"),
)
def test_a_state_that_contradicts_the_config_is_rejected_with_the_reason(home, cmdline, changes, text):
    assert text in " ".join(prove(home, cmdline, **changes).problems)


@pytest.mark.parametrize(
    "wording", ["Retpolines, IBPB: conditional", "Full generic retpoline", "Full retpoline"]
)
def test_each_wording_of_retpolines_is_understood(wording):
    changes = {"spectre_v2": f"Mitigation: {wording}"}
    assert prove(HASWELL, "spectre_v2=retpoline", {"spectre_v2": "retpoline"}, **changes).problems == []


def test_new_wording_proves_a_mode_only_with_expect():
    changes = STUFFING | {"retbleed": "Mitigation: Call depth tracking"}
    assert "cannot be proven" in prove(SKYLAKE, "retbleed=stuff", **changes).problems[0]
    assert prove(SKYLAKE, "retbleed=stuff", {"retbleed": "call depth"}, **changes).problems == []


@pytest.mark.parametrize(
    ("name", "expected"),
    [("mds", "Vulnerable"), ("spectre_v2", "Not affected"), ("spectre_v2", "IBRS"), ("future", "x")],
)
def test_expect_is_not_met_by_a_side_field(name, expected):
    (problem,) = prove(HASWELL, "", {name: expected}, spectre_v2=f"{RETPOLINES}; IBRS_FW").problems
    assert f"expects {expected!r} of {name}" in problem


def test_an_inherited_argument_that_beats_the_config_is_named():
    observed = SKYLAKE.model_copy(update={"cmdline": "pti=on root=/dev/sda1 nopti"})
    first, second = verify(["nopti"], {}, observed, None).problems
    assert "nopti did not take effect" in first
    assert "pti=on, which conflicts with nopti" in second


def test_a_built_in_argument_that_loses_is_a_note():
    config = {"CONFIG_CMDLINE": '"pti=on page_poison=1"'}
    proof = prove(SKYLAKE, "nopti", meltdown=OFF, kernel_config=config)
    assert proof.problems == []
    assert "pti=on is built into the kernel, which conflicts with nopti" in proof.notes[0]


def test_a_built_in_argument_may_add_a_mitigation_but_not_remove_one():
    hardened = booted(ZEN, add_flags="pti").model_copy(update={"cmdline": f"pti=on {HOME_CMDLINE}"})
    assert verify([], {}, hardened, hardened).problems == []
    tuned = booted(SKYLAKE, **SKYLAKE_OFF).model_copy(update={"cmdline": f"mitigations=off {HOME_CMDLINE}"})
    assert "mitigations=off is built into the kernel" in verify([], {}, tuned, tuned).problems[-1]


def test_an_argument_from_the_boot_loader_is_rejected():
    observed = booted(SKYLAKE, "retbleed=stuff", **STUFFING)
    assert "also holds retbleed=stuff" in verify([], {}, observed, None).problems[0]


def test_the_hosts_own_arguments_do_not_excuse_the_default_config():
    home = booted(SKYLAKE, "mitigations=off nosmt nopcid", **SKYLAKE_OFF | SMT_OFF | {"drop_flags": "pcid"})
    assert verify([], {}, SKYLAKE, home).problems == []
    assert verify(["nopcid"], {}, booted(SKYLAKE, "nopcid", drop_flags="pcid"), home).notes == []
    assert len(verify([], {}, booted(home), home).problems) == 2


def test_a_kernel_that_is_built_to_leave_a_mitigation_off_is_accepted_with_a_note():
    observed = booted(HASWELL, mds=f"{OFF}; SMT vulnerable")
    configured = booted(observed, kernel_config={"CONFIG_MITIGATION_MDS": "n"})
    for proof in (verify([], {}, observed, observed), verify([], {}, configured, None)):
        assert proof.problems == []
        assert "does not mitigate it by default" in proof.notes[0]


ARGUMENTS = [f"{name}={value}".rstrip("=") for name, each in PARAMETERS.items() for value in each.values]
STATUSES = sorted({status for host in HOSTS for status in host.vulnerabilities.values()})


@given(
    st.lists(st.sampled_from(ARGUMENTS), max_size=3),
    st.dictionaries(st.sampled_from(KNOWN_VULNERABILITIES), st.sampled_from(STATUSES) | st.text(max_size=9)),
    st.sampled_from([None, ObservedState(), *HOSTS]),
)
def test_any_state_gets_an_answer_in_printable_sentences(arguments, statuses, home):
    proof = verify(arguments, {}, booted(SKYLAKE, vulnerabilities=statuses), home)
    assert all(text.isprintable() and text.endswith(".") for text in proof.problems + proof.notes)


@needs_samples
def test_captured_states_fit_their_own_config_and_not_the_opposite():
    files = sorted((SAMPLES / "linux-state").glob("*.txt"))
    assert files
    for file in files:
        state = ObservedState(vulnerabilities=read_statuses(file.read_text(), file.name))
        # The first kernels with these files had no Spectre v1 mitigation to report.
        expect = {"spectre_v1": OFF} if "early-2018" in file.name else {}
        is_off = "off" in file.stem.split("-")
        assert bool(verify(["mitigations=off"], {}, state, None).problems) != is_off, file.name
        assert bool(verify([], expect, state, None).problems) == is_off, file.name


def test_srso_on_zen_6_only_follows_the_barrier_of_spectre_v2_user():
    assert moves(booted(ZEN_6, **ZEN_6_NO_IBPB), ZEN_6) == {("spectre_v2", "IBPB")}
