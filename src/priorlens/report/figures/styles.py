"""Colours, and line and marker styles. Widths, dashes and sizes are in points."""

from dataclasses import dataclass
from typing import Literal

INK = "#1b1b1b"
GREY = "#666666"
LIGHT_GREY = "#b9b9b9"
SHADE = "#eeeeea"
WHITE = "#ffffff"
PRIOR_COLOR = "#d9822b"
PRIOR_TINT = "#f6dfc6"
DATA_COLOR = "#1f6cab"

FONT_SIZE = 6.2
MM_PER_POINT = 25.4 / 72


@dataclass(frozen=True)
class LineStyle:
    color: str
    width: float = 1.0
    dashes: tuple[float, ...] = ()
    rounded: bool = False  # round caps: a segment of zero length is then a dot


@dataclass(frozen=True)
class MarkerStyle:
    color: str
    shape: Literal["circle", "square", "triangle", "inverted_triangle", "diamond"] = "circle"
    size: float = 3.2
    fill: Literal["solid", "hollow", "half"] = "solid"  # only a circle can be half filled


@dataclass(frozen=True)
class TextStyle:
    color: str = INK
    size: float = FONT_SIZE
    bold: bool = False  # one more font to embed, which adds 20 ms to a PDF


# The three views differ in dashes and marker shape as well as colour, for greyscale printing.
VIEW_LINES = {
    "prior": LineStyle(PRIOR_COLOR, 1.1, (3.8, 1.8)),
    "data": LineStyle(DATA_COLOR, 1.1, (5.5, 1.3, 1.1, 1.3)),
    "posterior": LineStyle(INK, 1.2),
}
VIEW_MARKERS = {
    "prior": MarkerStyle(PRIOR_COLOR, "diamond", 3.8),
    "data": MarkerStyle(DATA_COLOR, "square", 3.0, "hollow"),
    "posterior": MarkerStyle(INK, "circle", 3.4),
}
THRESHOLD_LINE = LineStyle(GREY, 0.6, (0.6, 0.9))
AXIS_LINE = LineStyle(GREY, 0.5)
PLAIN_TEXT = TextStyle()
GREY_TEXT = TextStyle(GREY)
BOLD_TEXT = TextStyle(bold=True)
