"""Real exports, against the figures that stand in them."""

import pytest
from support.samples import SAMPLES, needs_samples

from bootmatrix.results.sources import load_sources

pytestmark = needs_samples

VERSION_5 = ("seq-q32t1", "4k-q32t1", "seq1m-q1t1", "4k-q1t1")
VERSION_6 = ("seq-q32t1", "4k-q8t8", "4k-q32t1", "4k-q1t1")
VERSION_7 = ("seq1m-q8t1", "seq1m-q1t1", "4k-q32t16", "4k-q1t1")
VERSION_8 = ("seq1m-q8t1", "seq1m-q1t1", "4k-q32t1", "4k-q1t1")
# For each test in turn: MB/s, IOPS and microseconds, as far as they are given.
CRYSTAL = {
    "5.2.0.txt": (
        VERSION_5,
        "140.647; 33.730 8234.9; 156.034; 10.380 2534.2",
        "89.082; 15.586 3805.2; 96.884; 15.317 3739.5",
    ),
    "6.0.0-sdcard.txt": (
        VERSION_6,
        "91.559; 7.892 1926.8; 7.275 1776.1; 5.297 1293.2",
        "85.101; 3.173 774.7; 3.017 736.6; 2.260 551.8",
    ),
    "6.0.2-sata-ssd.txt": (
        VERSION_6,
        "471.231; 393.900 96167.0; 384.970 93986.8; 33.779 8246.8",
        "324.382; 321.975 78607.2; 326.315 79666.7; 134.580 32856.4",
    ),
    "7.0.0-hdd-utf16.txt": (
        VERSION_7,
        "108.212 103.2 76786.24; 106.532 101.6 9822.73; 0.867 211.7 633277.09; 0.401 97.9 10184.86",
        "95.420 91.0 87077.42; 97.938 93.4 10687.89; 0.745 181.9 697347.89; 0.693 169.2 5741.27",
    ),
    "7.0.0-x86-ramdisk.txt": (
        VERSION_7,
        "5585.875 5327.1 1390.62; 2464.481 2350.3 423.48; 170.579 41645.3 11882.46; 19.527 4767.3 207.96",
        "6226.033 5937.6 1341.79; 2374.059 2264.1 439.53; 346.712 84646.5 6032.92; 16.434 4012.2 144.81",
    ),
    "8.0.4-shizuku-hdd.txt": (
        VERSION_8,
        "194.805 185.8 42830.02; 194.911 185.9 5373.06; 0.640 156.2 199524.93; 0.561 137.0 7284.09",
        "188.484 179.8 44115.04; 184.839 176.3 5663.37; 2.831 691.2 45796.02; 2.452 598.6 1664.09",
    ),
}
LATENCIES = ("latency", "latency_p50", "latency_p95", "latency_p99", "latency_p99_9", "latency_max")
# The preset, IOPS of 4096 bytes each, latencies in milliseconds, and CPU use in all and in the kernel.
DISKSPD = {
    "2.0-4k-rand-70r30w.txt": ("4k-q1t1-70r30w", 1189.03, "0.840 0.297 2.752 4.713 7.432 35.257", 0.82, 0.72),
    "2.0.21a-4k-rand-70r30w.xml": (
        "4k-q1t1-70r30w",
        52915 / 120.01,
        "2.266 2.128 2.913 19.270 23.046 33.846",
        0.99,
        0.76,
    ),
    "2.2-4k-rand-write-q16t4.txt": (
        "4k-q16t4-write",
        508.09,
        "125.800 140.008 158.480 161.752 163.759 164.312",
        1.13,
        0.82,
    ),
}


def values(tool, name):
    dataset = load_sources([SAMPLES / "windows" / tool / name])
    assert dataset.warnings == []
    return {row[:2]: row[2] for row in dataset.samples.select("workload", "metric", "value").rows()}


def test_no_capture_is_left_out():
    for tool, listed in {"crystaldiskmark": CRYSTAL, "diskspd": DISKSPD}.items():
        assert {file.name for file in (SAMPLES / "windows" / tool).iterdir()} == set(listed)


@pytest.mark.parametrize("name", CRYSTAL)
def test_crystaldiskmark(name):
    presets, reads, writes = CRYSTAL[name]
    assert values("crystaldiskmark", name) == {
        (f"diskspd-{preset}-{direction}", metric): float(figure)
        for direction, tests in {"read": reads, "write": writes}.items()
        for preset, figures in zip(presets, tests.split(";"), strict=True)
        for metric, figure in zip(("throughput", "iops", "latency"), figures.split(), strict=False)
    }


@pytest.mark.parametrize("name", DISKSPD)
def test_diskspd(name):
    preset, iops, milliseconds, cpu, kernel = DISKSPD[name]
    expected = {"throughput": iops * 4096 / 1e6, "iops": iops, "cpu": cpu, "cpu_kernel": kernel}
    expected |= {metric: float(ms) * 1000 for metric, ms in zip(LATENCIES, milliseconds.split(), strict=True)}
    assert values("diskspd", name) == pytest.approx(
        {(f"diskspd-{preset}", metric): value for metric, value in expected.items()}
    )
