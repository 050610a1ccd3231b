"""Colours by the words of a cell. They are the report's, which the colour-blind can tell apart."""

from grafana_foundation_sdk.models.dashboard import (
    DashboardRegexMapOptions,
    DashboardSpecialValueMapOptions,
    RegexMap,
    SpecialValueMap,
    SpecialValueMatch,
    ValueMapping,
    ValueMappingResult,
)

from bootmatrix.experiment.attribution import FACTORS
from bootmatrix.outputs.report.palette import FASTER_STEPS, SLOWER_STEPS

CLEAR = "transparent"
GREY = "#c7ccd4"
GOOD = FASTER_STEPS[1].light
BAD = SLOWER_STEPS[2].light
DIM = "#8a929e"

_HUES = ("blue", "orange", "green", "red", "purple", "yellow")
_SHADES = (f"{shade}{hue}" for shade in ("", "super-light-", "dark-") for hue in _HUES)
OF_MITIGATION = dict(zip(FACTORS, _SHADES, strict=False)) | {"remainder": GREY}
"""These shades follow Grafana's theme. Its own colouring by name would give some mitigations one colour."""

_SIZES = (r"\d(\.\d+)?%", r"[12]\d%", r"\d+%", r"\S+\u00d7")
"""Under 10%, under 30%, more, and a multiple. The first that fits wins."""


def _words(pattern: str, colour: str, text: str | None = None) -> ValueMapping:
    # Grafana anchors a pattern at both ends.
    result = ValueMappingResult(color=colour, text=text)
    return RegexMap(options=DashboardRegexMapOptions(pattern=pattern, result=result))


def _hole(text: str, match: SpecialValueMatch = SpecialValueMatch.NULL) -> ValueMapping:
    result = ValueMappingResult(text=text, color=CLEAR)
    return SpecialValueMap(options=DashboardSpecialValueMapOptions(match=match, result=result))


RESULTS = [
    *(
        _words(f"{size} {verdict}.*", step.light)
        for verdict, steps in (("faster", FASTER_STEPS), ("slower", SLOWER_STEPS))
        for size, step in zip(_SIZES, steps, strict=True)
    ),
    _words(r"\S+ equivalent.*", GREY),
    _words("(missing|skipped)", CLEAR, "— $1 —"),
    _hole("— missing —"),
]

MISSING_NUMBERS = [_hole("— missing —", SpecialValueMatch.NULL_AND_NAN)]

MISSING_COSTS = [_words("missing", BAD, "— missing —")]

MITIGATIONS = [_words("protected: .*", GOOD), _words("open: .*", BAD), _hole("— missing —")]
