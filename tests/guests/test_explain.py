"""The real perf on guests, against what is known to be true."""

import contextlib
import json
import re

from support.cli import bootmatrix
from support.guests import Sweeps, guest_up

COUNT = 100_000
DD = {"command": {"name": "dd", "run": f"dd if=/dev/zero of=/dev/null bs=1 count={COUNT}"}}


def explained(sweeps):
    print(bootmatrix("explain", sweeps.results).stdout)
    found = bootmatrix("explain", sweeps.results, "--format", "json").json["explanations"]
    return {(one["workload"], one["config"]): one for one in found}


def test_crossings_explain_most_of_what_page_table_isolation_costs(tmp_path):
    with guest_up("skylake") as guest, contextlib.closing(Sweeps(guest, tmp_path)) as sweeps:
        configs = {"default": "", "nopti": "pti=off", "same": "lab.same"}
        sweeps.write(configs, [DD, "syscall"], rounds=3, explain=True)
        assert sweeps.run().returncode == 0
        found = explained(sweeps)
    nopti, same = found["dd", "nopti"], found["dd", "same"]
    for count in (nopti["events"]["syscalls"][side] for side in ("value", "baseline_value")):
        assert 2 * COUNT < count < 2.05 * COUNT
    assert (nopti["missing"], nopti["sampled_event"]) == ([], "cpu-clock")
    assert nopti["events"]["interrupts"]["value"] > 0
    assert 0.5 < nopti["crossings"]["explained"]["value"] / nopti["crossings"]["whole"]["value"] < 1.5
    assert (nopti["unseen"][0]["mitigation"], nopti["unseen"][0]["active_under"]) == ("meltdown", ["default"])
    assert len(same["symbols"]) > 3
    assert [one for one in same["symbols"] if one["finding"]] == []
    files = list(sweeps.results.rglob("*.folded"))
    assert len(files) == 18
    assert not any(re.search("ffff[0-9a-f]{12}", file.read_text()) for file in files)


def test_return_thunks_vanish_and_lockdown_costs_only_the_explanation(tmp_path):
    name = "a;b <i>"
    renamed = {"name": "dd", "run": f"cp /bin/dd '{name}' && './{name}' {DD['command']['run'][3:]}0"}
    with guest_up("zen") as guest, contextlib.closing(Sweeps(guest, tmp_path)) as sweeps:
        sweeps.write(
            {"default": "", "off": "mitigations=off"}, [{"command": renamed}], rounds=3, explain=True
        )
        assert sweeps.run().returncode == 0
        found = explained(sweeps)["dd", "off"]
        thunks = [one for one in found["symbols"] if one["symbol"].endswith(("return_thunk", "safe_ret"))]
        assert any(one["mitigation"] and one["delta"] < -0.01 for one in thunks)
        assert all(one["delta"] == -one["baseline_time"] for one in thunks if one["mitigation"])
        assert any(one["mitigation"] == "spectre_v2" for one in found["symbols"])
        assert not any("_text_" in one["symbol"] for one in found["symbols"])
        assert "Add the workload `syscall`" in found["missing"][0]
        assert "default;a:b <i>;" in bootmatrix("explain", sweeps.results, "--format", "folded").stdout

        sweeps.results = tmp_path / "locked"
        sweeps.write({"default": "", "locked": "lockdown=confidentiality"}, [DD], explain=True)
        assert sweeps.run().returncode == 0
        assert "lockdown forbids perf" in json.dumps(explained(sweeps)["dd", "locked"]["missing"])
        assert all(boot.workloads["dd"].samples["time"] for boot in sweeps.boots())
