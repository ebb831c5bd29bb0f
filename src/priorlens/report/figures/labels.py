"""Measures a figure's text in millimetres, and shortens it to fit."""

import unicodedata
from functools import cache

from PIL import ImageFont

from priorlens.report.figures.fonts import get_font_path
from priorlens.report.figures.styles import MM_PER_POINT, PLAIN_TEXT, TextStyle

_UNITS_PER_EM = 2048
_MAX_LABEL_LENGTH = 400  # more characters than fit across a page


@cache
def _load_font(bold: bool) -> ImageFont.FreeTypeFont:
    path = get_font_path("DejaVuSans-Bold" if bold else "DejaVuSans")
    return ImageFont.truetype(path, _UNITS_PER_EM, layout_engine=ImageFont.Layout.BASIC)


@cache
def _get_advance(character: str, bold: bool) -> float:
    """In ems. A fallback font sets East Asian characters, which are square."""
    if unicodedata.east_asian_width(character) in "WF":
        return 1.0
    return _load_font(bold).getlength(character) / _UNITS_PER_EM


def measure_text(text: str, style: TextStyle = PLAIN_TEXT) -> float:
    advances = (_get_advance(character, style.bold) for character in text[:_MAX_LABEL_LENGTH])
    return sum(advances) * style.size * MM_PER_POINT


def fit_text(text: str, width: float, style: TextStyle = PLAIN_TEXT) -> str:
    """`text` on one line, elided in the middle, since ids often differ only at their ends."""
    label = text = " ".join(text.split())
    for kept_count in range(min(len(text) - 1, _MAX_LABEL_LENGTH), 1, -1):
        if measure_text(label, style) <= width:
            break
        suffix_length = max(kept_count // 3, 1)
        label = f"{text[: kept_count - suffix_length]}…{text[-suffix_length:]}"
    return label
