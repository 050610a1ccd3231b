"""The report's colours. Blue against orange stays apart under all common kinds of colour blindness."""

from typing import NamedTuple


class Colour(NamedTuple):
    """Charts are drawn in `light`, by which the style sheet finds what to repaint: no two may share it."""

    light: str
    dark: str


PAPER = Colour("#ffffff", "#14171c")
INK = Colour("#1b2129", "#e6e9ee")
MUTED = Colour("#5a6472", "#a0a9b6")
RULE = Colour("#dde1e7", "#313843")
SHADE = Colour("#eff1f4", "#222730")
FASTER = Colour("#0b62ad", "#6db6f7")
SLOWER = Colour("#ad4a00", "#f7a35c")
DOT = Colour("#7d8795", "#8d97a5")
INVERSE = Colour("#fefefe", "#0d0f13")
"""The colour of text on the strongest step of a scale."""

FASTER_STEPS = (
    Colour("#dcebf8", "#1a2e44"),
    Colour("#b0d2f0", "#1d4770"),
    Colour("#74afe2", "#2365a3"),
    Colour("#1767b0", "#7abdf8"),
)
SLOWER_STEPS = (
    Colour("#fdebd6", "#3b2917"),
    Colour("#fbcf9f", "#633a12"),
    Colour("#f3a35a", "#94500d"),
    Colour("#b14e04", "#f8ac6b"),
)

# Light and dark steps alternate, so that neighbours differ in more than hue. Bars carry their names too.
FACTORS = (
    Colour("#6fb0e6", "#1f619e"),
    Colour("#fcd28a", "#6b4a0c"),
    Colour("#4fbf9f", "#0f6b54"),
    Colour("#f3c1dc", "#7d3560"),
    Colour("#ee9159", "#9c4716"),
    Colour("#c9e5f7", "#24465e"),
    Colour("#ab9be3", "#5b48a6"),
    Colour("#eeea8f", "#55520f"),
    Colour("#e58a92", "#9a3340"),
    Colour("#bfe6b8", "#2c5426"),
    Colour("#c2a383", "#70553a"),
    Colour("#8fdbe0", "#14646b"),
)
REMAINDER = Colour("#d0d4db", "#474f5b")

NAMED = {
    "paper": PAPER,
    "ink": INK,
    "muted": MUTED,
    "rule": RULE,
    "shade": SHADE,
    "faster": FASTER,
    "slower": SLOWER,
    "more": SLOWER_STEPS[2],
    "less": FASTER_STEPS[2],
    "caution": SLOWER_STEPS[0],
    "changed": Colour("#efe9fb", "#2d2644"),
}
COLOURS = (
    PAPER,
    INK,
    MUTED,
    RULE,
    SHADE,
    FASTER,
    SLOWER,
    DOT,
    INVERSE,
    *FASTER_STEPS,
    *SLOWER_STEPS,
    *FACTORS,
    REMAINDER,
)
