"""Panels about all the rows of an analysis."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from scipy.special import logit

from priorlens.report.context.outcome import Outcome
from priorlens.report.figures.labels import measure_text
from priorlens.report.figures.outcomes import NOTABLE_OUTCOMES, OUTCOME_MARKERS, get_outcome_label
from priorlens.report.figures.panel import LegendEntry, Panel
from priorlens.report.figures.styles import (
    AXIS_LINE,
    GREY,
    LIGHT_GREY,
    PRIOR_COLOR,
    THRESHOLD_LINE,
    VIEW_LINES,
    WHITE,
    LineStyle,
    MarkerStyle,
)
from priorlens.report.figures.ticks import (
    UNIT_TICKS,
    Ticks,
    get_linear_ticks,
    get_probability_ticks,
    get_ratio_ticks,
    pad_range,
)
from priorlens.report.filters.text_filters import capitalize_first_word
from priorlens.results.analyses import PermutationTest
from priorlens.results.details import Array
from priorlens.results.rules import SENSITIVITY_WEIGHTS

if TYPE_CHECKING:
    from priorlens.report.context.analysis import AnalysisView

_MAX_LOG_ODDS = 12.0
_GROUP_HEIGHT = 4.0


def _list_notable_outcomes(analyses: Sequence[AnalysisView]) -> list[Outcome]:
    return [key for key in NOTABLE_OUTCOMES if any(view.counts.sum(key) for view in analyses)]


def _get_coordinates(analysis: AnalysisView, rows: pl.DataFrame) -> Array:
    """Each row's result without and with the prior, on the axes' scale."""
    if analysis.is_continuous:
        estimates = rows.select("data_estimate", "posterior_mean").to_numpy()
        return np.log(estimates) if analysis.ratio_scale else estimates
    probabilities = rows.select("data_probability", "posterior_probability").to_numpy()
    return logit(probabilities).clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS)


def _get_scatter_ticks(analysis: AnalysisView, limits: tuple[float, float], gap: float) -> Ticks:
    """`gap` is the minimum distance between probability ticks, as a fraction of the axis."""
    if not analysis.is_continuous:
        return get_probability_ticks(*limits, gap * (limits[1] - limits[0]))
    return get_ratio_ticks(*limits) if analysis.ratio_scale else get_linear_ticks(*limits)


def get_scatter_height(width: float, analysis: AnalysisView, label: str) -> float:
    """The legend takes about one line for each outcome."""
    return 46 + 3 * len(_list_notable_outcomes([analysis]))


def draw_scatter(panel: Panel, analysis: AnalysisView, label: str) -> None:
    rows = analysis.reported_rows
    (x, y), outcomes = _get_coordinates(analysis, rows).T, rows["outcome"]
    remaining = np.isfinite(x + y) & (outcomes != Outcome.NOT_ASSESSED.value).to_numpy()
    panel.x_range, panel.y_range = pad_range(x[remaining]), pad_range(y[remaining])
    layers = []
    for outcome in NOTABLE_OUTCOMES:
        if (mask := remaining & (outcomes == outcome.value).to_numpy()).any():
            layers.append((get_outcome_label(analysis, outcome), mask, OUTCOME_MARKERS[outcome]))
            remaining = remaining & ~mask
    if remaining.any():
        name = get_outcome_label(analysis, Outcome.NEITHER) if analysis.claim else ""
        layers.append(
            (name, remaining, replace(OUTCOME_MARKERS[Outcome.NEITHER], color=LIGHT_GREY))
        )
    panel.add_margins(14)
    if legend := [(name, style) for name, _, style in layers if name]:
        panel.draw_legend(legend, panel.left - 12)
    marker_scale = 0.6 if len(x) > 200 else 0.85
    # The smallest layers go on top, where they cannot be hidden.
    for _, mask, style in sorted(layers, key=lambda layer: -layer[1].sum()):
        panel.draw_markers(x[mask], y[mask], replace(style, size=marker_scale * style.size))
    diagonal = max(panel.x_range[0], panel.y_range[0]), min(panel.x_range[1], panel.y_range[1])
    if diagonal[0] < diagonal[1]:
        panel.draw_line(diagonal, diagonal, THRESHOLD_LINE)
    x_ticks = _get_scatter_ticks(analysis, panel.x_range, 9 / panel.width)
    panel.draw_x_axis(f"{capitalize_first_word(label)}, without the prior", x_ticks)
    panel.draw_y_axis(
        "With the prior", _get_scatter_ticks(analysis, panel.y_range, 4 / panel.height)
    )


def draw_support_by_weight(panel: Panel, analysis: AnalysisView) -> None:
    retained, gained = analysis.checks.retained_by_weight, analysis.checks.gained_by_weight
    assert retained is not None and gained is not None
    total_line = LineStyle(GREY, 0.7, (1.5, 1.2))
    panel.add_margins(15)
    panel.y_range = (0, 1.06 * max((retained + gained).max(), 1))
    if gained.any():
        legend = [
            ("All", total_line),
            ("Those supported with the stated prior", VIEW_LINES["posterior"]),
        ]
        panel.draw_legend(legend)
        panel.draw_line(SENSITIVITY_WEIGHTS, retained + gained, total_line)
    panel.draw_line(SENSITIVITY_WEIGHTS, retained, VIEW_LINES["posterior"])
    panel.draw_x_axis("Power-prior exponent", UNIT_TICKS)
    panel.draw_y_axis("Number supported", get_linear_ticks(*panel.y_range, 6, integer=True))


def draw_calibration(panel: Panel, analysis: AnalysisView, source: str | None = None) -> None:
    """A histogram of the prior predictive p-values, of the rows with `prior_source` `source`."""
    table = analysis.findings.table
    p_values = table["conflict_p"]
    if source is not None:
        p_values = p_values.filter(table["prior_source"] == str(source))
    bin_count = 20 if p_values.count() > 200 else 5
    counts, edges = np.histogram(p_values.drop_nulls().to_numpy(), bin_count, (0, 1))
    panel.add_margins(14)
    panel.y_range = (0, 1.06 * max(int(counts.max()), 1))
    panel.draw_area(np.repeat(edges, 2), [0, *np.repeat(counts, 2), 0], LIGHT_GREY)
    panel.draw_horizontal_line(counts.mean())
    panel.draw_x_axis("Prior predictive p-value", UNIT_TICKS)
    panel.draw_y_axis("Count", get_linear_ticks(*panel.y_range, 4, integer=True))


def draw_permutations(panel: Panel, test: PermutationTest) -> None:
    gains = {"Permuted": 0.0, "As matched": test.gain / test.row_count}
    if test.gain_if_flipped is not None:
        gains["Signs reversed"] = (test.gain + test.gain_if_flipped) / test.row_count
    gain_range = [gain / test.row_count for gain in test.gain_range]
    panel.add_margins(19)
    panel.x_range = pad_range([*gains.values(), *gain_range], 0.12)
    panel.y_range = (0.4 - len(gains), 0.6)
    panel.draw_box(gain_range, panel.y_range)
    panel.draw_vertical_line(0)
    for index, (name, gain) in enumerate(gains.items()):
        panel.draw_line([0, gain], [-index, -index], AXIS_LINE)
        panel.draw_markers(gain, -index, MarkerStyle(PRIOR_COLOR if index else GREY, size=4.5))
        panel.draw_row_label(-index, name, 18)
    panel.draw_x_axis("Mean gain in log predictive density")


def _get_bar_color(outcome: Outcome) -> str:
    style = OUTCOME_MARKERS[outcome]
    return WHITE if style.fill == "hollow" else style.color


def get_groups_height(width: float, analyses: Sequence[AnalysisView]) -> float:
    legend_row_count = -(-len(_list_notable_outcomes(analyses)) // max(int(width // 70), 1))
    return 12 + 3 * legend_row_count + _GROUP_HEIGHT * len(analyses)


def draw_groups(panel: Panel, analyses: Sequence[AnalysisView]) -> None:
    """A stacked bar of outcome counts for each value of `by`."""
    outcomes = _list_notable_outcomes(analyses)
    names = [
        f"{group.column} {group.value}" if (group := view.findings.group) else view.name
        for view in analyses
    ]
    counts = np.array([[0, *map(view.counts.sum, outcomes)] for view in analyses]).cumsum(1)
    totals = [
        f"{view.counts.supported:,} of {view.counts.assessed:,} supported" for view in analyses
    ]
    margin = min(max(map(measure_text, names)) + 2, 0.3 * panel.width)
    legend: list[LegendEntry] = [
        (get_outcome_label(analyses[0], outcome), OUTCOME_MARKERS[outcome]) for outcome in outcomes
    ]
    panel.top -= 1
    panel.draw_legend(legend)
    panel.add_margins(margin, right=max(map(measure_text, totals)) + 3, top=0)
    panel.x_range, panel.y_range = (0, max(int(counts.max()), 1)), (0.4 - len(analyses), 0.5)
    for index, (name, total, ends) in enumerate(zip(names, totals, counts, strict=True)):
        y = panel.map_y([-index - 0.32, -index + 0.32])
        for outcome, start, end in zip(outcomes, ends, ends[1:], strict=False):
            if end > start:
                outline = LineStyle(OUTCOME_MARKERS[outcome].color, 0.4)
                x = panel.map_x([start, end])
                panel.drawing.add_rectangle(x, y, _get_bar_color(outcome), outline)
        panel.draw_row_label(-index, name, margin - 1)
        panel.drawing.add_label(panel.drawing.width - 0.3, y.mean(), total, "right")
    panel.draw_x_axis("Count", get_linear_ticks(*panel.x_range, integer=True))
