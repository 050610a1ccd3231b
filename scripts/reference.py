"""Fill in the manual's reference from the code: python scripts/reference.py

A page in docs/reference asks for a part with the lines `<!-- generated: NAME -->` and `<!-- end -->`.
"""

import ast
import inspect
import itertools
import json
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import typer
from pydantic import BaseModel
from ruamel.yaml import YAML

from bootmatrix.cli.app import app
from bootmatrix.experiment.attribution import FACTORS, SHARES
from bootmatrix.host.settings import PREFIX, HostSettings
from bootmatrix.mitigations.linux.parameters import PARAMETERS
from bootmatrix.mitigations.observed import Cpu, ObservedState
from bootmatrix.mitigations.windows.recipes import override_for
from bootmatrix.mitigations.windows.settings import BITS, INTEL, VENDORS, WindowsSettings
from bootmatrix.outputs import workload_facts as facts
from bootmatrix.results.curation import Entry
from bootmatrix.results.records import BootRecord, HostRecord, Manifest
from bootmatrix.workloads.catalog import Catalog
from bootmatrix.workloads.description import Metric, WorkloadDescription
from bootmatrix.workloads.record import PeerRecord, PerfRecord, WorkloadRecord
from bootmatrix.workloads.role import WorkloadRole

CHECKOUT = Path(__file__).resolve().parents[1]
PAGES = sorted(CHECKOUT.glob("docs/reference/*.md"))
GENERATED = re.compile(r"^(<!-- generated: (.+) -->\n)(?s:.*?)(?=^<!-- end -->)", re.M)

_load = YAML(typ="safe").load


def _code(text: object) -> str:
    return f"`{text}`"


def _value(value: object) -> str:
    """Writes a default as YAML has it, and an empty one as nothing."""
    if value in (None, "", [], {}) or isinstance(value, BaseModel):
        return ""
    return _code(value if isinstance(value, str) else json.dumps(value, default=str))


def _choices(values: Iterable[object]) -> str:
    return f" Choices: {', '.join(map(_code, values))}." if values else ""


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A column that is empty in every row is left out."""
    columns = [column for column in zip(headings, *rows, strict=True) if any(column[1:])]
    lines = [
        "| " + " | ".join(cell.strip().replace("|", r"\|") for cell in row) + " |"
        for row in zip(*columns, strict=True)
    ]
    lines.insert(1, "|---" * len(columns) + "|")
    return "\n".join(lines) if columns else ""


def _commands(group: Any, path: str) -> Iterator[str]:
    for name, command in group.commands.items():
        yield f"## {path} {name}"
        yield command.help
        if hasattr(command, "commands"):
            yield from _commands(command, f"{path} {name}")
        else:
            yield _table(["Argument", "Default", "Meaning"], map(_parameter, command.params))
            yield "```text\n" + textwrap.dedent(command.epilog.partition("Examples:\n")[2]) + "\n```"


def _parameter(parameter: Any) -> list[str]:
    if parameter.param_type_name == "argument":
        name = parameter.metavar or parameter.name.upper()
    else:
        choices = re.fullmatch(r"<(.+\|.+)>", parameter.display_type(None))
        takes_value = not (parameter.is_flag or parameter.count)
        value = parameter.metavar or (choices[1] if choices else parameter.name.upper())
        name = ", ".join(parameter.opts) + f" {value}" * takes_value
    default = _code(parameter.default) if parameter.default else ""
    return [_code(name), "required" if parameter.required else default, parameter.help or ""]


def _schema_keys(definition: str) -> Iterator[str]:
    schema = json.loads((CHECKOUT / "experiments/experiment.schema.json").read_text())
    rows = []
    for key, about in schema["definitions"].get(definition, schema)["properties"].items():
        text = about.get("description") or schema["definitions"][key]["description"]
        words = [each for each in about.get("enum", []) if isinstance(each, str)]
        limits = f" From {about['minimum']} to {about['maximum']}." if about.get("maximum") else ""
        choices = "" if "true" in words else _choices(words)
        rows.append([_code(key), _value(about.get("default")), text + choices + limits])
    yield _table(["Key", "Default", "Meaning"], rows)


def _kernel_parameters() -> Iterator[str]:
    rows = (
        [_code(name), ", ".join(map(_code, filter(None, each.values))), _value(each.vulnerability)]
        for name, each in PARAMETERS.items()
    )
    yield _table(["Parameter", "Values", "Status file"], rows)


def _factors() -> Iterator[str]:
    rows = (
        [
            _code(factor),
            ", ".join(map(_code, vulnerabilities)),
            ", ".join(_code(name) for name, share in SHARES.items() if share.factor == factor),
        ]
        for factor, vulnerabilities in FACTORS.items()
    )
    yield _table(["Factor", "Vulnerabilities", "Configs"], rows)


def _windows_recipes() -> Iterator[str]:
    settings: list[tuple[str, Any]] = [("mitigations", name) for name in ("off", "on", "full")]
    rows = []
    for key, value in [*settings, *((name, bit.turns_on) for name, bit in BITS.items())]:
        client = ObservedState(cpu=Cpu(vendor=VENDORS.get(key, INTEL)))
        numbers = override_for(WindowsSettings(**{key: value}), client)
        word = {True: "on", False: "off"}.get(value, value)
        rows.append([_code(f"{key}: {word}"), *(f"{number:#x}" for number in numbers)])
    yield _table(["Setting", "Override", "Mask"], rows)


def _docstrings(model: type[BaseModel]) -> dict[str, str]:
    """Returns the text below each field, which Python does not keep."""
    texts = {}
    for base in reversed(model.__mro__[: model.__mro__.index(BaseModel)]):
        definition: Any = ast.parse(inspect.getsource(base)).body[0]
        for field, below in itertools.pairwise(definition.body):
            if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr):
                texts[ast.unparse(field.target)] = " ".join(ast.literal_eval(below.value).split())
    return texts


def _kinds(annotation: Any) -> list[Any]:
    return [annotation, *(kind for part in get_args(annotation) for kind in _kinds(part))]


def _field_rows(model: type[BaseModel], prefix: str, seen: set[object] | None) -> Iterator[list[str]]:
    """With `seen`, the fields of a nested model follow the first field that has it."""
    texts = _docstrings(model)
    for name, field in model.model_fields.items():
        if field.exclude:
            continue
        kinds = _kinds(field.annotation)
        words = [word for kind in kinds if get_origin(kind) is Literal for word in get_args(kind)]
        default = "required" if field.is_required() else _value(field.get_default(call_default_factory=True))
        yield [_code(prefix + name), default, texts.get(name, "") + _choices(words)]
        for kind in kinds:
            if (
                seen is not None
                and isinstance(kind, type)
                and issubclass(kind, BaseModel)
                and kind not in seen
            ):
                seen.add(kind)
                each = {"list": "[]", "dict": ".*"}.get(getattr(field.annotation, "__name__", ""), "")
                yield from _field_rows(kind, f"{prefix}{name}{each}.", seen)


def _host_variables() -> Iterator[str]:
    worked_out = {_code(PREFIX + name) for name in ("system", "variables")}
    rows = (row for row in _field_rows(HostSettings, PREFIX, set()) if row[0] not in worked_out)
    yield _table(["Variable", "Default", "Meaning"], rows)


def _description_keys() -> Iterator[str]:
    yield _table(["Key", "Default", "Meaning"], _field_rows(WorkloadDescription, "", {Metric}))
    yield _table(["Key of a metric", "Default", "Meaning"], _field_rows(Metric, "", None))


def _record_keys() -> Iterator[str]:
    models: dict[str, type[BaseModel]] = {
        "The manifest": Manifest,
        "A journal line": BootRecord,
        "A workload in a journal line": WorkloadRecord,
        "A workload's `perf`": PerfRecord,
        "A workload's `peer`": PeerRecord,
        "host.json": HostRecord,
        "An entry in curation/": Entry,
    }
    for title, model in models.items():
        rows = [[key, text] for key, _, text in _field_rows(model, "", None)]
        yield f"## {title}"
        yield f"It has {', '.join(key for key, text in rows if not text)} and these keys:"
        yield _table(["Key", "Meaning"], (row for row in rows if row[1]))


def _prose(description: str | list[str]) -> str:
    """Turns Ansible's markup, such as C(text), into Markdown."""
    text = description if isinstance(description, str) else " ".join(description)
    return re.sub(r"\b(?:[CEMOV]|RV)\((.*?)\)", r"`\1`", " ".join(text.split()))


def _ansible_options(heading: str, options: dict[str, Any]) -> str:
    rows = (
        [
            _code(name),
            about.get("type", ""),
            "required" if about.get("required") else _value(about.get("default")),
            _prose(about["description"]) + _choices(about.get("choices", ())),
        ]
        for name, about in options.items()
    )
    return _table([heading, "Type", "Default", "Meaning"], rows)


def _role_variables(role: str) -> Iterator[str]:
    specs = _load(CHECKOUT / "roles" / role / "meta/argument_specs.yml")
    yield _ansible_options("Variable", specs["argument_specs"]["main"]["options"])


def _plugin_blocks(file: Path) -> dict[str, Any]:
    """A filter has its documentation in a YAML file, and the others have it in their source."""
    if file.suffix == ".yml":
        return dict(_load(file))
    found = re.findall(r'^(DOCUMENTATION|EXAMPLES|RETURN) = """(.*?)"""', file.read_text(), re.M | re.S)
    return {name: text if name == "EXAMPLES" else _load(text) for name, text in found}


def _plugins(pattern: str) -> Iterator[str]:
    for file in sorted(CHECKOUT.glob(f"plugins/{pattern}")):
        blocks = _plugin_blocks(file)
        about = blocks["DOCUMENTATION"]
        paragraphs = (
            about["description"] if isinstance(about["description"], list) else [about["description"]]
        )
        yield f"### bootmatrix.lab.{file.stem}"
        yield f"{about['short_description']}."
        yield "\n".join(f"- {_prose(paragraph)}" for paragraph in paragraphs)
        yield _ansible_options("Option", about.get("options") or {})
        yield _ansible_options("Returns", blocks.get("RETURN") or {})
        if "EXAMPLES" in blocks:
            yield f"```yaml\n{blocks['EXAMPLES'].strip()}\n```"


def _workloads() -> Iterator[str]:
    catalog = Catalog()
    roles = [catalog.find(name) for name in catalog.names()]
    rows = (
        [
            f"[`{role.name}`](#{role.name})",
            role.summary,
            ", ".join(system.capitalize() for system in role.description.systems),
            *(f"{size.seconds:g} s" for size in role.description.sizes.values()),
        ]
        for role in roles
    )
    yield _table(["Workload", "Does", "On", "`full`", "`quick`"], rows)
    for role in roles:
        yield from _workload(role)


def _workload(role: WorkloadRole) -> Iterator[str]:
    full, quick = role.description.sizes["full"], role.description.sizes["quick"]
    options = (
        [
            _code(name),
            facts.type_of(option),
            facts.spelt(full.options.get(name, option.default), _code),
            facts.spelt(quick.options.get(name), _code),
            facts.about_option(role, option, _code),
        ]
        for name, option in role.options.items()
    )
    metrics = (
        [
            facts.metric_label(name, metric, _code),
            facts.unit_of(metric, _code),
            facts.better_of(metric, _code),
            facts.about_metric(role, metric, _code),
        ]
        for name, metric in role.description.metrics.items()
    )
    tasks = _load(role.path / "tasks/install.yml") or []
    tools = [task.get(f"bootmatrix.lab.{action}", {}) for task in tasks for action in ("tool", "program")]
    downloads = (
        [", ".join(map(_code, [tool.get("program") or tool["file"], *tool.get("beside", [])])), tool["url"]]
        for tool in tools
        if "url" in tool
    )
    yield f"## {role.name}"
    yield (role.path / "README.md").read_text().partition("\n\n")[2].strip()
    yield _table(["Option", "Type", "Default", "`quick`", "Meaning"], options)
    yield _table(["Metric", "Unit", "Better", "Meaning"], metrics)
    yield _table(["Files", "Pinned download"], downloads)


PARTS: dict[str, Callable[..., Iterator[str]]] = {
    "commands": lambda: _commands(typer.main.get_command(app), "bootmatrix"),
    "description-keys": _description_keys,
    "factors": _factors,
    "host-variables": _host_variables,
    "kernel-parameters": _kernel_parameters,
    "plugins": _plugins,
    "record-keys": _record_keys,
    "role-variables": _role_variables,
    "schema-keys": _schema_keys,
    "windows-recipes": _windows_recipes,
    "workloads": _workloads,
}


def _filled_part(found: re.Match[str]) -> str:
    name, *arguments = found[2].split()
    return found[1] + "\n" + "".join(f"{block}\n\n" for block in PARTS[name](*arguments) if block)


def filled_in(page: Path) -> str:
    return GENERATED.sub(_filled_part, page.read_text(encoding="utf-8"))


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(filled_in(page), encoding="utf-8")
