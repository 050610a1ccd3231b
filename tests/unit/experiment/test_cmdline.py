import json

import pytest


def config(cmdline):
    return f"configs:\n  a:\n    cmdline: {cmdline}"


@pytest.mark.parametrize(
    ("cmdline", "arguments"),
    [
        ("mitigations=auto,nosmt  quiet", ["mitigations=auto,nosmt", "quiet"]),
        ("a=$HOME b=1;2 c={{ d }} e=`f`", ["a=$HOME", "b=1;2", "c={{", "d", "}}", "e=`f`"]),
        ('x="b  c" y', ["x=b  c", "y"]),
        ("|\n      nosmt\n\n      nopti\tquiet", ["nosmt", "nopti", "quiet"]),
        (">\n      nosmt\n      nopti", ["nosmt", "nopti"]),
        ("[nosmt, 'mds=full,nosmt', null]", ["nosmt", "mds=full,nosmt"]),
        ("\n      - mds=full,nosmt\n      -\n      - nopti", ["mds=full,nosmt", "nopti"]),
        ("", []),
        ("''", []),
        pytest.param("x" * 1024, ["x" * 1024], id="longest"),
    ],
)
def test_arguments_arrive_as_written(lab, cmdline, arguments):
    assert lab.load(config(cmdline)).configs["a"].arguments == arguments


@pytest.mark.parametrize(
    ("cmdline", "expected"),
    [
        ("retbleeed=stuff", "retbleed"),
        ("mitigation=off", "mitigations"),
        ("mds=nosmt", "full,nosmt"),
        ("mds=off quiet mds=full", "contradict"),
        ("a\x1bb", "U+001B a control character"),
        ("a\x7f", "U+007F"),
        ("nosmt\u00a0nopti", "U+00A0 no-break space"),
        ("x=é", "U+00E9"),
        ("a\\b", "backslash"),
        ("x='b", "single quote"),
        ('x="b c', "does not close"),
        ("a -- nosmt", "init"),
        ('a "--" nosmt', "init"),
        ("quiet = 1", "spaces around the equals sign"),
        ("None", "leave 'cmdline' empty"),
        ("bootmatrix.token=1", "reserved"),
        ("BOOT_IMAGE=/vmlinuz", "boot loader"),
        ('"initrd=/x"', "boot loader"),
        pytest.param("x" * 1025, "1025 characters", id="overlong"),
    ],
)
def test_what_the_kernel_would_not_get_or_understand_is_refused(lab, cmdline, expected):
    problem = lab.problem(config(json.dumps(cmdline)))
    assert problem.startswith("3: ")
    assert expected in problem
    assert problem.isprintable()


def test_a_comma_in_a_bracketed_list_does_not_split_an_argument_silently(lab):
    assert "splits 'mds=full,nosmt' in two" in lab.problem(config("[mds=full,nosmt]"))


@pytest.mark.parametrize("style", ["|", ">-", ""])
def test_a_mistake_in_a_long_value_is_placed_on_its_own_line(lab, style):
    assert lab.problem(config(f"{style}\n      quiet\n      nosmt\n      mitigation=off")).startswith("6: ")
