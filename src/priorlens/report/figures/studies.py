"""Panels for a meta-analysis: the forest plot and the between-study SD."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from priorlens.report.context.claim import ClaimView
from priorlens.report.figures.labels import fit_text, measure_text
from priorlens.report.figures.panel import Panel
from priorlens.report.figures.styles import (
    AXIS_LINE,
    BOLD_TEXT,
    DATA_COLOR,
    GREY,
    INK,
    PLAIN_TEXT,
    VIEW_MARKERS,
    LineStyle,
    MarkerStyle,
)
from priorlens.report.figures.ticks import get_probability_ticks, get_ratio_ticks, pad_range
from priorlens.report.figures.trials import draw_comparison, draw_density_curves
from priorlens.report.filters.numbers import format_whole_percent
from priorlens.report.filters.text_filters import convert_to_text
from priorlens.results.columns import SUMMARY_COLUMNS
from priorlens.results.details import Curves
from priorlens.results.trials import Interval, MetaAnalysisSummary, StudyResult

_ROW_HEIGHT = 3.3
_MARGINS = 14.0  # the heading and the axis
_POOLED_ROWS = 3
_COLUMN_GAP = 3.5
_MIN_WIDTH_FOR_COUNTS = 120
_MIN_WIDTH_FOR_WEIGHTS = 95
_MAX_LOG_ODDS = 9.3


class _Row(NamedTuple):
    name: str
    interval: Interval
    line: LineStyle
    marker: MarkerStyle
    study: StudyResult | None = None


def _list_rows(summary: MetaAnalysisSummary, claim: ClaimView) -> list[_Row]:
    max_weight = max(study.weight for study in summary.studies)
    rows = [
        _Row(
            study.name,
            study.interval,
            LineStyle(GREY, 0.6),
            MarkerStyle(GREY, "square", 1.2 + 2.8 * (study.weight / max_weight) ** 0.5),
            study,
        )
        for study in summary.plotted_studies
    ]
    for view, name, color in (("data", "without", DATA_COLOR), ("posterior", "with", INK)):
        centre, _, lower, upper = (claim.detail.row[column] for column in SUMMARY_COLUMNS[view])
        interval = Interval(centre, lower, upper)
        rows.append(
            _Row(f"Pooled, {name} the prior", interval, LineStyle(color), VIEW_MARKERS[view])
        )
    marker = replace(VIEW_MARKERS["posterior"], fill="hollow")
    return [
        *rows,
        _Row("New study, with the prior", summary.prediction, LineStyle(INK, 0.6), marker),
    ]


def _format_cells(row: _Row, claim: ClaimView, has_counts: bool) -> list[str]:
    values = (row.interval.estimate, row.interval.lower, row.interval.upper)
    view = "data" if row.study or row.marker == VIEW_MARKERS["data"] else "posterior"
    estimate = claim.format_estimate(*values, view)
    assert estimate
    cells = [convert_to_text(estimate.__html__())]
    cells.append(convert_to_text(format_whole_percent(row.study.weight, True)) if row.study else "")
    if has_counts:
        counts = row.study and row.study.counts
        arms = (counts.treatment, counts.control) if counts else (None, None)
        cells[:0] = (f"{arm.events:,.0f}/{arm.trials:,.0f}" if arm else "" for arm in arms)
    return cells


def get_forest_height(width: float, summary: MetaAnalysisSummary, *_: object) -> float:
    return _MARGINS + _ROW_HEIGHT * (len(summary.plotted_studies) + _POOLED_ROWS + 0.5)


def draw_forest(panel: Panel, summary: MetaAnalysisSummary, claim: ClaimView, label: str) -> None:
    rows, drawing, is_ratio = _list_rows(summary, claim), panel.drawing, claim.analysis.ratio_scale
    has_counts = bool(summary.participant_count) and panel.width >= _MIN_WIDTH_FOR_COUNTS
    headings = ["Treatment", "Control"] * has_counts + ["Estimate (interval)", "Weight"]
    table = [headings, *(_format_cells(row, claim, has_counts) for row in rows)]
    if panel.width < _MIN_WIDTH_FOR_WEIGHTS:  # the markers' sizes still show them
        table = [cells[:-1] for cells in table]
    y = panel.top - 2.4 - _ROW_HEIGHT * np.array([0, *np.arange(len(rows)) + 1.4])
    y[-_POOLED_ROWS:] -= _ROW_HEIGHT / 2
    right = panel.right - 0.3
    for column in reversed(list(zip(*table, strict=True))):
        for text, text_y in zip(column, y, strict=True):
            if text:
                drawing.add_label(right, text_y, fit_text(text, 0.3 * panel.width), "right")
        right -= min(max(map(measure_text, column)), 0.3 * panel.width) + _COLUMN_GAP
    name_width = max(measure_text(row.name, BOLD_TEXT) for row in rows)
    name_width = min(name_width, 0.56 * (right - panel.left))
    drawing.add_label(panel.left, y[0], "Study", "left")
    for row, text_y in zip(rows, y[1:], strict=True):
        style = PLAIN_TEXT if row.study else BOLD_TEXT
        drawing.add_label(panel.left, text_y, fit_text(row.name, name_width, style), "left", style)
    rule_y = [[panel.top - 0.2], [y[0] - 2.2]]
    drawing.add_segments([panel.left, panel.right], rule_y, replace(AXIS_LINE, color=INK))

    transform = np.log if is_ratio else np.asarray
    values = transform(
        [(row.interval.lower, row.interval.estimate, row.interval.upper) for row in rows]
    )
    boundaries = transform(claim.boundaries or (claim.analysis.null_value,))
    plot = Panel(drawing, panel.left + name_width + 2, y[-1] - 2.2, right, y[0] - 2.2)
    plot.x_range, plot.y_range = pad_range([*values.flat, *boundaries]), (plot.bottom, plot.top)
    for boundary in boundaries:
        plot.draw_vertical_line(boundary)
    for row, (lower, centre, upper), row_y in zip(rows, values, y[1:], strict=True):
        plot.draw_line([lower, upper], [row_y, row_y], row.line)
        plot.draw_markers(centre, row_y, row.marker)
    plot.draw_x_axis(label, get_ratio_ticks(*plot.x_range) if is_ratio else None)


def draw_between_sd(panel: Panel, curves: Curves, label: str) -> None:
    names = {"prior": "Half-normal", "data": "Without the prior", "posterior": "With it"}
    draw_density_curves(panel, curves, names)
    panel.draw_x_axis(label)


def draw_scale_sensitivity(panel: Panel, summary: MetaAnalysisSummary, level: float) -> None:
    curves = summary.scale_sensitivity
    assert curves
    log_odds = {view: logit(y).clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS) for view, y in curves.y.items()}
    panel.add_margins(15)
    panel.x_range = pad_range(np.log(curves.x), 0)
    panel.y_range = low, high = pad_range([*np.ravel(list(log_odds.values())), logit(level)], 0.08)
    for values in log_odds.values():  # a curve ends where it leaves the axis's range
        is_clipped = np.abs(values) == _MAX_LOG_ODDS
        if not is_clipped.all():
            values[
                is_clipped & np.append(is_clipped[1:], True) & np.append(True, is_clipped[:-1])
            ] = np.nan
    draw_comparison(panel, Curves(np.log(curves.x), log_odds))
    panel.draw_horizontal_line(logit(level))
    if summary.between_sd_scale:
        panel.draw_vertical_line(np.log(summary.between_sd_scale))
    panel.draw_x_axis("Scale of the between-study prior", get_ratio_ticks(*panel.x_range))
    panel.draw_y_axis("Probability", get_probability_ticks(low, high, (high - low) / 8, [level]))
