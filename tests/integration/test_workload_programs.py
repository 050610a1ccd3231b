"""The shipped workloads with their real programs, on this machine."""

import os
import re
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.jobs import role_job, script_job
from support.local_shell import LocalShell

import bootmatrix.workloads
from bootmatrix.util import shipped
from bootmatrix.util.errors import BootmatrixError
from bootmatrix.workloads.measure import measure
from bootmatrix.workloads.program import build, install_program


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.setenv("BOOTMATRIX_CACHE", str(tmp_path / "cache"))
    return LocalShell(tmp_path)


def samples_of(shell, job):
    record = measure(shell, job).record
    assert (record.outcome, record.cause) == ("ok", "")
    assert all(len(values) == job.runs and min(values) > 0 for values in record.samples.values())
    return record.samples


def c_file(folder, role, score):
    source = folder / role / "files" / "bench.c"
    source.parent.mkdir(parents=True, exist_ok=True)
    source.write_text(f'#include <stdio.h>\nint main(void) {{ puts("score {score}"); }}\n')
    return source


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_syscall_times_six_primitives(shell):
    install_program(shell, shipped.ROLES / "workload_syscall" / "files" / "primitives.c")
    samples = samples_of(shell, role_job("syscall", runs=2))
    assert len(samples) == 6
    assert min(samples["null_call"]) < min(samples["process_create"])


def test_the_control_gives_a_speed_that_a_cpu_can_have(shell):
    install_program(shell, shipped.ROLES / "workload_control" / "files" / "control.c")
    # A step takes several cycles, so more than this means that the compiler has dropped work.
    assert samples_of(shell, role_job("control"))["speed"][0] < 3000


@needs("x86_64-w64-mingw32-gcc")
def test_a_windows_build_is_the_same_every_time(tmp_path, monkeypatch):
    builds = []
    for moment in ("1000", "2000"):
        monkeypatch.setenv("BOOTMATRIX_CACHE", str(tmp_path / moment))
        monkeypatch.setenv("SOURCE_DATE_EPOCH", moment)
        builds.append(build(c_file(tmp_path, "workload_a", 1), "windows").read_bytes())
    assert builds[0].startswith(b"MZ")
    assert builds[0] == builds[1]


@pytest.mark.parametrize("source", sorted(shipped.ROLES.glob("*/files/*.c")), ids=lambda source: source.name)
def test_our_programs_compile_without_a_warning(source):
    compiler = "x86_64-w64-mingw32-gcc" if "<windows.h>" in source.read_text() else "cc"
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    headers = Path(bootmatrix.workloads.__file__).parent
    checks = ["-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only"]
    subprocess.run([compiler, *checks, "-I", headers, source], check=True)


@pytest.mark.parametrize(("name", "source"), [("cpu", "cpu_speed.c"), ("memory", "memory_speed.c")])
def test_cpu_and_memory_pass_their_own_checks_on_several_threads(shell, name, source):
    install_program(shell, shipped.ROLES / f"workload_{name}" / "files" / source)
    assert len(samples_of(shell, role_job(name, threads=3, seconds=0.01))) == 4


def test_a_program_is_copied_only_when_the_hosts_copy_differs(shell, tmp_path):
    source = c_file(tmp_path, "workload_a", 1)
    first, second = install_program(shell, source), install_program(shell, source)
    assert (first.changed, second.changed, len(shell.copies)) == (True, False, 1)
    assert first.version == second.version

    (shell.host_folder / "bin" / "bench").write_text("damaged")
    assert install_program(shell, source) == first

    assert install_program(shell, c_file(tmp_path, "workload_a", 2)).version != first.version
    assert samples_of(shell, script_job("bench", runs=1)) == {"score": [2]}


def test_one_role_cannot_replace_the_program_of_another(shell, tmp_path):
    install_program(shell, c_file(tmp_path, "workload_a", 1))
    with pytest.raises(BootmatrixError, match="belongs to the role workload_a"):
        install_program(shell, c_file(tmp_path, "workload_b", 2))


def test_builds_at_once_and_in_other_caches_give_the_same_program(shell, tmp_path, monkeypatch):
    source = c_file(tmp_path, "workload_a", 1)
    with ThreadPoolExecutor() as pool:
        (program,) = set(pool.map(build, [source] * 3))
    monkeypatch.setenv("BOOTMATRIX_CACHE", str(tmp_path / "other"))
    assert build(source).read_bytes() == program.read_bytes()


def test_a_mistake_in_c_is_shown(shell, tmp_path):
    (tmp_path / "bad.c").write_text("int main(void) { return missing; }")
    with pytest.raises(BootmatrixError, match=r"bad\.c:1.*missing"):
        install_program(shell, tmp_path / "bad.c")


@needs("postmark")
def test_postmark_counts_the_transactions_asked_for(shell):
    measured = measure(shell, role_job("postmark", transactions=700))
    seconds = float(measured.output.split("run 1: exit status 0, ")[1].split()[0])
    assert measured.record.samples["transactions"][0] * seconds == pytest.approx(700, abs=0.5)


@needs("postmark")
@pytest.mark.parametrize(
    ("options", "cause"),
    [({"files": 10, "transactions": 20000}, "out of files"), ({"smallest_file": 20000}, "must be less")],
)
def test_postmark_fails_where_it_would_do_less_than_asked(shell, options, cause):
    assert cause in measure(shell, role_job("postmark", **options)).record.cause


@needs("sockperf")
@pytest.mark.parametrize("protocol", ["tcp", "udp"])
def test_sockperf_gives_latency_and_throughput(shell, protocol):
    samples = samples_of(shell, role_job("sockperf", protocol=protocol, server_port=free_port()))
    assert set(samples) == {"latency", "latency_p99", "throughput"}


@needs("sockperf")
def test_sockperf_never_measures_a_server_that_is_not_its_own(shell):
    with socket.create_server(("127.0.0.1", 0)) as other:
        measured = measure(shell, role_job("sockperf", server_port=other.getsockname()[1]))
    assert "bind socket" in measured.record.cause
    assert "CLIENT" not in measured.output


@needs("stress-ng")
def test_stress_ng_gives_a_metric_for_each_stressor(shell):
    assert list(samples_of(shell, role_job("stress_ng", stressors=["sem", "switch"]))) == ["sem", "switch"]


def test_the_manuals_example_of_a_role_works(shell, tmp_path):
    manual = (shipped.COLLECTION / "docs/guides/own-workload.md").read_text()
    for name, text in re.findall(r"^`(\w+/[\w.]+)` [^\n]*\n\n```\w+\n(.*?)```", manual, re.M | re.S):
        file = tmp_path / "roles" / "workload_gzip" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    assert list(samples_of(shell, role_job("gzip", roles_paths=[tmp_path / "roles"], level=9))) == ["speed"]


def test_the_controls_clock_is_the_rate_of_the_counter_that_perf_offers(tmp_path):
    """Few test machines offer APERF. The time-stamp counter beside it has a rate that can be checked."""
    events = Path("/sys/bus/event_source/devices/msr")
    if os.geteuid() or not (events / "events/tsc").exists():
        pytest.skip("needs root, and perf's msr events")
    (tmp_path / "events").mkdir()
    (tmp_path / "type").write_text((events / "type").read_text())
    control = [build(shipped.ROLES / "workload_control/files/control.c"), "0.2", tmp_path]
    assert "clock" not in subprocess.run(control, capture_output=True, text=True, check=True).stdout
    (tmp_path / "events/aperf").write_text((events / "events/tsc").read_text())
    printed = subprocess.run(control, capture_output=True, text=True, check=True).stdout
    bogomips = re.search(r"^bogomips\s*: (\S+)", Path("/proc/cpuinfo").read_text(), re.M)[1]
    megahertz = re.search(r"^clock (\S+) MHz", printed, re.M)[1]
    assert float(megahertz) == pytest.approx(float(bogomips) / 2, rel=0.1)
