import pytest

from bootmatrix.axes.config import Config
from bootmatrix.experiment.file.loader import find_experiment
from bootmatrix.util import shipped
from bootmatrix.util.errors import InputError


def test_defaults(lab):
    experiment = lab.load("configs: {first: {}, second: {}}")
    assert (experiment.name, experiment.hosts, experiment.baseline) == ("trial", "lab", "first")
    assert (experiment.rounds, experiment.runs, experiment.size, experiment.seed) == (5, 3, None, None)


def test_every_key(lab):
    experiment = lab.load("""
        name: retbleed-skylake
        description: Is it worth it?
        hosts: skylake
        baseline: stuff
        rounds: 7
        runs: 2
        size: quick
        seed: 0
        governor: performance
        turbo: off
        control: no
        configs:
          default: {}
          stuff:
            cmdline: retbleed=stuff
            expect: {retbleed: Stuffing}
            only: intel
        workloads: [spin]
        indices: {cpu: [spin]}
    """)
    unset = {"not_for", "sysctl", "sysfs", "governor", "vm"}
    assert experiment.model_dump(exclude_none=True, exclude={"configs": {"__all__": unset}}) == {
        "name": "retbleed-skylake",
        "description": "Is it worth it?",
        "hosts": "skylake",
        "baseline": "stuff",
        "rounds": 7,
        "runs": 2,
        "size": "quick",
        "seed": 0,
        "governor": "performance",
        "turbo": False,
        "control": False,
        "attribute": False,
        "explain": False,
        "configs": {
            "default": {"cmdline": "", "expect": {}, "only": []},
            "stuff": {"cmdline": "retbleed=stuff", "expect": {"retbleed": "Stuffing"}, "only": ["intel"]},
        },
        "workloads": [{"name": "spin", "role": "spin", "options": {}, "where": "host", "awaited": []}],
        "vm": {"cpu": "host"},
        "variables": {},
        "indices": {"cpu": ["spin"]},
    }


@pytest.mark.parametrize("word", ["off", "no", "true", "1.80", "0400", "0x3C", "1e3", "12:30", "2024-01-02"])
def test_unquoted_words_are_text(lab, word):
    experiment = lab.load(f"""
        name: {word}
        baseline: {word}
        configs:
          default:
          {word}:
            only: {word}
            expect:
              mds: {word}
        workloads:
          - disk:
              label: {word}
    """)
    assert experiment.name == experiment.baseline == word
    assert experiment.configs[word] == Config(only=[word], expect={"mds": word})
    assert experiment.workloads[0].options == {"label": word}


def test_a_config_called_null_can_be_the_baseline(lab):
    assert lab.load("baseline: null\nconfigs: {default: {}, null: {}}").baseline == "null"


@pytest.mark.parametrize("empty", ["", "~", "null"])
def test_an_empty_value_is_no_value(lab, empty):
    keys = ("name", "hosts", "baseline", "rounds", "runs", "size", "seed", "axes", "indices")
    top = "".join(f"{key}: {empty}\n" for key in keys)
    config = "".join(f"    {key}: {empty}\n" for key in ("cmdline", "expect", "only"))
    assert lab.load(f"{top}configs:\n  default:\n{config}") == lab.load("configs: {default: {}}")


def test_a_list_of_patterns_is_their_union(lab):
    experiment = lab.load("hosts: [intel, '!haswell']\nconfigs: {a: {only: [skylake, zen]}}")
    assert experiment.hosts == "intel,!haswell"
    assert experiment.configs["a"].only == ["skylake,zen"]


def test_all_problems_come_at_once_in_the_order_of_lines(lab):
    problems = lab.problems("""
        round: 3
        baseline: defualt
        configs:
          default: {}
          off:
            cmdlin: mitigations=off
            expect: {retbled: Vulnerable}
          default: {}
        workloads: [spinn]
        size: quik
    """)
    assert [problem.split(":")[0] for problem in problems] == ["1", "2", "6", "7", "8", "9", "10"]
    endings = ["'rounds'?", "'default'?", "'cmdline'?", "'retbleed'?", "Keep one.", "'spin'?", "'quick'?"]
    assert [problem[-len(end) :] for problem, end in zip(problems, endings, strict=True)] == endings


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("rounds: 0", "from 1 to 1000, not 0"),
        ("runs: 1001", "from 1 to 1000, not 1001"),
        ("seed: -1", "must be from 0"),
        ("rounds: 2.5", "whole number"),
        ("rounds: yes", "whole number"),
        ("rounds: [1]", "one value, not a list"),
        ("name: a/b", "slash"),
        ("name: ..", "dot"),
        (r'name: "a\nb"', "invisible"),
        (f"name: {'é' * 101}", "200 bytes"),
        ("hosts: {a: b}", "not a mapping"),
        ("configs:", "no configs"),
        ("configs: {}", "no configs"),
        ("configs: [a, b]", "must be a mapping"),
        ("configs: {off: mitigations=off}", "write `cmdline:` before it"),
        ("configs:\n  off:\n  cmdline: mitigations=off", "Indent it"),
        ("configs: {a\u200d: {}}", r"'a\u200d' of a config holds an invisible"),
        ("configs: {'': {}}", "is empty"),
        (r'configs: {"a\e[2J": {}}', r"'a\x1b[2J' of a config holds an invisible"),
        ("configs: {a: {cmdline:nosmt}}", "space after the colon"),
        ("configs: {a: {cmdline: mds=full,nosmt}}", "a comma ends a value"),
        ("configs: {a: {expect: {mds: Vulnerable,SMT}}}", "a comma ends a value"),
        ("configs: {a: {expect: Stuffing}}", "must be a mapping"),
    ],
)
def test_a_mistake_gives_one_problem(lab, text, expected):
    assert expected in lab.problem(text)


@pytest.mark.parametrize("name", ["größe (2)", "a b", "{{ x }}", "<b>$(x)", "=1+1", "試験", "👨\u200d🔬"])
def test_names_are_any_printable_text(lab, name):
    experiment = lab.load(
        f"name: '{name}'\nconfigs: {{'{name}': {{}}}}\nworkloads: [spin: {{name: '{name}'}}]"
    )
    assert experiment.name == experiment.baseline == experiment.workloads[0].name == name


def test_a_hidden_file_needs_a_name(lab):
    lab.file = lab.folder / ".trial.yml"
    assert "set `name:`" in lab.problem("rounds: 2")


@pytest.mark.parametrize("text", ["", "# nothing\n", "- hosts: all\n", "just words\n"])
def test_other_files_are_no_experiment(lab, text):
    lab.file.write_text(text)
    assert "not an experiment" in lab.problem()


class TestFinding:
    @pytest.fixture(autouse=True)
    def _files(self, tmp_path, monkeypatch):
        monkeypatch.setattr(shipped, "EXPERIMENTS", tmp_path / "shipped")
        for name in (
            "shipped/demo.yml",
            "shipped/both.yml",
            "experiments/both.yaml",
            "here.yml",
            "demo/x.yml",
        ):
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).touch()

    @pytest.mark.parametrize(
        ("given", "found"),
        [
            ("here.yml", "here.yml"),
            ("demo/x.yml", "demo/x.yml"),
            ("demo", "shipped/demo.yml"),
            ("demo.yml", "shipped/demo.yml"),
            ("both", "experiments/both.yaml"),
            ("~/here.yml", "here.yml"),
        ],
    )
    def test_found(self, tmp_path, monkeypatch, given, found):
        monkeypatch.setenv("HOME", str(tmp_path))
        assert find_experiment(given, tmp_path) == tmp_path / found

    @pytest.mark.parametrize(
        ("given", "expected"),
        [
            ("dmeo", "Did you mean 'demo'?"),
            ("here", "Did you mean 'here.yml'?"),
            ("demo/y.yml", "Did you mean 'demo/x.yml'?"),
            ("absent/demo", "Check the path."),
            ("experiments", "is a folder"),
            ("", "is a folder"),
            ("~nobody-of-this-name/x", "Check the path."),
            pytest.param("x" * 5000, "no experiment", id="overlong"),
        ],
    )
    def test_not_found(self, tmp_path, given, expected):
        with pytest.raises(InputError) as caught:
            find_experiment(given, tmp_path)
        assert expected in str(caught.value)
