import re
from dataclasses import asdict

import pytest
from support.samples import SAMPLES, needs_samples
from support.windows_states import answer, probe_output, windows_state

from bootmatrix.mitigations.cpu import generation
from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.mitigations.pasted.windows import read_facts
from bootmatrix.mitigations.windows.readings import facts_from
from bootmatrix.targets.windows.probe import microcode_revision, read_windows_state
from bootmatrix.util.errors import BootmatrixError


def test_a_whole_reading():
    state = windows_state(
        override=3, mask=3, sections={"windows_hotfixes": "KB4482887\r\nFile 1\r\nKB4100347"}
    )
    assert (state.kernel, state.microcode, state.bios) == ("Windows 17763.379", ["0x28"], "1.0")
    assert (state.smt_active, state.online_cpus, state.simulated) == (True, "0-7", False)
    assert state.vulnerabilities["spectre_v2"] == "Vulnerable: disabled by policy"
    assert state.vulnerabilities["meltdown"] == "Vulnerable: not enabled"
    windows = state.windows
    assert (windows.override, windows.mask, windows.pcid, windows.defender) == (3, 3, None, True)
    assert windows.hotfixes == ["KB4100347", "KB4482887"]
    assert ObservedState.model_validate_json(state.model_dump_json()) == state


@pytest.mark.parametrize(("cpu", "pcid"), [("kabylake", True), ("sandybridge", False), ("zen", None)])
def test_pcid_use(cpu, pcid):
    assert windows_state(cpu=cpu).windows.pcid is pcid


def test_a_dword_with_its_top_bit_set_is_not_negative():
    assert windows_state(registry={"FeatureSettingsOverrideMask": -1}).windows.mask == 0xFFFFFFFF


def test_a_kernel_from_before_the_mitigations_is_a_state_and_no_error():
    statuses = windows_state(patched=False).vulnerabilities
    assert statuses["spectre_v2"] == "Vulnerable: no Windows support"
    assert statuses["meltdown"] == "Unknown: No mitigations; no Windows support"


def test_any_other_status_gives_no_statuses():
    state = windows_state(kernel={196: "c0000022 00000000 00000001"})
    assert (state.vulnerabilities, state.windows.kva_shadow.status) == ({}, 0xC0000022)


def test_the_second_word_counts_only_if_it_was_filled():
    state = windows_state(kernel={201: answer(0x19, 0xFFFFFFFF, filled=4)})
    assert state.vulnerabilities["spectre_v2"] == "Mitigation: Speculation controls"


@pytest.mark.parametrize(
    ("second", "name", "status"),
    [
        (0x2000 | 4 << 14, "gather_data_sampling", "Mitigation: Microcode (locked)"),
        (0x2000 | 7 << 14, "gather_data_sampling", "Unknown: Windows gave a status of unknown meaning"),
        (0x400000 | 3 << 23, "reg_file_data_sampling", "Mitigation: Clear Register File"),
        (0x20000 | 1 << 18, "spec_rstack_overflow", "Vulnerable: not enabled"),
        (0x1800, "meltdown", "Not affected; running anyway: KVA shadow; PCID: on"),
        (0x1800, "l1tf", "Not affected; running anyway: Invalid PTE bit"),
        (0x17, "mmio_stale_data", "Not affected"),
    ],
)
def test_the_second_word(second, name, status):
    assert windows_state(kernel={201: answer(0x19, second)}).vulnerabilities[name] == status


def test_readings_that_failed_are_unknown():
    failed = ("computer", "cores", "device_guard", "defender", "power_plan", "hotfixes")
    state = windows_state(sections={f"windows_{name}": "unknown" for name in failed})
    windows = state.windows
    assert (state.smt_active, windows.vbs, windows.hvci, windows.defender) == (None, None, None, None)
    assert (windows.power_plan, windows.hotfixes_known, state.online_cpus) == ("", False, "")


HYPERVISOR = {"windows_computer": "logical: 8\nhypervisor: True"}


@pytest.mark.parametrize(
    ("host", "simulated"),
    [
        ({"registry": {"Wine": True}}, True),
        ({"registry": {"SystemManufacturer": "QEMU"}}, True),
        ({"sections": HYPERVISOR}, True),
        ({"sections": HYPERVISOR, "kernel": {159: answer(*[0] * 13, 0x2BB9FE, *[0] * 14)}}, True),
        ({"hvci": True, "registry": {"SystemProductName": "Virtual Machine"}}, True),
        ({"hvci": True}, False),
        ({"sections": HYPERVISOR, "kernel": {159: answer(*[0] * 13, 0x2BB9FF, *[0] * 14)}}, False),
        (
            {"registry": {"SystemManufacturer": "Microsoft Corporation", "SystemProductName": "Surface"}},
            False,
        ),
    ],
)
def test_wine_and_guests_are_simulated_and_a_hosts_own_hypervisor_is_not(host, simulated):
    assert windows_state(**host).simulated is simulated


def test_output_that_was_cut_short_is_refused():
    output = probe_output()
    del output["end"]
    with pytest.raises(BootmatrixError, match="did not report its state"):
        read_windows_state(output)


@pytest.mark.parametrize(
    ("data", "vendor", "revision"),
    [
        ("000000003C000000", "GenuineIntel", "0x3c"),
        ("3811000800000000", "AuthenticAMD", "0x8001138"),
        ("2b010000", "GenuineIntel", "0x12b"),
        ("0000000000000000", "GenuineIntel", ""),
        ("3c00", "GenuineIntel", ""),
    ],
)
def test_the_microcode_revision(data, vendor, revision):
    assert microcode_revision(data, vendor) == revision


@needs_samples
def test_a_real_processors_registry_key():
    export = (SAMPLES / "windows/registry/i9-10900k-centralprocessor.txt").read_text()
    values = dict(re.findall(r'"(.+)"="(.+)"', export))
    values |= {name: data.replace(",", "") for name, data in re.findall(r'"(.+)"=hex:(.+)', export)}
    state = windows_state(registry=values)
    assert (state.microcode, state.windows.firmware_microcode) == (["0xc8"], "0xc8")
    assert (state.cpu.model, state.cpu.stepping, generation(state.cpu).name) == (165, 5, "Comet Lake")


@needs_samples
def test_the_words_of_a_real_host_give_the_facts_that_the_module_printed():
    printed = (SAMPLES / "windows/speculationcontrol/i7-6560u-1709-no-microcode.txt").read_text()
    state = windows_state(cpu="kabylake", kernel={201: answer(0x84), 196: answer(0xD)})
    theirs = {name: fact for name, fact in asdict(read_facts(printed, "sample")).items() if fact is not None}
    ours = asdict(facts_from(state.windows, state.cpu))
    assert {name: ours[name] for name in theirs} == theirs
    assert len(theirs) == 9


@pytest.mark.parametrize(("model", "affected"), [("60 Stepping 3", True), ("158 Stepping 13", False)])
def test_only_a_late_cpu_is_free_of_l1tf_by_needing_no_shadow(model, affected):
    state = windows_state(registry={"Identifier": f"Family 6 Model {model}"}, kernel={196: answer(0x2020)})
    assert facts_from(state.windows, state.cpu).l1tf_vulnerable is affected
