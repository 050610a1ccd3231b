import json
from pathlib import Path

import pytest
from support.cli import bootmatrix

from bootmatrix.analysis.compare import compare
from bootmatrix.mitigations.linux.cmdline import split_arguments
from bootmatrix.mitigations.linux.proof import verify
from bootmatrix.outputs.terminal import render
from bootmatrix.results.folder import find_sweeps
from bootmatrix.results.gaps import sweep_gaps
from bootmatrix.results.records import FORMAT_VERSION
from bootmatrix.results.sources import load_sources

FIXTURES = Path(__file__).parents[2] / "fixtures"
FORMAT_1 = FIXTURES / "format-1"


def holds(read, stored):
    """A later release may add keys, but must lose and change none."""
    if isinstance(stored, dict):
        return all(key in read and holds(read[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(read) == len(stored) and all(map(holds, read, stored))
    return read == stored


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_format_opens_whole(version):
    (sweep,) = find_sweeps(FIXTURES / f"format-{version}")
    manifest = sweep.read_manifest()
    assert holds(manifest.model_dump(mode="json"), json.loads((sweep.path / "manifest.json").read_text()))
    for host in manifest.plan.hosts:
        stored = [json.loads(line) for line in sweep.journal_file(host).read_text().splitlines()]
        assert holds([boot.model_dump(mode="json") for boot in sweep.read_journal(host).boots], stored)
        stored_host = json.loads((sweep.host_folder(host) / "host.json").read_text())
        assert holds(sweep.read_host(host).model_dump(mode="json"), stored_host)
    assert sweep_gaps(sweep) == []


def test_format_1_gives_the_numbers_that_it_gave():
    assert load_sources([FORMAT_1]).samples.height == 330
    rows = bootmatrix("compare", FORMAT_1, "--format", "json").json["comparisons"]
    (row,) = (
        one for one in rows if (one["host"], one["config"], one["metric"]) == ("skylake", "off", "null_call")
    )
    assert row["ratio"] == pytest.approx(15755 / 822.5, rel=1e-3)
    assert (round(row["low"]), round(row["high"]), row["verdict"]) == (15, 24, "faster")


def test_a_real_guests_state_proves_its_own_config_and_no_other():
    (sweep,) = find_sweeps(FORMAT_1)
    boots = {boot.config: boot for boot in sweep.read_journal("skylake").boots}
    home = sweep.read_host("skylake").home
    for asked in boots.values():
        for booted in boots.values():
            state = booted.observed.model_copy(update={"cmdline": asked.observed.cmdline})
            problems = verify(split_arguments(asked.requested.cmdline), {}, state, home).problems
            assert bool(problems) == (asked is not booted), (asked.config, booted.config, problems)


def test_long_units_leave_each_result_on_one_line_of_the_table():
    lines = render(compare(load_sources([FORMAT_1])), 80, colour=False).splitlines()
    assert max(map(len, lines)) <= 80
    assert any(line.split()[:5] == ["null_call", "(ns)", "15,755", "822.5", "19×"] for line in lines)
    assert any(line.split()[:3] == ["transactions/s", "637.1", "1,499"] for line in lines)
    assert "      could have seen 36%; about 7 rounds would settle it" in lines
