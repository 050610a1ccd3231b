"""A dataset as a composite.xml: one system for each config on each host."""

import json
import re
from collections import defaultdict
from datetime import UTC, datetime
from importlib.metadata import version
from statistics import fmean, geometric_mean
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import polars as pl

from bootmatrix.mitigations.observed import ObservedState
from bootmatrix.results.dataset import BOOT_KEY, Dataset
from bootmatrix.results.pts.reader import CLIENT
from bootmatrix.results.remarks import in_short, write_exclusions
from bootmatrix.workloads.readers.phoronix import BETTER, ROOT

_PROPORTION = {better: proportion for proportion, better in BETTER.items()}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_DESCRIPTION = "Each raw value is the mean of one boot's runs, since those are not independent."


def pts_document(dataset: Dataset) -> bytes:
    root, samples = Element(ROOT), dataset.samples
    client = f"{CLIENT} {version('bootmatrix')}"
    time = f"{samples.select(pl.col('time').max()).item() or datetime.now(UTC):%Y-%m-%d %H:%M:%S}"
    about = " ".join(filter(None, [_DESCRIPTION, in_short(dataset.exclusions)]))
    head = _add(
        root, "Generated", Title=dataset.name, LastModified=time, TestClient=client, Description=about
    )
    if dataset.exclusions:
        SubElement(head, "Notes").text = _NOT_IN_XML.sub("\ufffd", write_exclusions(dataset.exclusions))
    identifiers = _identifiers(dataset)
    states = {
        (boot.host, boot.config): boot.observed
        for sweep in dataset.sweeps
        for boot in sweep.boots
        if boot.outcome == "ok"
    }
    guests = set(samples.filter("simulated").select("host", "config").unique().iter_rows())
    for key, identifier in identifiers.items():
        _add_system(root, identifier, key, states.get(key) or ObservedState(), key in guests, time)
    for _, of_workload in samples.group_by("workload", maintain_order=True):
        # The primary metric comes first, which is how it is known again on reading.
        ordered = of_workload.sort("primary", descending=True, maintain_order=True)
        for _, of_metric in ordered.group_by("metric", maintain_order=True):
            _add_result(root, of_metric, identifiers)
    indent(root)
    return b'<?xml version="1.0"?>\n' + tostring(root, encoding="unicode").encode() + b"\n"


def _identifiers(dataset: Dataset) -> dict[tuple[str, str], str]:
    """Names each host's configs. The baseline comes first, since a reader takes the first system for it."""
    measured = set(dataset.samples.select("host", "config").unique().iter_rows())
    hosts = dataset.samples["host"].unique(maintain_order=True).to_list()
    return {
        (host, config): f"{host}: {config}" if len(hosts) > 1 else config
        for host in hosts
        for config in sorted(dataset.configs, key=lambda config: config != dataset.baseline)
        if (host, config) in measured
    }


def _add_system(
    root: Element, identifier: str, key: tuple[str, str], state: ObservedState, simulated: bool, time: str
) -> None:
    details = {
        "host": key[0],
        "config": key[1],
        "kernel-parameters": state.cmdline,
        "cpu-microcode": " ".join(state.microcode),
        "cpu-scaling-governor": state.governor,
        "security": " + ".join(
            f"{name}: {raw.replace('Mitigation: ', 'Mitigation of ')}"
            for name, raw in state.vulnerabilities.items()
        ),
    }
    _add(
        root,
        "System",
        Identifier=identifier,
        Hardware=_labelled({"Processor": state.cpu.name, "BIOS": state.bios_build.name}),
        Software=_labelled({"Kernel": state.kernel, "System Layer": "Virtual machine" * simulated}),
        User="",
        TimeStamp=time,
        TestClientVersion="",
        Notes="",
        JSON=json.dumps({name: value for name, value in details.items() if value}),
    )


def _add_result(root: Element, samples: pl.DataFrame, identifiers: dict[tuple[str, str], str]) -> None:
    about = samples.row(0, named=True)
    result = _add(
        root,
        "Result",
        Identifier="",
        Title=about["workload"],
        AppVersion="",
        Arguments="",
        Description=about["metric"],
        Scale=about["unit"],
        Proportion=_PROPORTION[about["better"]],
        DisplayFormat="BAR_GRAPH",
    )
    data = SubElement(result, "Data")
    boots = defaultdict(list)
    grouped = samples.group_by(BOOT_KEY, maintain_order=True).agg("value")
    for host, config, runs in grouped.select("host", "config", "value").iter_rows():
        boots[host, config].append(_mean(runs))
    for key, identifier in identifiers.items():
        if values := boots.get(key):
            raw = ":".join(map(repr, values))
            _add(data, "Entry", Identifier=identifier, Value=f"{fmean(values):.9g}", RawString=raw)


def _mean(runs: list[float]) -> float:
    """Takes the geometric mean where it can, as a comparison does, and rounds off the logarithm's noise."""
    return float(f"{geometric_mean(runs) if min(runs) > 0 else fmean(runs):.12g}")


def _labelled(parts: dict[str, str]) -> str:
    return ", ".join(f"{label}: {text.replace(',', '')}" for label, text in parts.items() if text)


def _add(parent: Element, tag: str, **children: str) -> Element:
    element = SubElement(parent, tag)
    for child, text in children.items():
        SubElement(element, child).text = _NOT_IN_XML.sub("\ufffd", text)
    return element
