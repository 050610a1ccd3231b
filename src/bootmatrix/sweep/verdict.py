"""The end of a sweep: its comparison, report and push, and whether it did all that was planned."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bootmatrix.analysis.compare import compare
from bootmatrix.errors import BootmatrixError
from bootmatrix.outputs.influx.push import push_sources
from bootmatrix.outputs.report.page import write_report
from bootmatrix.outputs.terminal import render
from bootmatrix.results.folder import SweepFolder
from bootmatrix.results.gaps import sweep_gaps
from bootmatrix.results.sources import load_sources


@dataclass
class Verdict:
    comparison: str = ""
    messages: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def conclude(folder: SweepFolder, environment: Mapping[str, str], width: int) -> Verdict:
    """Each part is tried whatever became of the others."""
    verdict = Verdict(messages=[f"Results: {folder.path}"], problems=sweep_gaps(folder))
    try:
        dataset = load_sources([folder.path])
        analysis = compare(dataset)
        verdict.comparison = render(analysis, width, colour=False)
        write_report(dataset, analysis, folder.report_file)
        verdict.messages.append(f"Report: {folder.report_file}")
    except (BootmatrixError, OSError) as error:
        verdict.problems.append(f"no report: {error}")
    if environment.get("INFLUX_URL"):
        try:
            verdict.messages.append(push_sources([folder.path], environment))
        except BootmatrixError as error:
            verdict.problems.append(f"the push failed: {error}")
    return verdict
