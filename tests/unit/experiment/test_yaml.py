import contextlib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bootmatrix.util.errors import InputError

SAMPLE = """\
name: größe
configs:
  default: {}
  off:
    cmdline: mitigations=off  # everything
axes:
  smt: {smt: {}, nosmt: {cmdline: [nosmt], expect: {mds: SMT}}}
workloads:
  - disk: {files: 5}
indices: {storage: [disk-5]}
"""


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_however_the_file_was_saved(lab, encoding, line_end):
    expected = lab.load(SAMPLE)
    lab.file.write_bytes(f"---\n{SAMPLE}...".replace("\n", line_end).encode(encoding))
    assert lab.load() == expected


def test_text_pasted_from_a_web_page(lab):
    pasted = SAMPLE.replace(": ", ":\u00a0").replace("\n  ", "\n\u00a0 ").replace("- ", "-\u00a0")
    assert lab.load(pasted) == lab.load(SAMPLE)


def test_an_accent_is_the_same_however_it_is_stored(lab):
    assert lab.load("baseline: e\u0301\nconfigs: {a: , \u00e9: }").baseline == "\u00e9"


def test_anchors_and_merges(lab):
    configs = lab.load("""
        configs:
          a: &shared {only: intel, cmdline: nosmt}
          b: {cmdline: nopti, <<: *shared}
          c: *shared
    """).configs
    assert (configs["b"].only, configs["b"].cmdline) == (["intel"], "nopti")
    assert configs["c"] == configs["a"]


@pytest.mark.parametrize(
    ("text", "line", "expected"),
    [
        ("rounds: 1\nrounds: 2", 2, "repeated (first on line 1)"),
        ("configs:\n  off: {}\n  'off': {}", 3, "repeated"),
        ("configs:\n\ta: {}", 2, "Indent with spaces"),
        ("configs:\n  a:\n    expect:\n      mds: Mitigation: Clear", 4, "holds ': ' in quotes"),
        ("```yaml\nname: a", 1, "Markdown"),
        ("hosts: !amd", 1, "as a tag"),
        ("hosts: &amd", 1, "as an anchor"),
        ("hosts: *lake", 1, "put it in quotes"),
        ("name: {{ x }}", 1, "in quotes"),
        ("name: a\n---\nname: b", 3, "second YAML document"),
        ("name: a\nhosts: \x07", 2, "U+0007"),
        ("hosts: &a [*a]", 1, "names no anchor"),
        pytest.param("hosts: " + "[" * 200 + "]" * 200, 1, "nested more than", id="deep"),
    ],
)
def test_yaml_mistakes_have_a_line_and_a_remedy(lab, text, line, expected):
    problem = lab.problem(text)
    assert problem.startswith(f"{line}: ")
    assert expected in problem


def test_aliases_cannot_expand_without_bound(lab):
    levels = "".join(f"k{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(12))
    assert "aliases expand" in lab.problem(f"k0: &a0 x\n{levels}")


def test_a_flood_of_problems_is_cut_short(lab):
    assert len(lab.problems("".join(f"key{number}: 1\n" for number in range(150)))) == 100


@settings(deadline=None, derandomize=True, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    position=st.integers(0, len(SAMPLE)),
    deleted=st.integers(0, 12),
    typed=st.text(" \n\t:-,[]{}#&*!|>'\"%?~\\<a0é", max_size=4),
)
def test_a_slip_of_the_hand_never_gives_a_traceback(lab, position, deleted, typed):
    lab.file.write_text(SAMPLE[:position] + typed + SAMPLE[position + deleted :], encoding="utf-8")
    with contextlib.suppress(InputError):
        experiment = lab.load()
        assert experiment.baseline in experiment.configs
        assert experiment.workloads
