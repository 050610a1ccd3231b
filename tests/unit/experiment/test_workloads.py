import pytest
from support.experiments import write_role


@pytest.mark.parametrize(
    ("item", "name", "options"),
    [
        ("disk", "disk", {}),
        ("disk:", "disk", {}),
        ("disk: {files: , name: }", "disk", {}),
        ("disk: {profile: 4k-q32t1}", "disk-4k-q32t1", {"profile": "4k-q32t1"}),
        ("disk: {files: 20_000, profile: off}", "disk-off-20000", {"profile": "off", "files": 20000}),
        ("disk: {files: 0400}", "disk-400", {"files": 400}),
        ("disk: {seconds: 2.0, direct: no}", "disk-2-no-direct", {"seconds": 2.0, "direct": False}),
        ("disk: {engines: [null, sync]}", "disk-null-sync", {"engines": ["null", "sync"]}),
        ("disk: {engines: 'a, b'}", "disk-a-b", {"engines": ["a", "b"]}),
        ("disk: {environment: {B: off, A: 1}}", "disk-A-1-B-off", {"environment": {"A": "1", "B": "off"}}),
        ("disk: {files: 5, name: Small files}", "Small files", {"files": 5}),
    ],
)
def test_names_and_typed_options(lab, item, name, options):
    (use,) = lab.load(f"workloads:\n  - {item}").workloads
    assert (use.name, use.role, use.options) == (name, "disk", options)


@pytest.mark.parametrize("item", ["control", "control: {seconds: 2}", "bootmatrix.lab.workload_control"])
def test_the_control_is_recorded_under_its_reserved_name(lab, item):
    assert [use.name for use in lab.load(f"workloads:\n  - {item}").workloads] == ["control"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("workloads:", "no workloads"),
        ("workloads: []", "no workloads"),
        ("workloads: {spin: {}}", "Start each item with `- `"),
        ("workloads: [dsik]", "unknown workload 'dsik'. Did you mean 'disk'?"),
        ("workloads: [workload_disk]", "Did you mean 'disk'?"),
        ("workloads: [disk: {file: 1}]", "Did you mean 'files'?"),
        ("workloads: [disk: {nmae: a}]", "Did you mean 'name'?"),
        ("workloads: [disk: {files: many}]", "whole number"),
        ("workloads: [disk: {files: 20,000}]", "a comma ends a value"),
        ("workloads: [disk: {files: 0}]", "at least 1, not 0"),
        ("workloads: [disk: {seconds: .inf}]", "must be a number"),
        ("workloads: [disk: {direct: maybe}]", "true or false"),
        ("workloads: [disk: {profile: 4k-q32}]", "Did you mean '4k-q32t1'?"),
        ("workloads: [disk: 4k-q32t1]", "must be a mapping"),
        ("workloads:\n  - disk:\n    files: 1", "indent options further"),
        ("workloads:\n  - spin\n  - disk: {name: spin}", "3: a second workload is recorded as 'spin'"),
        ("workloads: [spin: {name: control}]", "reserved"),
        ("indices: {all: [spin]}", "forms the index 'all' itself"),
        ("indices: {affected: [spin]}", "forms the index 'affected' itself"),
        ("indices: {a: []}", "has no workloads"),
        ("indices: {a: [spin, spin]}", "twice"),
        ("indices: {a: [spinn]}", "Did you mean 'spin'?"),
        ("workloads: [disk: {profile: 4k-q32t1}]\nindices: {a: [disk]}", "disk-4k-q32t1"),
        ("workloads: [dsik]\nindices: {a: [disk]}", "unknown workload"),
    ],
)
def test_a_mistake_gives_one_problem(lab, text, expected):
    assert expected in lab.problem(text)


def test_a_required_option_must_be_given(lab):
    write_role(lab.roles, "workload_net", options="peer: {required: true}\n")
    assert "lack 'peer', which is required" in lab.problem("workloads: [net]")
    assert lab.load("workloads: [net: {peer: b}]").workloads[0].name == "net-b"


def test_a_broken_role_is_reported_with_both_files(lab):
    role = write_role(lab.roles, "workload_bad", options="a: {type: itn}\nb: {type: int, default: x}\n")
    problems = lab.problems("workloads: [bad]")
    assert len(problems) == 2
    assert problems[0].startswith(f"1: {role}/meta/argument_specs.yml:4: ")
    assert problems[1].startswith(f"1: {role}/meta/argument_specs.yml:5: ")
