"""A display list. Coordinates are millimetres from the lower left corner.

Painters add shapes to it, and each output format renders it. That keeps matplotlib, which takes
0.3 s to import and 15 ms a figure, off the path to HTML and to a document's PDF.
"""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from priorlens.report.figures.styles import (
    MM_PER_POINT,
    PLAIN_TEXT,
    WHITE,
    LineStyle,
    MarkerStyle,
    TextStyle,
)
from priorlens.results.details import Array

type Alignment = Literal["left", "center", "right"]

# Vertices in units of the marker's size, scaled so that the shapes look equally large.
_MARKER_VERTICES = {
    "square": [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)],
    "triangle": [(-0.6, -0.45), (0.6, -0.45), (0, 0.6)],
    "inverted_triangle": [(-0.6, 0.45), (0.6, 0.45), (0, -0.6)],
    "diamond": [(-0.6, 0), (0, -0.6), (0.6, 0), (0, 0.6)],
}
_HALF_TURN = np.linspace(0, np.pi, 7)
_LEFT_HALF_CIRCLE = np.column_stack([-np.sin(_HALF_TURN), np.cos(_HALF_TURN)]) / 2
_MARKER_OUTLINE_WIDTH = 0.6
_MAX_CURVE_ERROR = 0.015
_BIN_SIZE = 0.3
_INVALID_IN_XML = dict.fromkeys([*range(32), 0xFFFE, 0xFFFF], "\ufffd")


@dataclass(frozen=True)
class Polylines:
    """Each element of `paths` has shape (n, 2). With `fill`, the paths are closed."""

    paths: list[Array]
    stroke: LineStyle | None = None
    fill: str | None = None


@dataclass(frozen=True)
class Circles:
    centres: Array
    radius: float
    stroke: LineStyle | None
    fill: str


@dataclass(frozen=True)
class Label:
    """One line of text. `y` is its vertical centre; if `rotated`, it reads upwards."""

    x: float
    y: float
    text: str
    alignment: Alignment
    style: TextStyle
    rotated: bool


@dataclass
class Drawing:
    """Shapes are rendered in order, over `backgrounds` and under `labels`."""

    width: float
    height: float
    backgrounds: list[Polylines] = field(default_factory=list)
    shapes: list[Polylines | Circles] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)

    def add_line(self, x: ArrayLike, y: ArrayLike, style: LineStyle) -> None:
        """A polyline, interrupted wherever a coordinate is not finite."""
        points = _stack_points(x, y)
        gaps = np.flatnonzero(~np.isfinite(points).all(1))
        runs = [run[index > 0 :] for index, run in enumerate(np.split(points, gaps))]
        self.shapes.append(Polylines([_simplify_curve(run) for run in runs if len(run) > 1], style))

    def add_segments(self, x: ArrayLike, y: ArrayLike, style: LineStyle) -> None:
        """Separate segments: `x` and `y` broadcast to shape (segment_count, 2)."""
        segments = np.stack(np.broadcast_arrays(x, y), -1).astype(float).reshape(-1, 2, 2)
        self.shapes.append(Polylines(list(segments[np.isfinite(segments).all((1, 2))]), style))

    def add_polygon(
        self, x: ArrayLike, y: ArrayLike, fill: str, stroke: LineStyle | None = None
    ) -> None:
        """Without `stroke`, the polygon goes behind all lines and markers."""
        polygon = Polylines([_drop_missing(_stack_points(x, y))], stroke, fill)
        if stroke:
            self.shapes.append(polygon)
        else:
            self.backgrounds.append(polygon)

    def add_rectangle(
        self, x: ArrayLike, y: ArrayLike, fill: str, stroke: LineStyle | None = None
    ) -> None:
        """`x` and `y` are each a pair of limits."""
        self.add_polygon(np.take(x, [0, 1, 1, 0]), np.take(y, [0, 0, 1, 1]), fill, stroke)

    def add_markers(self, x: ArrayLike, y: ArrayLike, style: MarkerStyle) -> None:
        centres, size = _drop_missing(_stack_points(x, y)), style.size * MM_PER_POINT
        stroke = None if style.fill == "solid" else LineStyle(style.color, _MARKER_OUTLINE_WIDTH)
        fill = WHITE if stroke else style.color
        if style.shape == "circle":
            self.shapes.append(Circles(centres, size / 2, stroke, fill))
            if style.fill == "half":
                halves = centres[:, None] + size * _LEFT_HALF_CIRCLE
                self.shapes.append(Polylines(list(halves), None, style.color))
        else:
            outlines = centres[:, None] + size * np.array(_MARKER_VERTICES[style.shape])
            self.shapes.append(Polylines(list(outlines), stroke, fill))

    def add_point_cloud(self, x: ArrayLike, y: ArrayLike, color: str, size: float = 1.4) -> None:
        """Any number of dots. They are binned, and each vertical run of bins is one segment."""
        bins = (_drop_missing(_stack_points(x, y)) / _BIN_SIZE).astype(np.int64)
        keys = np.unique(bins[:, 0] << 20 | bins[:, 1])
        first, last = keys[np.diff(keys, prepend=-2) > 1], keys[np.diff(keys, append=-2) != 1]
        ends = np.column_stack([first, last])
        self.add_segments(
            ((ends >> 20) + 0.5) * _BIN_SIZE,
            ((ends & 0xFFFFF) + np.array([0.47, 0.53])) * _BIN_SIZE,
            LineStyle(color, size, rounded=True),
        )

    def add_label(
        self,
        x: float,
        y: float,
        text: str,
        alignment: Alignment = "center",
        style: TextStyle = PLAIN_TEXT,
        rotated: bool = False,
    ) -> None:
        if text := str(text).translate(_INVALID_IN_XML):
            self.labels.append(Label(float(x), float(y), text, alignment, style, rotated))


def _stack_points(x: ArrayLike, y: ArrayLike) -> Array:
    return np.column_stack(np.broadcast_arrays(np.atleast_1d(x), np.atleast_1d(y))).astype(float)


def _drop_missing(points: Array) -> Array:
    return points[np.isfinite(points).all(1)]


def _simplify_curve(points: Array) -> Array:
    """Drops the vertices that move the curve by less than about _MAX_CURVE_ERROR.

    A chord of length L departs from a curve of curvature k by k L² / 8.
    """
    if len(points) < 30:
        return points
    dx, dy = np.diff(points, axis=0).T
    turns = np.abs(np.diff(np.unwrap(np.arctan2(dy, dx))))
    lengths = np.hypot(dx, dy)
    cumulative = np.cumsum(np.sqrt(turns * (lengths[1:] + lengths[:-1]) / (16 * _MAX_CURVE_ERROR)))
    return points[np.r_[True, np.diff(np.floor(cumulative), prepend=0) > 0, True]]
