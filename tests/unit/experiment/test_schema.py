"""The JSON Schema sees a file as an editor does, through YAML 1.2's types, and must agree with the loader."""

import json

import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML

from bootmatrix.axes.config import PRESETS as NAMES
from bootmatrix.experiment import model
from bootmatrix.experiment.file import configs, loader
from bootmatrix.mitigations.decode import KNOWN_VULNERABILITIES
from bootmatrix.util import shipped

SCHEMA = json.loads((shipped.EXPERIMENTS / "experiment.schema.json").read_text())


def schema_accepts(file):
    return Draft7Validator(SCHEMA).is_valid(YAML(typ="safe").load(file))


def test_it_is_a_schema():
    Draft7Validator.check_schema(SCHEMA)


def test_it_has_the_loaders_keys_and_defaults():
    top, config = SCHEMA["properties"], SCHEMA["definitions"]["config"]["properties"]
    assert set(top) == set(loader.KEYS)
    assert set(config) == set(configs.KEYS)
    assert set(config["preset"]["enum"]) == {*NAMES, False, None}
    assert set(config["expect"]["properties"]) == set(KNOWN_VULNERABILITIES)
    assert (top["rounds"]["default"], top["runs"]["default"]) == (model.DEFAULT_ROUNDS, model.DEFAULT_RUNS)


@pytest.mark.parametrize(
    "text",
    [
        "name: 1.80\nhosts: [a, b]\nbaseline: default\nsize: quick\nseed: 0\nrounds: '2'\nruns: 1",
        "name:\nhosts:\nbaseline:\nsize:\nseed:\nrounds:\nruns:\naxes:\nindices:\nconfigs: {a: }",
        f"rounds: {model.MOST_ROUNDS}\nruns: {model.MOST_RUNS}\nseed: {model.LARGEST_SEED}",
        "configs: {off: , true: {}, 1.80: {cmdline: , only: , expect: }}",
        "configs: {a: {cmdline: [nosmt, nopti], only: [x, y], expect: {mds: Vulnerable}}}",
        "axes: {smt: {smt: , nosmt: {cmdline: nosmt}}}",
        "attribute: true\nconfigs:",
        "attribute: no\nconfigs: {a: {preset: off}, b: {preset: single-user}, c: {preset: }}",
        "workloads: spin\nindices: {a: spin}",
        "workloads: [spin: , disk: {files: 1, name: 7}]\nindices: {a: [spin, 7]}",
    ],
)
def test_both_accept(lab, text):
    assert lab.load(text).configs
    assert schema_accepts(lab.file)


@pytest.mark.parametrize(
    "text",
    [
        "round: 1",
        "name: a/b",
        "name: .a",
        "hosts: {a: b}",
        "size: small",
        "rounds: 0",
        "rounds: many",
        "runs: 0",
        "runs: 1.5",
        "seed: -1",
        f"rounds: {model.MOST_ROUNDS + 1}",
        f"runs: {model.MOST_RUNS + 1}",
        f"seed: {model.LARGEST_SEED + 1}",
        "configs:",
        "configs: {}",
        "attribute: false\nconfigs:",
        "attribute: some",
        "configs: {a: {preset: desktop}}",
        "configs: [a]",
        "configs: {a: nosmt}",
        "configs: {a: {cmdline: {a: b}}}",
        "configs: {a: {expect: {retbled: x}}}",
        "axes: {a: {}}",
        "axes: {a: {b: {cmdlin: x}}}",
        "workloads:",
        "workloads: []",
        "workloads: {spin: }",
        "workloads: [{disk: , files: 1}]",
        "workloads: [disk: 1]",
        f"workloads: [spin: {{name: {model.RESERVED_WORKLOAD}}}]",
        *(f"indices: {{{name}: [spin]}}" for name in model.RESERVED_INDICES),
        "indices: {a: []}",
        "indices: {a: [spin, spin]}",
    ],
)
def test_both_refuse(lab, text):
    assert lab.problems(text)
    assert not schema_accepts(lab.file)


@pytest.mark.parametrize("file", sorted(shipped.EXPERIMENTS.glob("*.yml")), ids=lambda file: file.name)
def test_it_accepts_the_shipped_experiments(file):
    assert schema_accepts(file)
