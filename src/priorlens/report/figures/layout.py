"""Arranges a figure's panels in a grid, and calls the painter of each."""

import math
from collections.abc import Callable
from importlib import import_module
from itertools import batched, cycle
from string import ascii_lowercase

import numpy as np

from priorlens.report.figures.drawing import Drawing
from priorlens.report.figures.labels import fit_text
from priorlens.report.figures.panel import Panel
from priorlens.report.figures.spec import FigureSpec, PanelSpec
from priorlens.report.figures.styles import TextStyle

_TITLE_HEIGHT = 4.5
_LETTER_WIDTH = 3.6
_LETTER_STYLE = TextStyle(size=7)
_MIN_WIDTH_FOR_COLUMNS = 120


def _find_function(kind: str, name_format: str) -> Callable[..., float] | None:
    module, _, name = kind.rpartition(".")
    if not module:
        raise ValueError(f"a panel's kind must be MODULE.NAME, got {kind!r}")
    return getattr(import_module(f"{__package__}.{module}"), name_format.format(name), None)


def _get_panel_height(spec: PanelSpec, width: float) -> float:
    get_height = _find_function(spec.kind, "get_{}_height")
    return get_height(width, *spec.subjects) if get_height else spec.height


def _count_columns(spec: FigureSpec) -> int:
    panel_count = len(spec.panels)
    if spec.width < _MIN_WIDTH_FOR_COLUMNS:
        return 2 if panel_count > 4 else 1
    return 2 if panel_count == 4 else min(panel_count, 3)


def _paint_panel(panel: Panel, spec: PanelSpec) -> None:
    paint = _find_function(spec.kind, "draw_{}")
    if paint is None:
        raise ValueError(f"panel kind {spec.kind!r} has no draw function")
    with np.errstate(all="ignore"):
        paint(panel, *spec.subjects)


def paint_figure(spec: FigureSpec) -> Drawing:
    """With several panels, each has a letter: above it with its title, or else in its margin."""
    column_count = _count_columns(spec)
    is_lettered = len(spec.panels) > 1
    has_titles = is_lettered and any(panel_spec.title for panel_spec in spec.panels)
    title_height = _TITLE_HEIGHT if has_titles else 0.0
    indent = _LETTER_WIDTH if is_lettered and not has_titles else 0.0
    width = spec.width / column_count
    rows = list(batched(spec.panels, column_count, strict=False))
    heights = [
        title_height + max(_get_panel_height(p, width - indent) for p in row) for row in rows
    ]
    drawing = Drawing(spec.width, math.ceil(sum(heights)))
    top, letters = drawing.height, cycle(ascii_lowercase)
    for row, height in zip(rows, heights, strict=True):
        for column, panel_spec in enumerate(row):
            left = column * width
            if is_lettered:
                drawing.add_label(left, top - 2.4, f"({next(letters)})", "left", _LETTER_STYLE)
                title = fit_text(panel_spec.title or "", width - 9)
                drawing.add_label(left + 6, top - 2.4, title, "left")
            panel = Panel(drawing, left + indent, top - height, left + width, top - title_height)
            _paint_panel(panel, panel_spec)
        top -= height
    return drawing
