"""A comparison as GitHub-flavoured Markdown, for a pull request or a job summary."""

import re
from collections.abc import Iterable, Iterator, Sequence

from bootmatrix.analysis.model import Analysis, Comparison, Estimate
from bootmatrix.outputs import cost_phrases, phrases, units
from bootmatrix.outputs.sections import (
    SHARE_MARKS,
    Block,
    Machine,
    Sections,
    how_to_unfold,
    legend,
    remarks,
    sections,
    title,
)
from bootmatrix.outputs.spans import plain
from bootmatrix.util.quoting import printable

# An underscore inside a word is no markup, and most metrics have one.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~#$@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_LIST_MARKER = re.compile(r"^ *(\d*)([-+.)])")


def render(analysis: Analysis, all_metrics: bool = False) -> str:
    parts = sections(analysis, all_metrics)
    paragraphs = [f"# {_text(title(analysis))}", *map(_text, remarks(analysis))]
    paragraphs.append(_warnings(parts.opening_warnings))
    paragraphs += _headlines(parts)
    if parts.failures:
        paragraphs += ["## More failures", _warnings([f"{one.host}: {one}" for one in parts.failures])]
    for section in parts.hosts:
        paragraphs.append(f"## {_text(phrases.host_label(section.host))}")
        for block in section.blocks:
            paragraphs += _block(block, analysis.baseline)
        for shares in section.shares:
            header = [f"{shares.config} reaches", *(f"of {other}" for other in shares.others)]
            rows = ([label, *cells] for label, cells in shares.rows.items())
            paragraphs += [_table(header, "l" + "r" * len(shares.others), rows), SHARE_MARKS]
    if parts.machines:
        level = phrases.interval_name(analysis.geomeans)
        header = ["Config", "Host", "Generation", "Geometric mean", level, "Notes"]
        paragraphs += ["## Across machines", _table(header, "llllll", _machine_rows(parts.machines))]
    if analysis.splits:
        paragraphs += _splits(analysis)
    if parts.closing_warnings:
        paragraphs += ["## Warnings", _warnings(parts.closing_warnings)]
    if parts.hosts:
        paragraphs += [how_to_unfold(parts.folded), legend(analysis)]
    return "\n\n".join(filter(None, paragraphs))


def _headlines(parts: Sections) -> Iterator[str]:
    for heading, lines in parts.headlines:
        yield f"**{_text(heading).strip()}**"
        yield "\n".join(f"- **{line.label}:** {_text(plain(line.text))}" for line in lines)
    yield parts.headline_key


def _block(block: Block, baseline: str) -> list[str]:
    header = ["Metric", baseline, block.config, "Result", phrases.interval_name(block.estimates), "Notes"]
    rows = [
        *([phrases.subject(one), *_values(one), *_result(one)] for one in block.comparisons),
        *([phrases.subject(one), "", "", *_result(one)] for one in block.geomeans),
    ]
    return [f"### {_text(block.heading)}", _warnings(block.warnings), _table(header, "lrrlll", rows)]


def _values(one: Comparison) -> list[str]:
    return units.quantities(one.baseline_value, one.value, one.unit)


def _result(one: Estimate) -> list[str]:
    return [" ".join(phrases.result(one)), phrases.interval(one), phrases.row_note(one)]


def _machine_rows(machines: dict[str, list[Machine]]) -> Iterator[list[str]]:
    for config, of_config in machines.items():
        for one in of_config:
            notes = "; ".join(filter(None, [one.notes, one.mean.reason]))
            yield [config, one.host.name, one.host.generation, *_result(one.mean)[:2], notes]


def _splits(analysis: Analysis) -> Iterator[str]:
    yield from (f"## {cost_phrases.TITLE}", f"{cost_phrases.KEY} † rests on a comparison with a warning.")
    for splits in cost_phrases.by_host(analysis.splits):
        yield "### " + _text(f"{phrases.host_label(splits[0].host)}, under {splits[0].baseline}")
        yield _warnings(cost_phrases.remarks(splits))
        rows = (
            [
                cost_phrases.subject(split) * (cost.kind == "total"),
                cost_phrases.label(cost),
                *cost_phrases.cells(cost, split),
            ]
            for split in splits
            for cost in split.costs
        )
        header = ["Workload", "Mitigation", "Cost", cost_phrases.interval_name(splits), "Of total"]
        yield _table(header, "llrlr", rows)


def _table(header: Sequence[str], alignments: str, rows: Iterable[Sequence[str]]) -> str:
    rule = ["--:" if alignment == "r" else "---" for alignment in alignments]
    lines = [map(_text, header), rule, *(map(_text, row) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _warnings(warnings: Sequence[str]) -> str:
    return "\n".join("- " + _LIST_MARKER.sub(r"\1\\\2", _text(warning).lstrip()) for warning in warnings)


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text if text.isprintable() else printable(text))
