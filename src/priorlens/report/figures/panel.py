"""A rectangle of a Drawing with data coordinates, axes and a legend."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from priorlens.report.figures.drawing import Drawing
from priorlens.report.figures.labels import fit_text, measure_text
from priorlens.report.figures.styles import (
    AXIS_LINE,
    SHADE,
    THRESHOLD_LINE,
    LineStyle,
    MarkerStyle,
)
from priorlens.report.figures.ticks import Ticks, get_linear_ticks
from priorlens.results.details import Array

type LegendEntry = tuple[str, LineStyle | MarkerStyle]

_TICK_LENGTH = 0.8
_MAX_MARKER_COUNT = 150


@dataclass
class Panel:
    """The edges are in millimetres. The `draw_` methods take data coordinates.

    Values outside `x_range` and `y_range` are clamped to the edges, so nothing needs clipping.
    """

    drawing: Drawing
    left: float
    bottom: float
    right: float
    top: float
    x_range: tuple[float, float] = (0.0, 1.0)
    y_range: tuple[float, float] = (0.0, 1.0)

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def add_margins(
        self, left: float, bottom: float = 8.5, right: float = 3, top: float = 1.5
    ) -> None:
        """Shrinks the panel. A y axis needs about 13 mm; the default `bottom` fits an x axis."""
        self.left, self.bottom = self.left + left, self.bottom + bottom
        self.right, self.top = self.right - right, self.top - top

    def map_x(self, values: ArrayLike) -> Array:
        return np.interp(np.asarray(values, float), self.x_range, (self.left, self.right))

    def map_y(self, values: ArrayLike) -> Array:
        return np.interp(np.asarray(values, float), self.y_range, (self.bottom, self.top))

    def draw_line(self, x: ArrayLike, y: ArrayLike, style: LineStyle) -> None:
        self.drawing.add_line(self.map_x(x), self.map_y(y), style)

    def draw_segments(self, x: ArrayLike, y: ArrayLike, style: LineStyle) -> None:
        """`x` and `y` broadcast to shape (segment_count, 2)."""
        self.drawing.add_segments(self.map_x(x), self.map_y(y), style)

    def draw_markers(self, x: ArrayLike, y: ArrayLike, style: MarkerStyle) -> None:
        """More than _MAX_MARKER_COUNT points are drawn as a cloud of small dots."""
        if np.size(x) > _MAX_MARKER_COUNT:
            self.drawing.add_point_cloud(self.map_x(x), self.map_y(y), style.color)
        else:
            self.drawing.add_markers(self.map_x(x), self.map_y(y), style)

    def draw_area(self, x: ArrayLike, y: ArrayLike, color: str = SHADE) -> None:
        self.drawing.add_polygon(self.map_x(x), self.map_y(y), color)

    def draw_box(self, x: Sequence[float], y: Sequence[float], color: str = SHADE) -> None:
        self.drawing.add_rectangle(self.map_x(x), self.map_y(y), color)

    def draw_vertical_line(self, x: float, style: LineStyle = THRESHOLD_LINE) -> None:
        if self.x_range[0] <= x <= self.x_range[1]:
            self.draw_line([x, x], self.y_range, style)

    def draw_horizontal_line(self, y: float, style: LineStyle = THRESHOLD_LINE) -> None:
        if self.y_range[0] <= y <= self.y_range[1]:
            self.draw_line(self.x_range, [y, y], style)

    def draw_row_label(self, y: float, text: str, max_width: float) -> None:
        """Right-aligned in the left margin, and shortened to `max_width` millimetres."""
        self.drawing.add_label(
            self.left - 1, float(self.map_y(y)), fit_text(text, max_width), "right"
        )

    def draw_x_axis(self, label: str, ticks: Ticks | None = None) -> None:
        if ticks is None:
            ticks = get_linear_ticks(*self.x_range, 4 if self.width < 45 else 5)
        positions, y = self.map_x([value for value, _ in ticks]), self.bottom
        self.drawing.add_segments(
            [[self.left, self.right], *([x, x] for x in positions)],
            [[y, y], *([y, y - _TICK_LENGTH] for _ in positions)],
            AXIS_LINE,
        )
        occupied_until = -np.inf
        for x, text in sorted(zip(positions, (text for _, text in ticks), strict=True)):
            half_width = measure_text(text) / 2
            x = min(x, self.drawing.width - half_width)
            if x - half_width > occupied_until:  # a label that would overprint is omitted
                self.drawing.add_label(x, y - 2.5, text)
                occupied_until = x + half_width + 0.8
        centre = (self.left + self.right) / 2
        max_width = min(self.width + 16, 2 * centre, 2 * (self.drawing.width - centre))
        self.drawing.add_label(centre, y - 6, fit_text(label, max_width))

    def draw_y_axis(self, label: str, ticks: Ticks | None = None) -> None:
        if ticks is None:
            ticks = get_linear_ticks(*self.y_range, 4)
        positions, x = self.map_y([value for value, _ in ticks]), self.left
        self.drawing.add_segments(
            [[x, x], *([x, x - _TICK_LENGTH] for _ in positions)],
            [[self.bottom, self.top], *([y, y] for y in positions)],
            AXIS_LINE,
        )
        for y, (_, text) in zip(positions, ticks, strict=True):
            self.drawing.add_label(x - 1.3, y, text, "right")
        offset = 3 + max((measure_text(text) + 0.6 for _, text in ticks), default=0)
        self.drawing.add_label(
            max(x - offset, 1.3),
            (self.bottom + self.top) / 2,
            fit_text(label, self.height + 10),
            rotated=True,
        )

    def draw_legend(self, entries: Sequence[LegendEntry], left: float | None = None) -> None:
        """Rows of keys along the top edge, which then moves down. Call it before plotting."""
        left = self.left if left is None else left
        x, y = left, self.top - 1
        for text, style in entries:
            key_width = 2.0 if isinstance(style, MarkerStyle) else 4.6
            text = fit_text(text, self.right - left - key_width)
            entry_width = key_width + 0.9 + measure_text(text)
            if x > left and x + entry_width > self.right + 2:
                x, y = left, y - 3
            if isinstance(style, MarkerStyle):
                self.drawing.add_markers(x + 1, y, style)
            else:
                self.drawing.add_line([x, x + key_width], [y, y], style)
            self.drawing.add_label(x + key_width + 0.9, y, text, "left")
            x += entry_width + 2.6
        self.top = y - 2.6
