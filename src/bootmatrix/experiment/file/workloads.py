"""The `workloads` of an experiment file, the `vm` that some run in, and the `indices` that group them."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, cast, get_args

from bootmatrix.experiment.file.configs import check_name
from bootmatrix.experiment.model import RESERVED_INDICES, RESERVED_WORKLOAD, Where, WorkloadUse
from bootmatrix.host.settings import Size
from bootmatrix.util.errors import InputError
from bootmatrix.util.problems import Problems
from bootmatrix.util.quoting import quoted
from bootmatrix.util.spelling import suggest
from bootmatrix.util.yamltext import values
from bootmatrix.util.yamltext.nodes import NOTHING, Entry, Mapping, Node, Sequence, Text, descend, is_empty
from bootmatrix.workloads import command
from bootmatrix.workloads.catalog import Catalog
from bootmatrix.workloads.options import NAME_KEY, read_values
from bootmatrix.workloads.role import WorkloadRole
from bootmatrix.workloads.vm import VmShape

_WHERE = "where"
_LEAST_MIB = 256


@dataclass
class Workloads:
    uses: list[WorkloadUse] = field(default_factory=list)
    all_named: bool = True
    """It is False once a mistake has hidden the name that a workload was meant to have."""


def read_workloads(node: Node, catalog: Catalog, size: Size | None, problems: Problems) -> Workloads:
    items = values.as_items(node, "'workloads'", problems)
    if not items and not isinstance(node, Mapping):
        problems.add(node.line, "there are no workloads. Add a list such as `workloads: [syscall]`.")
    workloads = Workloads(all_named=bool(items))
    lines: dict[str, int] = {}
    for item in items:
        before = problems.count
        use = _read_use(item, catalog, size, problems)
        if use is None or problems.count > before:
            workloads.all_named = False
        elif use.name in lines:
            problems.add(
                item.line,
                f"a second workload is recorded as {quoted(use.name)} (first on line {lines[use.name]}). "
                "Remove one, or give it another `name:` among its options.",
            )
        else:
            lines[use.name] = item.line
            workloads.uses.append(use)
    return workloads


def _read_use(item: Node, catalog: Catalog, size: Size | None, problems: Problems) -> WorkloadUse | None:
    entry = _as_role_and_options(item, problems)
    if entry is None or (role := _find_role(entry.key, catalog, problems)) is None:
        return None
    what = f"the options of {quoted(entry.key.text)}"
    before = problems.count
    options = read_values(entry.value, role.options, what, problems, other_keys=[NAME_KEY, _WHERE])
    where = _read_where(descend(entry.value, _WHERE), role, problems)
    awaited = [key for key in role.options if key not in options and descend(entry.value, key).variable]
    if problems.count == before:
        # Without `size`, the inventory may ask for either.
        for each in [size] if size else get_args(Size):
            for missing in role.missing_options(each, {*options, *awaited}):
                problems.add(item.line, f"{what} lack {quoted(missing)}, which is required. Add it.")
        if role.description.is_command:
            command.check_options(replace(entry.value, line=item.line), options, awaited, problems)
    name_node = descend(entry.value, NAME_KEY)
    # Under any other name, the control would count towards the geometric mean.
    is_control = role.reference == f"bootmatrix.lab.workload_{RESERVED_WORKLOAD}" and where == "host"
    # A name must not depend on what a lab supplies.
    fixed = {key: value for key, value in options.items() if not descend(entry.value, key).variable}
    if role.description.is_command:
        fixed = {key: value for key, value in fixed.items() if key not in command.NOT_FILES}
    usual_name = role.name if is_control else "-".join([role.name, *_name_parts(fixed), *{where} - {"host"}])
    name = values.as_text(name_node, "'name'", problems) or usual_name
    line = item.line if is_empty(name_node) else name_node.line
    check_name(name, "a workload", line, problems)
    if name == RESERVED_WORKLOAD and not is_control:
        problems.add(
            line, f"the name {quoted(name)} is reserved for the control measurement. Set another `name:`."
        )
    return WorkloadUse(name=name, role=entry.key.text, options=options, where=where, awaited=awaited)


def _read_where(node: Node, role: WorkloadRole, problems: Problems) -> Where:
    """A role that has an option of that name keeps it."""
    if _WHERE in role.options:
        return "host"
    where = cast(Where, values.as_choice(node, quoted(_WHERE), get_args(Where), problems) or "host")
    if where != "host" and "linux" not in role.description.systems:
        problems.add(node.line, f"{role.name} runs only on Windows, and `where` is for Linux. Remove it.")
    elif where == "vm" and role.description.runs_vms:
        problems.add(node.line, f"{role.name} starts its own VM. Remove `where`.")
    elif where == "peer" and not role.description.client:
        remedy = "Use sockperf, server or iperf3, or name a `client` in the role's meta/workload.yml."
        problems.add(node.line, f"{role.name} has no client that a peer could run. {remedy}")
    return where


def read_vm(node: Node, problems: Problems) -> VmShape:
    given = values.as_entries(node, "'vm'", problems)
    if "cmdline" in given:
        problems.add(given["cmdline"].key.line, "the VM's `cmdline` belongs to a config. Put `vm:` in one.")
    else:
        values.as_fields(node, "'vm'", ("cpus", "memory", "cpu"), problems)
    cpus, memory, cpu = (descend(node, key) for key in ("cpus", "memory", "cpu"))
    count = values.as_integer(cpus, "the VM's 'cpus'", problems)
    if count is not None and count < 1:
        problems.add(cpus.line, f"the VM cannot have {count} CPUs. Give at least 1.")
    model = (values.as_text(cpu, "the VM's 'cpu'", problems) or "host").strip()
    if not re.fullmatch(r"\w[\w.,=+-]*", model, re.ASCII):
        problems.add(
            cpu.line, f"{quoted(model)} is no CPU model. Give host, or one of `qemu-system-x86_64 -cpu help`."
        )
    return VmShape(cpus=count, memory_mib=_read_memory(memory, problems), cpu=model)


def _read_memory(node: Node, problems: Problems) -> int | None:
    if (text := values.as_text(node, "the VM's 'memory'", problems)) is None:
        return None
    found = re.fullmatch(r"([0-9]{1,7}(?:[.,][0-9]{1,2})?) ?([MGT])(?:i?B)?", text.strip(), re.IGNORECASE)
    mib = round(float(found[1].replace(",", ".")) * 1024 ** "MGT".index(found[2].upper())) if found else 0
    if mib < _LEAST_MIB:
        remedy = f"Give {_LEAST_MIB}M or more with its unit, such as 2G."
        problems.add(node.line, f"the VM's 'memory' cannot be {quoted(text)}. {remedy}")
    return mib


def _as_role_and_options(item: Node, problems: Problems) -> Entry | None:
    if isinstance(item, Text):
        return Entry(item, NOTHING)
    if isinstance(item, Mapping) and len(item.entries) == 1:
        return next(iter(item.entries.values()))
    problems.add(
        item.line,
        "a workload is `- NAME` or `- NAME: {OPTION: VALUE}`. "
        "Start each with `- `, and indent options further than the name.",
    )
    return None


def _find_role(name: Text, catalog: Catalog, problems: Problems) -> WorkloadRole | None:
    try:
        return catalog.find(name.text)
    except InputError as error:
        # Several problems in a role's files come under a heading that counts them.
        messages = str(error).splitlines()
        for message in messages[1:] or messages:
            problems.add(name.line, message)
        return None


def _name_parts(options: dict[str, Any]) -> list[str]:
    parts = []
    for name, value in options.items():
        if isinstance(value, bool):
            parts.append(name if value else f"no-{name}")
        else:
            parts += _words(value)
    return parts


def _words(value: Any) -> list[str]:
    if isinstance(value, dict):
        return _words(sorted(value.items()))
    if isinstance(value, list | tuple):
        return [word for item in value for word in _words(item)]
    if isinstance(value, float):
        return [f"{value:.15g}"]
    text = " ".join(str(value).split())
    return [text] if text else []


def read_indices(node: Node, workloads: Workloads, problems: Problems) -> dict[str, list[str]]:
    indices = {}
    for name, entry in values.as_entries(node, "'indices'", problems).items():
        check_name(name, "an index", entry.key.line, problems)
        if name in RESERVED_INDICES:
            problems.add(entry.key.line, f"bootmatrix forms the index {quoted(name)} itself. Rename yours.")
        indices[name] = _read_members(entry.value, f"index {quoted(name)}", workloads, problems)
    return indices


def _read_members(node: Node, what: str, workloads: Workloads, problems: Problems) -> list[str]:
    if is_empty(node) or (isinstance(node, Sequence) and all(map(is_empty, node.items))):
        problems.add(node.line, f"{what} has no workloads. List some, or remove it.")
    known = [use.name for use in workloads.uses]
    members: list[str] = []
    for item in values.as_items(node, what, problems):
        if (name := values.as_text(item, f"an item of {what}", problems)) is None:
            continue
        if name in members:
            problems.add(item.line, f"{quoted(name)} is in {what} twice. Keep one.")
        elif name not in known and workloads.all_named:
            problems.add(item.line, f"no workload is recorded as {quoted(name)}. {_remedy(name, workloads)}")
        members.append(name)
    return members


def _remedy(name: str, workloads: Workloads) -> str:
    of_that_role = [use.name for use in workloads.uses if use.role == name]
    return suggest(name, of_that_role or [use.name for use in workloads.uses])
