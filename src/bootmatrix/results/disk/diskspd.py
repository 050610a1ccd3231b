"""DiskSpd's report, as XML or as text. Every function here raises UnreadableError, and reads no file."""

from bootmatrix.results.disk import diskspd_text, diskspd_xml
from bootmatrix.results.disk.model import DiskRun
from bootmatrix.util.paste import unquoted, visible
from bootmatrix.util.tool_output import UnreadableError


def read_diskspd(text: str) -> list[DiskRun]:
    """One run for each time span of each report in the text."""
    text = unquoted(visible(text.replace("\r\n", "\n")))
    runs = [*diskspd_xml.read_runs(text), *diskspd_text.read_runs(text)]
    if not runs:
        raise UnreadableError("it has no results of DiskSpd")
    return runs


def diskspd_metrics(output: str) -> dict[str, float]:
    """What a single run of DiskSpd measured, named and scaled as in `model.METRICS`."""
    runs = read_diskspd(output)
    if len(runs) > 1:
        raise UnreadableError(f"it has the results of {len(runs)} runs, and one was expected")
    return runs[0].metrics
