"""`where` and `vm` in an experiment file."""

import pytest

from bootmatrix.workloads.vm import VmShape

IN_VM = "workloads: [spin: {where: vm}]\n"


@pytest.mark.parametrize(
    ("item", "name", "where"),
    [
        ("fio: {profile: 4k-q32t1, where: vm}", "fio-4k-q32t1-vm", "vm"),
        ("sockperf: {where: peer}", "sockperf-peer", "peer"),
        ("spin: {where: host}", "spin", "host"),
        ("spin: {where: }", "spin", "host"),
        ("spin: {where: vm, name: inside}", "inside", "vm"),
        ("control: {where: vm}", "control-vm", "vm"),
    ],
)
def test_the_place_is_part_of_the_name_and_no_option(lab, item, name, where):
    (use,) = lab.load(f"workloads:\n  - {item}").workloads
    assert (use.name, use.where, "where" in use.options) == (name, where, False)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("workloads: [spin: {where: guest}]", "host, vm"),
        ("workloads: [spin: {where: peer}]", "spin has no client that a peer could run"),
        ("workloads: [vmexit: {where: vm}]", "vmexit starts its own VM"),
        ("workloads: [diskspd: {where: vm}]", "runs only on Windows"),
        ("configs: {a: {vm: {cmdline: nopti}}}", "no workload runs in one"),
        (IN_VM + "configs: {a: {vm: {cmdlien: nopti}}}", "Did you mean 'cmdline'?"),
        (IN_VM + "configs: {a: {vm: {cmdline: pti=of}}}", "pti"),
        (IN_VM + "vm: {cmdline: nopti}", "belongs to a config"),
        (IN_VM + "vm: {cpus: 0}", "Give at least 1"),
        (IN_VM + "vm: {memory: 2048}", "with its unit"),
        (IN_VM + "vm: {cpu: 'host -S'}", "is no CPU model"),
    ],
)
def test_mistakes_name_their_remedy(lab, text, expected):
    assert expected in lab.problem(text)


@pytest.mark.parametrize(("typed", "mib"), [("2G", 2048), ("2 GiB", 2048), ("512mb", 512), ("1,5G", 1536)])
def test_memory_is_read_as_people_type_it(lab, typed, mib):
    shape = lab.load(f"{IN_VM}vm:\n  cpus: 2\n  memory: {typed}").vm
    assert shape == VmShape(cpus=2, memory_mib=mib, cpu="host")


def test_axes_make_a_matrix_of_host_and_vm(lab):
    configs = lab.load(
        IN_VM + "axes:\n  host: {on: {}, off: {cmdline: mitigations=off}}\n"
        "  vm: {safe: {}, bare: {vm: {cmdline: mitigations=off}}}"
    ).configs
    assert sorted((each.cmdline, each.vm.cmdline) for each in configs.values()) == [
        (host, vm) for host in ("", "mitigations=off") for vm in ("", "mitigations=off")
    ]
