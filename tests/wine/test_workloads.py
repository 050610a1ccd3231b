"""The Windows harness and roles on a Wine host. DiskSpd, 7-Zip, Stockfish and PresentMon are `replay.c`."""

import random
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from support.chroot_tools import stock_lua
from support.disk_exports import diskspd_xml
from support.frames import HEADER, rows
from support.jobs import script_job
from support.samples import SAMPLES, needs_samples
from support.wine import windows_fio, wine_host
from wine.rig.tcc import windows_tcc

from bootmatrix.host.shell import WINDOWS_FOLDER, run_script
from bootmatrix.targets.windows.powershell import powershell
from bootmatrix.targets.windows.target import Windows
from bootmatrix.util.archives.checksums import sha256_of
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.util.tool_output import json_documents
from bootmatrix.workloads.catalog import Catalog
from bootmatrix.workloads.measure import Job, measure
from bootmatrix.workloads.program import build, install_program
from bootmatrix.workloads.tool import Tool, find_tool, read_arguments

WORK = rf"{WINDOWS_FOLDER}\wörk & 'play'"
TEXT = "{{ 6 * 7 }} $(throw 'run') `n \" \u2019 é \\"
GAME = r"C:\Games & more\game.exe"


class Lab:
    def __init__(self, host, tools):
        self.host, self.shell, self.tools = host, host.shell, tools
        self.replay = build(Path(__file__).with_name("replay.c"), "windows")
        asking = powershell("user") + "Write-Section boot; Get-BootId"
        self.boot_id = run_script(self.shell, asking, 120, "read the boot id")["boot"]
        for name in ("diskspd.exe", "7z.exe", "7z.dll", "stockfish.exe", "PresentMon.exe", "echoer.exe"):
            shutil.copy(self.replay, tools / name)
        host.path(GAME).parent.mkdir()
        shutil.copy(self.replay, host.path(GAME))
        self.replays = host.path(r"C:\replay")
        self.installed = set()

    def script(self, text, **changes):
        usual = {"system": "windows", "runs": 1, "boot_id": self.boot_id, "work_directory": WORK}
        return measure(self.shell, script_job(text, **usual | changes))

    def role(self, name, preamble="", **options):
        role = Catalog().find(name)
        if name not in self.installed:
            self._install(role.path)
            self.installed.add(name)
        # The Wine host runs no program named explorer.exe, so the stand-in for the desktop has another name.
        script = preamble + (role.path / "files/run.ps1").read_text().replace("explorer.exe", "desktop.exe")
        job = Job(
            script, role.description, role.options_for("quick", options), "quick", 1, self.boot_id, WORK
        )
        return measure(self.shell, replace(job, system="windows"))

    def on_desktop(self, *programs):
        """Script that keeps stand-ins of these names running for one run."""
        for name in programs:
            shutil.copy(self.replay, self.replays / f"{name}.exe")
            self.stage(name, stay="")
        return "".join(rf"$null = Start-Program C:\replay\{name}.exe; " for name in programs)

    def _install(self, role):
        for task in YAML(typ="safe").load(role / "tasks/install.yml"):
            if program := task.get("bootmatrix.lab.program"):
                source = program.get("windows") or program["source"]
                install_program(self.shell, role / "files" / source, "windows")
            elif tool := task.get("bootmatrix.lab.tool"):
                if "program" in tool:
                    assert (self.tools / tool["program"].replace("presentmon", "PresentMon")).exists()
                self.install_tool(read_arguments(tool), role.name)

    def install_tool(self, tool, role):
        Windows().install_files(self.shell, find_tool(tool, str(self.tools)), role)

    def stage(self, program, **files):
        for suffix, text in files.items():
            (self.replays / f"{program}.{suffix}").write_bytes(
                text if isinstance(text, bytes) else text.encode()
            )

    def calls(self, program):
        return [
            line.split("\t")[:-1]
            for line in (self.replays / f"{program}.calls").read_text("latin-1").splitlines()
        ]

    def running(self, name):
        reply = self.shell.run(f"[Diagnostics.Process]::GetProcessesByName('{name}').Count", 120)
        return int(reply.output)

    def leftovers(self, folder=WORK):
        return list(self.host.path(folder).iterdir())


@pytest.fixture(scope="module")
def shared_lab(tmp_path_factory):
    with wine_host(tmp_path_factory.mktemp("host")) as host:
        yield Lab(host, tmp_path_factory.mktemp("tools"))


@pytest.fixture
def lab(shared_lab):
    shutil.rmtree(shared_lab.replays, ignore_errors=True)
    shared_lab.replays.mkdir()
    return shared_lab


def samples(measured):
    assert measured.record.outcome == "ok", f"{measured.record.cause}\n{measured.output[-3000:]}"
    return measured.record.samples


def test_runs_share_a_folder_and_get_options_as_text(lab):
    script = """
        $count = [IO.Directory]::GetFiles('.').Count + 1
        [IO.File]::WriteAllText($count, '')
        [IO.File]::SetAttributes($count, 'ReadOnly')
        "score $($count * 1.5)"
        "<$env:option_text>"
        "culture <$([cultureinfo]::CurrentCulture.Name)> $('w' * 5000)"
    """
    measured = lab.script(script, runs=2, options={"text": TEXT})
    assert samples(measured) == {"score": [3, 4.5]}
    assert f"<{TEXT}>\nculture <> {'w' * 5000}\n" in measured.output
    assert lab.leftovers() == []


def test_nothing_runs_in_another_boot(lab):
    measured = lab.script(r"New-Item C:\replay\ran; 'score 1'", boot_id="another")
    assert f"its boot id is now {lab.boot_id}" in measured.record.cause
    assert list(lab.replays.iterdir()) == []


def test_arguments_arrive_whole_and_a_failure_ends_the_runs(lab):
    lab.install_tool(Tool(program="echoer.exe"), "workload_echo")
    lab.stage("echoer", status="C0000005", err="broken\r\n".encode("utf-16-le"))
    words = ["a b", "", 'say "x"', "C:\\my folder\\", 'back\\"slash', "%PATH%&"]
    measured = lab.script('Invoke-Program echoer.exe $env:option_words.Split("`n")', options={"words": words})
    assert measured.record.cause.endswith("status 1: broken | echoer.exe ended with status 0xC0000005")
    assert lab.calls("echoer") == [words]


def test_the_time_limit_ends_orphans_too_and_the_clean_up_runs(lab):
    shutil.copy(lab.replay, lab.replays / "orphan.exe")
    lab.stage("orphan", stay="")
    script = r"""
        Register-Cleanup { New-Item C:\replay\cleaned }
        Invoke-Program cmd.exe '/c', 'start', '/b', 'C:\replay\orphan.exe'
        Start-Sleep 600
    """
    measured = lab.script(script, time_limit=4)
    assert "the warm-up was ended at its time limit of 4 s" in measured.record.cause
    assert (len(lab.calls("orphan")), lab.running("orphan"), lab.leftovers()) == (1, 0, [])
    assert (lab.replays / "cleaned").exists()


def test_too_much_output_is_refused(lab):
    assert "printed more than 1,048,576" in lab.script("'score 1'; 'x' * 5MB").record.cause


def test_a_drive_that_is_absent_is_named(lab):
    assert "the host has no drive Q:\\" in lab.script("'score 1'", work_directory="Q:/x").record.cause


@pytest.mark.parametrize("name", ["syscall", "control", "cpu", "memory"])
def test_our_programs_give_every_metric(lab, name):
    found = samples(lab.role(name))
    metrics = Catalog().find(name).description.metrics
    assert set(found) == {name for name, metric in metrics.items() if not metric.optional}
    assert all(value > 0 for (value,) in found.values())


def test_a_program_is_copied_once_and_again_if_damaged(lab, tmp_path):
    sources = [tmp_path / role / "files/bench.c" for role in ("workload_a", "workload_b")]
    for status, source in enumerate(sources):
        source.parent.mkdir(parents=True)
        source.write_text(f"int main(void) {{ return {status}; }}")
    first = install_program(lab.shell, sources[0], "windows")
    assert (first.changed, first.version) == (
        True,
        f"bench.exe {sha256_of(build(sources[0], 'windows'))[:12]}",
    )
    assert install_program(lab.shell, sources[0], "windows") == replace(first, changed=False)
    lab.host.path(rf"{WINDOWS_FOLDER}\bin\bench\bench.exe").write_text("damaged")
    assert install_program(lab.shell, sources[0], "windows") == first
    with pytest.raises(BootmatrixError, match=r"another bench\.exe, of the role workload_a"):
        install_program(lab.shell, sources[1], "windows")


@pytest.mark.parametrize(
    ("options", "asked", "jobs"),
    [
        (
            {"profile": "4k-q8t8", "rate": 100, "seconds": 3},
            {"bs": "4k", "iodepth": "8"},
            ["randread", "randwrite"],
        ),
        ({"profile": "seq1m-q1t1"}, {"bs": "1m", "iodepth": "1"}, ["read", "write"]),
        (
            {"profile": "web-server", "storage": "ram", "windows_folder": r"C:\ram"},
            {"iodepth": "32"},
            ["randread"],
        ),
    ],
)
def test_the_real_fio(lab, options, asked, jobs):
    shutil.copy(windows_fio(), lab.tools / "fio.exe")
    measured = lab.role("fio", **options)
    found, report = samples(measured), json_documents(measured.output)[-1]
    assert (asked | {"ioengine": "windowsaio", "direct": "1"}).items() <= report["global options"].items()
    assert [job["job options"]["rw"] for job in report["jobs"]] == jobs
    assert len(found) == 5 * len(jobs)
    if "rate" in options:
        assert found["read_iops"] + found["write_iops"] == pytest.approx([100, 100], rel=0.05)
    assert lab.leftovers(options.get("windows_folder", WORK)) == []


def test_fio_in_memory_needs_a_ram_disk(lab):
    shutil.copy(windows_fio(), lab.tools / "fio.exe")
    assert "give a folder on it as windows_folder" in lab.role("fio", storage="ram").record.cause


def test_diskspd_reads_a_filled_file(lab):
    report = diskspd_xml().replace("<ThreadCount>2<", "<ThreadCount>8<")
    bucket = "<Bucket><Percentile>95</Percentile><TotalMilliseconds>1.000</TotalMilliseconds></Bucket>"
    lab.stage("diskspd", out=report.replace("</Latency>", f"{bucket}</Latency>").replace("\n", "\r\n"))
    keep = r"$PWD.Path; Register-Cleanup { Copy-Item data C:\replay\data }; "
    measured = lab.role("diskspd", keep, preset="4k-q8t8-read", folder="C:\\")
    found = samples(measured)
    assert (found["iops"], found["latency_p95"], found["cpu"]) == ([20000], [1000], [12.5])
    assert " ".join(lab.calls("diskspd")[0]) == "-b4K -o8 -t8 -d1 -W0 -S -L -Rxml -r -w0 data"
    assert "\nC:\\bootmatrix-scratch-" in measured.output
    data = (lab.replays / "data").read_bytes()
    assert len(data) == 16 * 2**20
    assert len({data[start : start + 16] for start in range(0, len(data), 4096)}) == 4096


def test_diskspd_writes_random_data_and_its_errors_count(lab):
    lab.stage("diskspd", err="Error opening file: data [87]\r\n")
    assert "must allow unbuffered I/O" in lab.role("diskspd", preset="seq-q32t1-write").record.cause
    assert " ".join(lab.calls("diskspd")[0][:-1]) == "-b128K -o32 -t1 -d1 -W0 -S -L -Rxml -w100 -Z128K"
    assert "Lower file_mib" in lab.role("diskspd", file_mib=10**9).record.cause


def test_compress(lab):
    lab.stage(
        "7z", out="Avr:   2777  99  2492  2474  |  34768  100  2813  2812\r\nTot:   100  2652  2643\r\n"
    )
    assert samples(lab.role("compress", threads=3))["rating"] == [2643]
    assert lab.calls("7z")[0] == ["b", "1", "-mmt3", "-md18"]
    assert "Lower threads" in lab.role("compress", threads=10**6).record.cause


def test_stockfish_must_finish_every_position(lab):
    summary = "Position: 1/2\r\nPosition: 2/2\r\nNodes searched  : 900\r\nNodes/second    : 4500\r\n"
    lab.stage("stockfish", err=summary, out="bestmove e2e4\r\nbestmove d2d4\r\n")
    assert samples(lab.role("stockfish", threads=2)) == {"nodes": [4500]}
    assert lab.calls("stockfish")[0] == ["bench", "16", "2", "7", "default", "depth"]
    lab.stage("stockfish", out="bestmove e2e4\r\n")
    assert "finished 1 of 2 positions" in lab.role("stockfish").record.cause


def test_compile_builds_a_lua_that_runs(lab):
    stock_lua(lab.tools)
    assert "Install GCC or Clang there" in lab.role("compile").record.cause
    shutil.copytree(windows_tcc(), lab.host.path(r"C:\Tiny C"))
    measured = lab.role("compile", copies=2, threads=3, windows_compiler=r"C:\Tiny C\tcc.exe")
    assert samples(measured)["build_time"][0] > 0
    assert lab.leftovers() == []


def test_compile_stops_at_a_compiler_that_fails(lab):
    stock_lua(lab.tools)
    shutil.copy(lab.replay, lab.replays / "cc.exe")
    lab.stage("cc", status="1", err="out of memory")
    cause = lab.role("compile", threads=1, windows_compiler=r"C:\replay\cc.exe").record.cause
    assert "the build failed. Check the host's compiler. out of memory" in cause
    assert [call[0] for call in lab.calls("cc")] == ["--version", "-O0"]


def test_a_command_is_timed_without_the_start_of_powershell(lab):
    measured = lab.role(
        "command",
        run="for_linux",
        prepare="for_linux",
        windows_prepare="Set-Content text 'score 7' # a remark",
        windows_run="$begun = [datetime]::Now\nStart-Sleep 1; cmd /c type text\n"
        '"took $(([datetime]::Now - $begun).TotalSeconds)"',
        pattern=r"^score (\d+)$",
        unit="points",
        better="higher",
    )
    found = samples(measured)
    assert found["value"] == [7]
    assert 0 <= found["time"][0] - float(measured.output.rpartition("took ")[2].split()[0]) < 0.4


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"run": "cmd /c exit 3\ncmd /c exit 0"}, "exit status 3"),
        ({"run": "'fine'", "prepare": "cmd /c exit 4"}, "exit status 4"),
        ({"run": "Get-Item absent; 'fine'"}, "exit status 1: Cannot find path"),
        ({"run": "for i in 1 2; do :; done"}, "line 1 of the commands is not PowerShell"),
    ],
)
def test_the_first_command_that_fails_ends_the_run(lab, options, cause):
    assert cause in lab.role("command", **options).record.cause


def test_presentmon_sends_a_capture_that_is_over_the_output_limit(lab):
    times = [f"{random.Random(frame).uniform(2, 4):.14f}" for frame in range(25_000)]
    capture = "\ufeff" + HEADER + "".join(rows(times))
    assert len(capture) > 2**20
    lab.stage("presentmon", csv=capture.replace("\n", "\r\n"), out="Started recording.".encode("utf-16"))
    lab.stage("game", stay="")
    found = samples(
        lab.role(
            "presentmon", lab.on_desktop("desktop"), program=GAME, arguments='-scene "a <b>"', seconds=60
        )
    )
    assert found["fps"] == pytest.approx([1000 * len(times) / sum(map(float, times))])
    assert lab.calls("game") == [["-scene", "a <b>"]] * 2
    assert " ".join(lab.calls("presentmon")[0]).endswith("--delay 5 --timed 60 --terminate_after_timed")
    assert lab.running("game") == 0
    assert not lab.host.path(r"C:\Windows\System32\Tasks\bootmatrix-game").exists()


@needs_samples
def test_presentmon_keeps_the_columns_of_a_real_capture(lab):
    capture = (SAMPLES / "windows/presentmon/v2-metrics.csv").read_bytes()
    lab.stage("presentmon", csv=capture.replace(b"PresentBench.exe", b"game.exe"))
    lab.stage("game", stay="")
    assert samples(lab.role("presentmon", lab.on_desktop("desktop"), program=GAME, seconds=1))[
        "fps"
    ] == pytest.approx([88.2406], abs=1e-4)


def test_the_game_is_ended_at_the_time_limit(lab):
    lab.stage("presentmon", stay="")
    lab.stage("game", stay="")
    # The clean-up calls PresentMon too.
    release = (
        lab.on_desktop("desktop")
        + r"""
        function Register-Cleanup($block) {
            Set-Content ..\cleanup.ps1 "Remove-Item C:\replay\presentmon.stay; $block"
        }
    """
    )
    assert "time limit of 10 s" in lab.role("presentmon", release, program=GAME, time_limit=10).record.cause
    assert (len(lab.calls("game")), lab.running("game")) == (1, 0)
    assert "--terminate_existing_session" in lab.calls("presentmon")[-1]


def test_a_locked_desktop_is_waited_for_and_explained(lab):
    lock = lab.on_desktop("desktop", "LogonUI")
    cause = lab.role("presentmon", lock, program=GAME, wait=1).record.cause
    assert "no unlocked desktop appeared in 1 s. Set up automatic logon" in cause
    assert not (lab.replays / "game.calls").exists()
