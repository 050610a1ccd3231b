"""The verify step of the molecule scenario `default`: a UEFI guest, reached as an ordinary user."""

import os
from pathlib import Path

import pytest
from support.cli import bootmatrix
from support.guests import assert_home

from bootmatrix.mitigations.linux.cmdline import split_arguments
from bootmatrix.results.folder import find_sweeps
from bootmatrix.virtual.guests import GUESTS

pytestmark = pytest.mark.skipif("MOLECULE_EPHEMERAL_DIRECTORY" not in os.environ, reason="run by molecule")


@pytest.fixture(scope="module")
def folder():
    return Path(os.environ["MOLECULE_EPHEMERAL_DIRECTORY"], "sweep")


@pytest.fixture(scope="module")
def sweep(folder):
    (only,) = find_sweeps(folder)
    return only


@pytest.fixture(scope="module")
def boots(sweep):
    return {boot.config: boot for boot in sweep.read_journal("haswell").boots}


def test_each_config_had_a_boot_of_its_own_in_the_planned_order(sweep, boots):
    assert list(boots) == [boot.config for boot in sweep.read_manifest().plan.hosts["haswell"].boots]
    assert len({boot.observed.boot_id for boot in boots.values()}) == 4
    for boot in boots.values():
        assert f"bootmatrix.boot={boot.requested.token}" in boot.observed.cmdline.split()


def test_the_state_follows_the_config(boots):
    assert boots["default"].observed.vulnerabilities["meltdown"] == "Mitigation: PTI"
    assert boots["off"].observed.vulnerabilities["meltdown"] == "Vulnerable"


def test_awkward_text_reaches_the_kernel_intact(boots):
    assert "lab.note=it; $costs {{ much }}" in split_arguments(boots["off"].observed.cmdline)


@pytest.mark.parametrize("config", ["default", "off", "no-effect"])
def test_a_proven_boot_has_every_sample(sweep, boots, config):
    assert boots[config].outcome == "ok"
    assert list(boots[config].workloads) == ["syscall", "postmark", "control"]
    for workload in boots[config].workloads.values():
        assert workload.outcome == "ok", workload.cause
        assert {len(values) for values in workload.samples.values()} == {2}
        assert workload.tool_version
        assert (sweep.path / workload.output).read_text()


def test_a_rejected_boot_reaches_no_comparison_and_fails_the_playbook(folder, sweep, boots):
    assert boots["ibrs"].outcome == "rejected"
    assert "IBRS" in boots["ibrs"].cause
    assert boots["ibrs"].workloads == {}
    compared = bootmatrix("compare", sweep.path, "--format", "json").json
    assert {row["config"] for row in compared["comparisons"] + compared["geomeans"]} == {"off", "no-effect"}
    assert any("ibrs" in warning and "rejected" in warning for warning in compared["warnings"])
    assert (folder / "status").read_text() == "2"


def test_retbleed_off_is_reported_as_having_no_effect_on_haswell(sweep):
    warnings = bootmatrix("compare", sweep.path, "--format", "json").json["warnings"]
    assert any("no-effect has no effect" in warning for warning in warnings)


def test_the_report_is_written(sweep):
    assert "haswell" in sweep.report_file.read_text()


def test_the_host_is_home_with_its_grub_files_byte_for_byte_as_before(folder):
    files_before = (folder / "files-before").read_text()
    assert "/boot/grub/custom.cfg" in files_before
    assert_home(GUESTS["haswell"], files_before)
