"""The forest plot: each result with and without the prior, beside its numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import logit

from priorlens.report.context.forest import ForestGroup, ForestRow, Interval
from priorlens.report.figures.labels import fit_text, measure_text
from priorlens.report.figures.outcomes import OUTCOME_MARKERS
from priorlens.report.figures.panel import LegendEntry, Panel
from priorlens.report.figures.styles import (
    AXIS_LINE,
    BOLD_TEXT,
    DATA_COLOR,
    GREY_TEXT,
    INK,
    LIGHT_GREY,
    PLAIN_TEXT,
    PRIOR_TINT,
    THRESHOLD_LINE,
    VIEW_MARKERS,
    LineStyle,
    TextStyle,
)
from priorlens.report.figures.ticks import (
    Ticks,
    get_linear_ticks,
    get_probability_ticks,
    get_ratio_ticks,
    pad_range,
)
from priorlens.results.details import Array

_HEADINGS = ("Without the prior", "With the prior", "Prior’s share")
_EMPTY_CELL = "–"
_LINE_HEIGHT = 3.4  # of a title or a heading
_COLUMN_GAP = 4.0
_MARK_WIDTH = 3.2
_MIN_WIDE_LAYOUT = 120
_MAX_LOG_ODDS = 12.0
_MAX_RANGE_GROWTH = 1.7
_PRIOR_BAND = LineStyle(PRIOR_TINT, 8.5)
_INTERVAL_LINES = {"data": LineStyle(DATA_COLOR, 0.6), "posterior": LineStyle(INK, 0.9)}
_MARKERS = {view: replace(style, size=style.size - 0.5) for view, style in VIEW_MARKERS.items()}


@dataclass(frozen=True)
class _Geometry:
    """The vertical layout. Offsets are upwards from the centre of a row's intervals."""

    header_height: float
    row_height: float
    name_height: float  # of a line of its own above the intervals
    axis_height: float
    interval_offset: float  # of the data's interval; the posterior's is as far below
    text_offsets: tuple[float, float, float]  # of the data's, the posterior's and the share's text
    data_text: TextStyle


_WIDE = _Geometry(5.5, 4.2, 0, 5.2, 0.72, (0, 0, 0), PLAIN_TEXT)
# The two estimates share a column, each beside its interval.
_NARROW = _Geometry(11, 5.6, 3.4, 7.8, 1.3, (1.3, -1.3, 4.2), TextStyle(DATA_COLOR))


@dataclass(frozen=True)
class _Layout:
    """The x coordinates of the plot's edges, and of each text column's right edge."""

    geometry: _Geometry
    plot_left: float
    plot_right: float
    text_rights: tuple[float, ...]  # the last column is omitted if no row has a share

    @classmethod
    def from_rows(cls, panel: Panel, rows: Sequence[ForestRow]) -> Self:
        geometry, right = _get_geometry(panel.width), panel.right - 0.3
        data_width, posterior_width, share_width = (
            _COLUMN_GAP + max(map(measure_text, column))
            for column in zip(_HEADINGS, *map(_get_texts, rows), strict=True)
        )
        has_share = any(row.share_text != _EMPTY_CELL for row in rows)
        if geometry is _NARROW:
            plot_right = right - max(data_width, posterior_width)
            return cls(geometry, panel.left + _MARK_WIDTH, plot_right, (right,) * (2 + has_share))
        posterior_right = right - share_width * has_share
        text_rights = (posterior_right - posterior_width, posterior_right, right)
        plot_right = text_rights[0] - data_width
        name_width = _MARK_WIDTH + max(measure_text(row.name) for row in rows) + _COLUMN_GAP
        name_width = min(max(name_width, 24), 0.6 * (plot_right - panel.left))
        return cls(geometry, panel.left + name_width, plot_right, text_rights[: 2 + has_share])


def _get_geometry(width: float) -> _Geometry:
    return _NARROW if width < _MIN_WIDE_LAYOUT else _WIDE


def _get_texts(row: ForestRow) -> tuple[str, str, str]:
    return row.data_text, row.posterior_text, row.share_text


def _get_group_height(group: ForestGroup, geometry: _Geometry) -> float:
    line_count = bool(group.title) + sum(bool(row.heading) for row in group.rows)
    rows_height = len(group.rows) * (geometry.row_height + geometry.name_height)
    return line_count * _LINE_HEIGHT + rows_height + geometry.axis_height


def get_intervals_height(width: float, groups: Sequence[ForestGroup]) -> float:
    geometry = _get_geometry(width)
    return geometry.header_height + sum(_get_group_height(group, geometry) for group in groups)


def _transform(values: Sequence[float | None], scale: str) -> Array:
    array = np.array(values, float)
    if scale == "probability":
        return logit(array).clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS)
    return np.log(array) if scale == "log" else array


def _get_intervals(group: ForestGroup, view: str) -> Array:
    """The lower end, centre and upper end of each row, on the axis's scale."""
    intervals = (getattr(row, view) or Interval(None) for row in group.rows)
    return np.array([_transform((i.lower, i.centre, i.upper), group.scale) for i in intervals])


def _get_ticks(plot: Panel, group: ForestGroup) -> Ticks:
    low, high = plot.x_range
    if group.scale == "probability":
        return get_probability_ticks(low, high, 9.5 * (high - low) / plot.width, group.thresholds)
    if group.scale == "log":
        return get_ratio_ticks(low, high)
    return get_linear_ticks(low, high, 6 if plot.width > 45 else 4)


def _draw_intervals(plot: Panel, intervals: Array, y: Array, style: LineStyle) -> None:
    """A side whose end is unknown, because no draws reach it, is dotted as far as the edge."""
    ends, centres = intervals[:, ::2], intervals[:, 1:2]
    is_unknown = np.isnan(ends) & ~np.isnan(centres)
    plot.draw_segments(np.where(is_unknown, centres, ends), y[:, None], style)
    if is_unknown.any():
        edges = np.where(is_unknown, plot.x_range, centres)
        plot.draw_segments(edges, y[:, None], replace(style, dashes=THRESHOLD_LINE.dashes))


def _draw_group_plot(plot: Panel, group: ForestGroup, row_y: Array, geometry: _Geometry) -> None:
    """`plot` spans the rows; its y coordinates are millimetres."""
    prior, data, posterior = (_get_intervals(group, view) for view in VIEW_MARKERS)
    thresholds = _transform(group.thresholds, group.scale)
    essential = [*thresholds, *prior[:, 1], *data.flat, *posterior.flat]
    narrow, wide = pad_range(essential), pad_range([*essential, *prior.flat])
    # A vague prior's interval is clipped, or it would compress all the others.
    plot.x_range = wide if np.ptp(wide) < _MAX_RANGE_GROWTH * np.ptp(narrow) else narrow
    plot.y_range = plot.bottom, plot.top
    plot.draw_segments(prior[:, ::2], row_y[:, None], _PRIOR_BAND)
    # Interrupted at each line of text between the rows.
    runs = np.split(row_y, np.flatnonzero(np.diff(row_y) < -1.1 * geometry.row_height) + 1)
    spans = [
        [run[0] + geometry.row_height / 2, run[-1] - geometry.row_height / 2 - 0.3] for run in runs
    ]
    for threshold in thresholds:
        plot.draw_segments(threshold, spans, THRESHOLD_LINE)
    has_intervals = group.scale != "probability"
    if not has_intervals:
        plot.draw_segments(plot.x_range, row_y[:, None], LineStyle(LIGHT_GREY, 0.3))
        plot.draw_markers(prior[:, 1], row_y, _MARKERS["prior"])
    for view, values, direction in (("data", data, 1), ("posterior", posterior, -1)):
        y = row_y + direction * geometry.interval_offset * has_intervals
        if has_intervals:
            _draw_intervals(plot, values, y, _INTERVAL_LINES[view])
        plot.draw_markers(values[:, 1], y, _MARKERS[view])


def _draw_texts(panel: Panel, layout: _Layout, texts: Sequence[str], y: float) -> None:
    styles = layout.geometry.data_text, PLAIN_TEXT, PLAIN_TEXT
    columns = zip(layout.text_rights, layout.geometry.text_offsets, texts, styles, strict=False)
    for x, offset, text, style in columns:
        panel.drawing.add_label(x, y + offset, text, "right", style)


def _draw_row_text(panel: Panel, layout: _Layout, row: ForestRow, y: float) -> None:
    drawing, name_left = panel.drawing, panel.left + _MARK_WIDTH
    name_y = y + layout.geometry.text_offsets[-1]
    name_right = panel.right - 10 if layout.geometry is _NARROW else layout.plot_left - 1.5
    if marker := OUTCOME_MARKERS.get(row.outcome):
        drawing.add_markers(panel.left + 1.1, name_y, marker)
    else:
        drawing.add_label(panel.left + 1.1, name_y, row.outcome.mark, style=GREY_TEXT)
    drawing.add_label(name_left, name_y, fit_text(row.name, name_right - name_left), "left")
    _draw_texts(panel, layout, _get_texts(row), y)


def _draw_group(panel: Panel, layout: _Layout, group: ForestGroup, top: float) -> None:
    drawing, geometry, y, row_y = panel.drawing, layout.geometry, top, []

    def add_line(text: str | None, style: TextStyle) -> float:
        """Returns the height that the line takes."""
        if text:
            text = fit_text(text, panel.width, style)
            drawing.add_label(panel.left, y - 1.9, text, "left", style)
        return _LINE_HEIGHT if text else 0

    y -= add_line(group.title, BOLD_TEXT)
    plot_top = y
    for row in group.rows:
        y -= add_line(row.heading, GREY_TEXT) + geometry.name_height + geometry.row_height
        row_y.append(y + geometry.row_height / 2)
        _draw_row_text(panel, layout, row, row_y[-1])
    plot = Panel(drawing, layout.plot_left, y - 0.3, layout.plot_right, plot_top)
    _draw_group_plot(plot, group, np.array(row_y), geometry)
    plot.draw_x_axis("", _get_ticks(plot, group))
    # Where there is room, beside the ticks, so that a further group adds only one line.
    x, label_y = (plot.left, y - 5.5) if geometry is _NARROW else (plot.right + 6, y - 2.8)
    drawing.add_label(x, label_y, fit_text(group.axis_label, panel.right - x), "left", GREY_TEXT)


def _list_prior_keys(groups: Sequence[ForestGroup]) -> list[LegendEntry]:
    scales = {group.scale for group in groups if any(row.prior for row in group.rows)}
    keys: list[LegendEntry] = []
    if scales - {"probability"}:
        keys.append(("Prior interval", replace(_PRIOR_BAND, width=6)))
    if "probability" in scales:
        keys.append(("Prior probability", _MARKERS["prior"]))
    return keys


def _draw_header(panel: Panel, layout: _Layout, groups: Sequence[ForestGroup]) -> None:
    drawing, geometry = panel.drawing, layout.geometry
    y = panel.top - 2.4 - geometry.text_offsets[-1]
    legend_right = layout.text_rights[0] - measure_text(_HEADINGS[0]) - 5
    legend_left = min(layout.plot_left, legend_right - 48)
    legend = Panel(drawing, legend_left, panel.bottom, legend_right, y + 1)
    legend.draw_legend(_list_prior_keys(groups))
    _draw_texts(panel, layout, _HEADINGS, y)
    for index, view in enumerate(("data", "posterior")):
        x = layout.text_rights[index] - measure_text(_HEADINGS[index]) - 1.3
        drawing.add_markers(x, y + geometry.text_offsets[index], _MARKERS[view])
    rule_y = [[panel.top - 0.2], [panel.top - geometry.header_height + 0.9]]
    drawing.add_segments([panel.left, panel.right], rule_y, replace(AXIS_LINE, color=INK))


def draw_intervals(panel: Panel, groups: Sequence[ForestGroup]) -> None:
    layout = _Layout.from_rows(panel, [row for group in groups for row in group.rows])
    _draw_header(panel, layout, groups)
    top = panel.top - layout.geometry.header_height
    for group in groups:
        _draw_group(panel, layout, group, top)
        top -= _get_group_height(group, layout.geometry)
