import pytest

from bootmatrix.axes.config import Config

TWO_AXES = """\
axes:
  smt: {smt: {}, nosmt: {cmdline: nosmt, only: intel, expect: {mds: SMT disabled}}}
  pti: {pti: {}, nopti: {cmdline: nopti, only: old, expect: {meltdown: Vulnerable}}}
"""


def test_every_combination_is_a_config(lab):
    experiment = lab.load(TWO_AXES)
    assert list(experiment.configs) == ["smt+pti", "smt+nopti", "nosmt+pti", "nosmt+nopti"]
    assert experiment.baseline == "smt+pti"
    assert experiment.configs["smt+pti"] == Config()
    assert experiment.configs["nosmt+nopti"] == Config(
        cmdline="nosmt nopti",
        only=["intel", "old"],
        expect={"mds": "SMT disabled", "meltdown": "Vulnerable"},
        not_for=["windows"],
    )


def test_listed_configs_come_first(lab):
    experiment = lab.load(TWO_AXES + "configs: {off: {cmdline: mitigations=off}}")
    assert list(experiment.configs)[:2] == ["off", "smt+pti"]


def test_one_axis_may_set_a_parameter_in_each_of_its_configs(lab):
    experiment = lab.load("axes: {pti: {on: {cmdline: pti=on}, off: {cmdline: pti=off}}}")
    assert [config.cmdline for config in experiment.configs.values()] == ["pti=on", "pti=off"]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("cmdline: mds=off", "cmdline: mds=full", "both set the parameter 'mds'"),
        ("cmdline: a-b=1", "cmdline: a_b=1", "both set the parameter 'a_b'"),
        ("cmdline: nopti", "cmdline: pti=on", "in the combination 'a+b+c': 'nopti' and 'pti=on' contradict"),
        ("expect: {mds: a}", "expect: {mds: b}", "both set the status expected of 'mds'"),
        pytest.param(f"cmdline: {'a' * 600}", f"cmdline: {'b' * 600}", "1201 characters", id="overlong"),
    ],
)
def test_axes_that_collide(lab, first, second, expected):
    problem = lab.problem(f"axes:\n  x: {{a: {{{first}}}}}\n  y: {{b: {{{second}}}}}\n  z: {{c: , d: }}")
    assert expected in problem


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("axes: {x: {}}", "axis 'x' has no configs"),
        ("axes: {x: [a, b]}", "axis 'x' must be a mapping"),
        ("axes: {x: {a: {}}}\nconfigs: {a: {}}", "2: the axes give a config named 'a' too"),
        ("axes: {x: {a+b: , a: }, y: {c: , b+c: }}", "two combinations are named 'a+b+c'"),
        ("axes: {x: {a: {cmdline: mitigation=off}}, y: {b: , c: }}", "mitigations"),
    ],
)
def test_a_mistake_gives_one_problem(lab, text, expected):
    assert expected in lab.problem(text)


def test_too_many_combinations_are_refused_without_forming_them(lab):
    axes = "".join(f"  x{number}: {{a: , b: }}\n" for number in range(64))
    assert "more than 4096 configs" in lab.problem(f"axes:\n{axes}")
