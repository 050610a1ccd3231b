"""A user's PowerShell script on a Wine host, through `try` and through a sweep."""

import json
import os
import signal

from support.guests import finish, wait_for
from support.wine_lab import windows_lab

from bootmatrix.results.folder import find_sweeps

SCRIPT = """\
param([int]$rate)
$null = New-Item -ItemType Directory -Force deep
[IO.File]::WriteAllBytes("$PWD\\deep\\é b.bin", [byte[]](0, 13, 10, 255))
Set-Content run.log 'logged'
@{ result = @{ rate = $rate } } | ConvertTo-Json
"letters $('café'.Length)"
"""
METRICS = {
    "rate": {"json_path": "result.rate", "unit": "1/s", "better": "higher"},
    "letters": {"pattern": r"^letters (\d+)", "unit": "letters", "better": "lower"},
}
LARGE = '$file = [IO.File]::Create("$PWD\\large.log"); $file.SetLength(33MB); $file.Dispose()'


def parser(lab, text=SCRIPT):
    (script := lab.file.with_name("my parser.ps1")).write_text(text, "utf-8", newline="\r\n")
    options = {"arguments": "250", "metrics": METRICS, "artifacts": ["*.log", r"deep\*"]}
    return {"command": {"name": "parser", "script": script.name, **options}}


def scratch_folders(lab):
    return list(lab.host.drive_c.glob("ProgramData/bootmatrix/work/*"))


def test_a_script_is_tried_and_then_swept(tmp_path):
    with windows_lab(tmp_path) as lab:
        large = {"command": {"name": "large", "run": LARGE, "artifacts": "*.log"}}
        lab.write({"default": {}}, [parser(lab), large])
        finished = finish(lab.start("try", lab.file, "--limit", "win", "--format", "json"))
        assert finished.returncode == 1, finished.stdout
        tried = json.loads(finished.stdout[finished.stdout.index('{\n  "hosts"') :])
        workloads = tried["hosts"]["win"]["workloads"]
        assert workloads["parser"]["ok"], workloads["parser"]
        assert [workloads["parser"]["metrics"][name]["value"] for name in METRICS] == [250, 4]
        assert "over the limit of 32 MiB" in workloads["large"]["problems"][0]
        assert (lab.host.restarts, lab.leftovers(), scratch_folders(lab)) == (0, set(), [])

        lab.write({"default": {}}, [parser(lab)], explain=True)
        assert finish(lab.start_run()).returncode == 0
    record = lab.by_config()["default"].workloads["parser"]
    assert set(record.samples["rate"]) == {250}
    assert record.perf.cause == "perf runs only on Linux"
    [sweep] = find_sweeps(lab.results)
    files = {path.partition("/parser/")[2]: (sweep.path / path).read_bytes() for path in record.artifacts}
    assert (files.pop("run.log").strip(), files) == (b"logged", {"deep/é b.bin": b"\0\r\n\xff"})


def test_ctrl_c_ends_a_try(tmp_path):
    with windows_lab(tmp_path) as lab:
        begun = lab.host.drive_c / "begun"
        lab.write({"default": {}}, [parser(lab, "Set-Content C:\\begun yes\nStart-Sleep 900\n")])
        process = lab.start("try", lab.file, "--limit", "win")
        wait_for(lambda: begun.exists() or process.poll() is not None, "the script")
        os.kill(process.pid, signal.SIGINT)
        assert finish(process).returncode == 130
        assert (lab.host.restarts, lab.leftovers(), scratch_folders(lab)) == (0, set(), [])
