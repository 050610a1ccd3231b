import pytest

from bootmatrix.experiment.file.loader import load_experiment
from bootmatrix.workloads.catalog import Catalog

GAME = "variables: {game: The game}\nworkloads: [presentmon: {program: $game}]\n"


def load(lab, text, **supplied):
    return load_experiment(lab.write(text), Catalog([lab.roles]), supplied)


@pytest.mark.parametrize(
    "text", ["C:\\Games & more\\a.exe", "$other", "{{ 6 * 7 }}", "null", "1.80", "a: [b"]
)
def test_a_value_stays_text_and_names_no_workload(lab, text):
    experiment = load(lab, GAME, game=text)
    [use] = experiment.workloads
    assert (use.name, use.options, use.awaited) == ("presentmon", {"program": text}, [])
    assert not experiment.variables["game"].is_missing


def test_a_required_option_can_wait_for_its_value(lab):
    experiment = load(lab, GAME)
    assert (experiment.workloads[0].awaited, experiment.variables["game"].is_missing) == (["program"], True)


def test_a_default_holds_until_a_value_is_given(lab):
    text = "variables: {bios: {default: 1.80}}\nconfigs: {new: {bios: {version: $bios}}}"
    assert load(lab, text).configs["new"].bios.version == "1.80"
    assert load(lab, text, bios="2.0").configs["new"].bios.version == "2.0"


def test_a_supplied_path_starts_where_the_command_runs(lab, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(elsewhere := tmp_path_factory.mktemp("elsewhere"))
    (elsewhere / "u.msu").write_text("update")
    text = """
        variables: {kb: {default: KB4056892}, file: }
        configs: {a: {windows: {updates: {present: {$kb: $file}}}}}
    """
    [update] = load(lab, text, file="u.msu", kb="KB4056890").configs["a"].windows.updates
    assert (update.kb, update.file.path) == ("KB4056890", elsewhere / "u.msu")
    assert load(lab, text).configs["a"].windows.updates[0].file is None


def test_a_key_that_needs_its_variable_can_be_checked_without_it(lab):
    text = """
        variables: {version: , night: }
        budget: $night
        max_rounds: 9
        configs: {old: {microcode: {package: intel-microcode, version: $version}}}
    """
    assert load(lab, text).configs["old"].microcode is None
    supplied = load(lab, text, version="3.20250812.1", night="8h")
    assert (supplied.configs["old"].microcode.version, supplied.limits.max_rounds) == ("3.20250812.1", 9)


def test_dollars_in_commands_and_quotes_are_left_alone(lab):
    runs = "[command: {name: a, run: echo $game}, command: {name: b, run: '$game'}, command: {run: $game}]"
    found = load(lab, f"variables: {{game: }}\nworkloads: {runs}", game="x").workloads
    assert [use.options["run"] for use in found] == ["echo $game", "$game", "x"]
    assert load(lab, "workloads: [command: {run: $shell}]").workloads[0].options["run"] == "$shell"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (GAME + "hosts: $gaem", "3: unknown variable 'gaem'. Did you mean 'game'?"),
        ("variables: {idle: Nothing}", "1: the variable 'idle' is not used."),
        ("variables: {a: {defualt: 1}}\nrounds: $a", "Did you mean 'default'?"),
        ("variables: {a: }\nconfigs: {$a: {}}", "2: $a is a key, so it needs one text as its default."),
        ("variables: {a: {default: x}}\nconfigs: {$a: {}, x: {}}", "2: $a makes 'x' a key twice."),
        ("variables: {a: {default: many}}\nrounds: $a", "'rounds' must be a whole number"),
    ],
)
def test_mistakes(lab, text, problem):
    assert problem in lab.problem(text)
