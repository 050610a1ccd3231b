import os
import subprocess
from pathlib import Path

import pytest
from support.jobs import role_job, script_job
from support.local_shell import LocalShell

from bootmatrix.targets.linux import target
from bootmatrix.workloads import measure as harness
from bootmatrix.workloads.costs import joules, read_usage
from bootmatrix.workloads.description import Reading
from bootmatrix.workloads.measure import measure

RANGE = 262143999938


@pytest.fixture
def root(tmp_path):
    return tmp_path / "root"


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"{text}\n")
    return file


def zone(root, folder, name, microjoules=0):
    folder = root / "sys/class/powercap" / folder
    write(folder / "name", name)
    write(folder / "max_energy_range_uj", RANGE)
    return write(folder / "energy_uj", microjoules)


def put(file, value):
    """As a shell command. The sampler must not meet a file that is half written."""
    return f"echo {value} >{file}.new; mv {file}.new {file}\n"


def add(file, amount):
    return put(file, f"$(( ($(cat {file}) + {amount}) % {RANGE} ))")


def run(root, script, work=None, runs=2, **changes):
    job = script_job(script + "echo score 1", runs=runs)
    job.description.work = work
    for key, value in changes.items():
        setattr(job.description, key, value)
    record = measure(LocalShell(root.parent, {"BOOTMATRIX_ROOT": str(root)}), job).record
    assert record.outcome == "ok", record.cause
    return record


def test_a_counter_that_wraps_gives_about_two_joules():
    assert joules([[262143000000], [1000000]], [RANGE]) == 1.999938


def test_a_wrap_during_a_run_is_corrected(root):
    counter = zone(root, "intel-rapl:0", "package-0", 262143000000 - 2_000_000)
    assert run(root, add(counter, 2_000_000)).costs == {"energy": [2, 2]}
    assert int(counter.read_text()) < 4_000_000


def test_two_wraps_in_one_run_are_both_seen(root, monkeypatch):
    monkeypatch.setattr(target, "_SAMPLE_SECONDS", 0.02)
    counter = zone(root, "intel-rapl:0", "package-0")
    step = add(counter, 150 * 10**9) + f'until grep -q " $(cat {counter})$" ../energy; do sleep 0.02; done\n'
    assert run(root, step * 4, runs=1).costs == {"energy": [600_000]}


def test_only_packages_are_summed(root):
    zones = {
        "intel-rapl:0": "package-0",
        "intel-rapl:0:0": "core",
        "intel-rapl:0:1": "dram",
        "intel-rapl:1": "psys",
        "intel-rapl:2": "package-1",
        "intel-rapl-mmio:0": "package-0",
    }
    script = "".join(add(zone(root, *each), 10**number) for number, each in enumerate(zones.items(), 1))
    assert run(root, script).costs == {"energy": [0.10001, 0.10001]}


def test_a_missing_a_still_or_a_half_readable_counter_is_no_data(root):
    assert run(root, "").costs == {}
    counter = zone(root, "intel-rapl:0", "package-0", 5)
    assert run(root, "").costs == {}
    zone(root, "intel-rapl:1", "package-1").unlink()
    assert run(root, add(counter, 5)).costs == {}


def test_a_sampler_that_is_stopped_as_it_starts_ends(root):
    zone(root, "intel-rapl:0", "package-0")
    meters = (Path(target.__file__).parent / "scripts/workloads/meters.sh").read_text()
    loop = "trap : TERM; for run in $(seq 500); do start_energy; stop_energy; done"
    variables = {"BOOTMATRIX_ROOT": root, "scratch": root, "sample_seconds": "1", "PATH": os.defpath}
    subprocess.run(["sh", "-c", meters + loop], env=variables, timeout=120, check=True)
    assert len((root / "energy").read_text().splitlines()) >= 1000


def test_a_cost_is_for_each_unit_of_work(root):
    script = add(zone(root, "intel-rapl:0", "package-0"), 3_000_000) + "echo 2000 done\n"
    assert run(root, script, Reading(unit="item", pattern=r"^(\d+) done")).costs == {"energy": [1500, 1500]}


def test_work_that_cannot_be_read_fails_the_workload(tmp_path):
    job = script_job("echo score 1; echo 0 done")
    job.description.work = Reading(unit="item", pattern=r"^(\d+) done")
    assert (
        measure(LocalShell(tmp_path), job).record.cause
        == "cannot read the amount of work from run 1: it is 0"
    )


def test_cpu_time_is_what_was_not_idle_and_the_ticks_only_divide_it():
    # 4 CPUs for 10 s, of which 36 s idle or waiting. The tick saw only 2 s of the other 4.
    before, after = "100 0 50 9000 7 0 0 0 0 0", "140 10 170 12500 107 10 20 0 0 0"
    usage = read_usage(f"m ticks 1 4 {before} {after}\n", "m", 1, 10)
    assert (usage.user_seconds, usage.kernel_seconds, usage.joules) == (1, 3, None)


def test_windows_times_are_in_tenths_of_microseconds():
    assert read_usage("m times 1 25000000 5000000\n", "m", 1, 10).cpu_seconds == 3
    assert read_usage("m times 1 \n", "m", 1, 10).cpu_seconds is None


def test_this_machine_counts_at_least_the_cpu_time_that_the_run_took(tmp_path):
    spin = "import time\nwhile time.process_time() < 0.3: pass"
    job = script_job(f"python3 -c '{spin}'; echo score 1", runs=1)
    measured = measure(LocalShell(tmp_path), job)
    [total], [user], [kernel] = (
        measured.record.costs[f"cpu_{part}time"] for part in ("", "user_", "kernel_")
    )
    assert total >= 0.25
    assert total == pytest.approx(user + kernel, rel=1e-4)
    assert f"{user:.2f} s user" in measured.output


def test_a_run_of_fixed_time_gives_only_totals(tmp_path):
    job = script_job("echo score 1", runs=1)
    job.description.costs = "totals"
    assert set(measure(LocalShell(tmp_path), job).record.costs) - {"energy"} == {"cpu_time"}


def test_throttling_is_recorded_where_it_is_counted(root):
    assert run(root, "").throttled is None
    count = write(root / "sys/devices/system/cpu/cpu11/thermal_throttle/package_throttle_count", 7)
    assert run(root, "").throttled is False
    assert run(root, add(count, 1)).throttled is True


def test_the_thread_count_is_recorded(root):
    assert run(root, "").threads is None
    assert run(root, "threads=$(bootmatrix_threads 3)\n").threads == 3


@pytest.mark.parametrize(("printed", "clock"), [("", None), ("echo clock 3900.5 MHz", [3900.5])])
def test_the_controls_clock_is_optional(tmp_path, printed, clock):
    job = script_job(f"echo speed 5 Msteps/s; {printed}", runs=1)
    job = harness.Job(**vars(job) | {"description": role_job("control").description})
    record = measure(LocalShell(tmp_path), job).record
    assert (record.samples["speed"], record.samples.get("clock"), record.costs) == ([5], clock, {})
