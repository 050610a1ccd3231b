from itertools import chain

import pytest
from support.frames import HEADER, as_printed, rows
from support.jobs import read, role_job
from support.samples import SAMPLES, needs_samples

from bootmatrix.targets.interface import WorkloadError
from bootmatrix.workloads.readers.presentmon import read_frames

# The program, its frames, those not shown, and its metrics. They were worked out from the files with awk.
CAPTURES = {
    "current-default.csv": (
        "PresentBench.exe",
        117,
        38,
        [88.2422, 82.3856, 11.0996, 12.072, 12.134, 12.1421],
    ),
    "v1-metrics.csv": ("PresentBench.exe", 116, 37, [88.2189, 82.3856, 11.0996, 12.072, 12.134, 12.1421]),
    "v2-metrics.csv": ("presentbench.exe", 117, 38, [88.2406, 82.445, 11.1369, 12.0039, 12.0938, 12.1648]),
    "v1-2021.csv": ("Presenter.exe", 136, 7, [62.9175, 19.3905, 15.6493, 16.9257, 31.2675, 71.8756]),
}


def figures(output):
    return [value for (value,) in read(role_job("presentmon", program=r"C:\game.exe"), output).values()]


def printed(lines, **about):
    return as_printed(HEADER + "".join(lines), **about)


@needs_samples
@pytest.mark.parametrize("name", CAPTURES)
def test_real_captures(name):
    program, count, dropped, expected = CAPTURES[name]
    capture = (SAMPLES / "windows/presentmon" / name).read_text()
    frames = read_frames(capture, program)
    assert (len(frames), sum(not frame.shown for frame in frames)) == (count, dropped)
    assert figures(as_printed(capture, program=program)) == pytest.approx(expected, abs=1e-4)


def test_rates_come_from_time_and_not_from_each_frames_rate():
    lines = rows([0, "NA", *[10] * 198, 20, 60]) + rows([1] * 500, "dwm.exe")
    assert figures(printed(lines, seconds=2)) == pytest.approx([200 / 2.06, 25, 10, 10, 10, 60])


def test_a_small_second_window_is_left_out():
    main = rows([10] * 100)
    assert figures(printed([*main[:50], *rows([500, 500], chain="0x2"), *main[50:]]))[0] == 100


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (printed(rows([10] * 100), seconds=2), "drew for 1.0 of the capture's 2 s"),
        (printed(rows([10] * 100, displayed="NA")), "no frame reached the screen"),
        (printed(rows([10] * 100, "other.exe")), "no frame of game.exe"),
        (printed(chain(*zip(rows([10] * 99), rows([10] * 99, chain="0x2"), strict=True))), "two windows"),
        (printed(rows(["10,5"])), "line 2 of the capture has 7 of 6 columns"),
        (printed(rows([-1])), "has the frame time"),
        (printed(rows(["nan"])), "is not a number"),
        (as_printed("Application,Time\n"), "lacks PresentMon's columns"),
        (printed(rows([10] * 100))[:-20], "no whole capture"),
        ("capture: 1 s of game.exe\nAAAA\nend of capture\n", "damaged"),
        ("warning: 9 ETW events were lost.\n" + printed(rows([10] * 100)), "Frames are missing"),
    ],
    ids=lambda value: value[:20],
)
def test_a_doubtful_capture_gives_no_number(output, cause):
    with pytest.raises(WorkloadError, match=cause):
        figures(output)
