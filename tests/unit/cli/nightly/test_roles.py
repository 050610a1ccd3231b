import pytest
from ruamel.yaml import YAML

from bootmatrix.experiment.file.loader import load_experiment
from bootmatrix.util import shipped
from bootmatrix.workloads.catalog import default_catalog


def read(role, file):
    return YAML(typ="safe").load(shipped.ROLES / role / file)


@pytest.mark.parametrize("role", ["nightly", "influxdb", "grafana"])
def test_defaults_specs_and_manual_agree(role):
    options = read(role, "meta/argument_specs.yml")["argument_specs"]["main"]["options"]
    defaults = read(role, "defaults/main.yml")
    assert set(defaults) == {name for name, option in options.items() if not option.get("required")}
    constant = {name: value for name, value in defaults.items() if "{{" not in str(value)}
    assert constant == {name: option["default"] for name, option in options.items() if "default" in option}
    manual = (shipped.COLLECTION / "docs/reference/variables.md").read_text()
    assert [name for name in options if f"`{name}`" not in manual] == []


def test_the_shipped_experiment_runs_four_workloads_on_every_host():
    file = shipped.EXPERIMENTS / "nightly.yml"
    experiment = load_experiment(file, default_catalog(file))
    assert experiment.name == file.stem
    assert [use.name for use in experiment.workloads] == ["syscall", "postmark", "sockperf", "stress_ng"]
