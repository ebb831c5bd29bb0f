"""The panels of a fitted model: power-scaling, and the posterior predictive check."""

import numpy as np

from priorlens.report.figures.labels import fit_text, measure_text
from priorlens.report.figures.panel import Panel
from priorlens.report.figures.styles import (
    AXIS_LINE,
    DATA_COLOR,
    LIGHT_GREY,
    PRIOR_COLOR,
    VIEW_LINES,
    LineStyle,
)
from priorlens.report.figures.ticks import PERCENT_TICKS, get_linear_ticks, pad_range
from priorlens.results.draws import SENSITIVITY_THRESHOLD, DrawsSummary, PredictiveCheck

_ROW_HEIGHT = 3.2
_HEADING_HEIGHT, _AXIS_HEIGHT = 5.0, 8.5
_COLUMN_GAP = 5.0
_OBSERVED_LINE = LineStyle(DATA_COLOR, 1.2)
_REPLICATED_LINE = LineStyle(VIEW_LINES["posterior"].color, 0.7)


def _list_columns(summary: DrawsSummary) -> list[tuple[str, str, list[float]]]:
    """The heading, the colour and the sensitivities of each column of bars."""
    parameters, has_terms = summary.parameters, len(summary.prior_terms) > 1
    prefix = "Prior on " if summary.terms_name_parameters else ""
    columns = [
        (prefix + term, PRIOR_COLOR, [entry.prior_sensitivities[term] for entry in parameters])
        for term in (summary.displayed_terms if has_terms else ())
    ]
    combined = [entry.combined_sensitivity or 0.0 for entry in parameters]
    columns.append(("All priors" if has_terms else "Prior", PRIOR_COLOR, combined))
    if summary.has_likelihood:
        values = [entry.likelihood_sensitivity or 0.0 for entry in parameters]
        columns.append(("Likelihood", DATA_COLOR, values))
    return columns


def get_power_scaling_height(width: float, summary: DrawsSummary) -> float:
    return _HEADING_HEIGHT + _AXIS_HEIGHT + _ROW_HEIGHT * (len(summary.parameters) + 0.4)


def draw_power_scaling(panel: Panel, summary: DrawsSummary) -> None:
    """A bar for each parameter and density, on one scale. Bars under the threshold are grey."""
    names, columns = [entry.name for entry in summary.parameters], _list_columns(summary)
    label_width = min(max(map(measure_text, names)), 0.25 * panel.width)
    panel.add_margins(label_width + 2.5, _AXIS_HEIGHT, 1, _HEADING_HEIGHT)
    panel.y_range = (-len(names) + 0.3, 0.7)
    for row, name in enumerate(names):
        panel.draw_row_label(-row, name, label_width + 0.5)
    limit = 1.15 * max(2 * SENSITIVITY_THRESHOLD, *(max(values) for *_, values in columns))
    pitch = (panel.width + _COLUMN_GAP) / len(columns)
    for index, (heading, color, values) in enumerate(columns):
        left = panel.left + index * pitch
        right = left + pitch - _COLUMN_GAP
        column = Panel(
            panel.drawing, left, panel.bottom, right, panel.top, (0, limit), panel.y_range
        )
        panel.drawing.add_label(left, panel.top + 2, fit_text(heading, pitch - 1), "left")
        for row, value in enumerate(values):
            fill = color if value >= SENSITIVITY_THRESHOLD else LIGHT_GREY
            column.draw_box((0, value), (-row - 0.33, -row + 0.33), fill)
        column.draw_vertical_line(0, AXIS_LINE)
        column.draw_vertical_line(SENSITIVITY_THRESHOLD)
        column.draw_x_axis("", get_linear_ticks(0, limit, 4 if pitch > 35 else 2))
    centre = (panel.left + panel.right) / 2
    panel.drawing.add_label(centre, panel.bottom - 6, "Power-scaling sensitivity")


def draw_predictive_check(panel: Panel, check: PredictiveCheck) -> None:
    """The observed distribution function, over the median and the interval of the replicates'."""
    panel.add_margins(14)
    panel.draw_legend([("Observed", _OBSERVED_LINE), ("Replicated", _REPLICATED_LINE)])
    panel.x_range, panel.y_range = pad_range(check.grid), (0, 1.03)
    # Right-continuous steps, from the left edge to the right one.
    x = np.concatenate([panel.x_range[:1], check.grid.repeat(2), panel.x_range[1:]])
    observed, lower, median, upper = (
        np.concatenate([[0], ecdf]).repeat(2)
        for ecdf in (check.observed_ecdf, *check.replicated_ecdfs)
    )
    panel.draw_area([*x, *x[::-1]], [*lower, *upper[::-1]], "#dcdcd8")
    panel.draw_line(x, median, _REPLICATED_LINE)
    panel.draw_line(x, observed, _OBSERVED_LINE)
    panel.draw_x_axis("Value of an observation")
    panel.draw_y_axis("Cumulative proportion", PERCENT_TICKS)
