"""Panels about one claim."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import logit

from priorlens.report.figures.panel import LegendEntry, Panel
from priorlens.report.figures.styles import (
    DATA_COLOR,
    INK,
    PRIOR_COLOR,
    VIEW_LINES,
    VIEW_MARKERS,
    LineStyle,
    MarkerStyle,
)
from priorlens.report.figures.ticks import (
    PERCENT_TICKS,
    UNIT_TICKS,
    get_probability_ticks,
    get_ratio_ticks,
    pad_range,
)
from priorlens.report.filters import numbers
from priorlens.report.filters.text_filters import convert_to_text
from priorlens.results.alternative import REFERENCE_PRIOR, STATED_PRIOR
from priorlens.results.details import Array, RowPlots

if TYPE_CHECKING:
    from priorlens.report.context.claim import ClaimView

_MAX_EVIDENCE_TERMS = 4
_MAX_PEAK_RATIO = 12  # beyond this, the lower curve is indistinguishable from the axis
_ALTERNATIVE_COLORS = (PRIOR_COLOR, "#2f8a64", "#a4509b", "#8a8a8a", "#b3362c")
_ALTERNATIVE_DASHES = ((3.8, 1.8), (1, 1.3), (7, 1.8), ())


def _get_plots(claim: ClaimView) -> RowPlots:
    assert claim.detail.plots is not None
    return claim.detail.plots


def _convert_to_axis_scale(claim: ClaimView, value: float) -> float:
    return float(np.log(value)) if claim.analysis.ratio_scale else value


def _get_boundaries(claim: ClaimView) -> list[float]:
    return [_convert_to_axis_scale(claim, boundary) for boundary in claim.boundaries]


def _draw_parameter_axis(panel: Panel, claim: ClaimView, label: str) -> None:
    ticks = get_ratio_ticks(*panel.x_range) if claim.analysis.ratio_scale else None
    panel.draw_x_axis(label, ticks)


def _shade_claim_region(panel: Panel, claim: ClaimView) -> None:
    boundaries = _get_boundaries(claim)
    limits = {"above": [*boundaries, np.inf], "below": [-np.inf, *boundaries], "within": boundaries}
    if claim.region in limits:
        panel.draw_box(limits[claim.region], panel.y_range)
    for boundary in boundaries:
        panel.draw_vertical_line(boundary)


def _get_peak(density: Array) -> float:
    """Ignores a pole at either end of the range."""
    finite = density[np.isfinite(density)]
    peaks_at_end = density.argmax() in (0, len(density) - 1)
    return float(np.quantile(finite, 0.9) if peaks_at_end else finite.max())


def _draw_point_mass(panel: Panel, value: float, masses: dict[str, float]) -> None:
    """A stem for each view. Its height is the probability, as a fraction of the panel's."""
    x = float(panel.map_x(value))
    for index, (view, mass) in enumerate(masses.items()):
        stem_x, tip = x + index - 0.5, panel.bottom + 0.95 * panel.height * mass
        panel.drawing.add_line([stem_x, stem_x], [panel.bottom, tip], VIEW_LINES[view])
        panel.drawing.add_markers(stem_x, tip, VIEW_MARKERS[view])
    prior, posterior = (convert_to_text(numbers.format_percent(mass)) for mass in masses.values())
    text = f"No effect: {prior} → {posterior}"
    if x < (panel.left + panel.right) / 2:
        panel.drawing.add_label(x + 2, panel.top - 1.2, text, "left")
    else:
        panel.drawing.add_label(x - 2, panel.top - 1.2, text, "right")


def draw_densities(panel: Panel, claim: ClaimView, label: str) -> None:
    curves = _get_plots(claim).densities
    assert curves is not None
    views = [view for view in VIEW_LINES if view in curves.y]
    peaks = {view: _get_peak(curves.y[view]) or 1.0 for view in views}
    is_rescaled = max(peaks.values()) > _MAX_PEAK_RATIO * min(peaks.values())
    point_masses = [part for part in claim.diagnostics.parts if part.kind == "point"]
    panel.add_margins(5)
    panel.draw_legend([(view.capitalize(), VIEW_LINES[view]) for view in views])
    panel.x_range = pad_range(curves.x, 0.01 if curves.x[0] < 0 else 0)
    headroom = 1.25 if point_masses else 1.06
    panel.y_range = (0, headroom * (1 if is_rescaled else max(peaks.values())))
    _shade_claim_region(panel, claim)
    for view in views:
        density = curves.y[view] / (peaks[view] if is_rescaled else 1)
        panel.draw_line(curves.x, density, VIEW_LINES[view])
    for part in point_masses:
        masses = {"prior": part.prior_weight, "posterior": part.posterior_weight}
        _draw_point_mass(panel, part.parameters["value"], masses)
    _draw_parameter_axis(panel, claim, label)
    panel.draw_y_axis("Density, rescaled" if is_rescaled else "Density", [])


def _draw_arrow(panel: Panel, start: float, end: float, row: float, color: str) -> None:
    (tail, tip), y = panel.map_x([start, end]), panel.map_y(row)
    half_height = min(1.4, 0.3 * panel.height / (panel.y_range[1] - panel.y_range[0]))
    if abs(tip - tail) < 0.3:
        panel.drawing.add_line([tip, tip], [y - half_height, y + half_height], LineStyle(color))
        return
    head_base = tip - np.clip(tip - tail, -1.4, 1.4)
    heights = y + half_height * np.array([-1, -1, 0, 1, 1])
    panel.drawing.add_polygon([tail, head_base, tip, head_base, tail], heights, color)


def draw_log_odds(panel: Panel, claim: ClaimView, label: str) -> None:
    """The prior's log odds and each log likelihood ratio, as arrows that sum to the posterior."""
    prior, *evidence = claim.diagnostics.log_odds_terms
    evidence = evidence if len(evidence) <= _MAX_EVIDENCE_TERMS else [sum(evidence)]
    names = ["Data"] if len(evidence) == 1 else [f"Assay {n + 1}" for n in range(len(evidence))]
    sums = np.cumsum([prior, *evidence])
    threshold = float(logit(claim.level))
    panel.add_margins(13, right=2)
    low, high = pad_range([*sums, threshold, -1, 1], 0.08)
    panel.x_range = (low - 3 * (sums[-1] == -np.inf), high + 3 * (sums[-1] == np.inf))
    panel.y_range = (-len(names) - 1.6, 0.6)
    panel.draw_box([threshold, np.inf], panel.y_range)
    arrows = [
        ("Prior", 0, prior, PRIOR_COLOR),
        *((name, sums[index], sums[index + 1], DATA_COLOR) for index, name in enumerate(names)),
        ("Posterior", 0, sums[-1], INK),
    ]
    for index, (name, start, end, color) in enumerate(arrows):
        _draw_arrow(panel, start, end, -index, color)
        panel.draw_row_label(-index, name, 12)
    panel.draw_vertical_line(threshold)
    panel.draw_x_axis(label)


def draw_weight_sensitivity(panel: Panel, claim: ClaimView) -> None:
    """The claim's probability against the power-prior exponent, on a log-odds axis."""
    curves = _get_plots(claim).weight_sensitivity
    assert curves is not None and claim.level is not None
    threshold, tail = float(logit(claim.level)), claim.get_probability_format().smallest_tail
    limit = max(-float(logit(tail)), abs(threshold) + 1)
    log_odds = np.clip(logit(curves.y["posterior"]), -limit, limit)
    panel.add_margins(17)
    panel.y_range = low, high = pad_range([*log_odds, threshold - 0.8, threshold + 0.8], 0.08)
    panel.draw_box([0, 1], [threshold, np.inf])
    panel.draw_horizontal_line(threshold)
    panel.draw_line(curves.x, log_odds, VIEW_LINES["posterior"])
    panel.draw_markers(0, log_odds[0], VIEW_MARKERS["data"])
    panel.draw_markers(1, log_odds[-1], VIEW_MARKERS["posterior"])
    ticks = get_probability_ticks(
        max(low, -limit - 1e-6),
        min(high, limit + 1e-6),
        min_gap=4 * (high - low) / panel.height,
        preferred=(claim.level, tail, 1 - tail),
    )
    relations = {1: "≥", -1: "≤", 0: ""}  # the curve is clipped at ±limit
    ticks = [(y, relations[int(y / (limit - 1e-6))] + text) for y, text in ticks]
    panel.draw_x_axis("Power-prior exponent", UNIT_TICKS[::2])
    panel.draw_y_axis("Probability", ticks)


def draw_power(panel: Panel, claim: ClaimView, label: str) -> None:
    curves = _get_plots(claim).power
    assert curves is not None
    panel.add_margins(14)
    panel.draw_legend(
        [("With the prior", VIEW_LINES["posterior"]), ("Without", VIEW_LINES["data"])]
    )
    panel.x_range, panel.y_range = (curves.x[0], curves.x[-1]), (0, 1.03)
    for boundary in _get_boundaries(claim):
        panel.draw_vertical_line(boundary)
    for view, probabilities in curves.y.items():
        panel.draw_line(curves.x, probabilities, VIEW_LINES[view])
    _draw_parameter_axis(panel, claim, label)
    panel.draw_y_axis("Probability of support", PERCENT_TICKS[::2])


def draw_thresholds(panel: Panel, claim: ClaimView, label: str, names: Sequence[str]) -> None:
    """The claim's probability by threshold: a line for each of `claim.sensitivity.rows`."""
    table = claim.sensitivity
    assert table is not None and claim.level is not None
    thresholds = sorted(threshold for threshold in table.thresholds if threshold is not None)
    x = [_convert_to_axis_scale(claim, threshold) for threshold in thresholds]
    views = {STATED_PRIOR: "posterior", REFERENCE_PRIOR: "data"}
    other_styles = zip(cycle(_ALTERNATIVE_COLORS), cycle(_ALTERNATIVE_DASHES))
    legend: list[LegendEntry] = []
    series = []
    for name, row in zip(names, table.rows, strict=True):
        cells = [row.cells[table.thresholds.index(threshold)] for threshold in thresholds]
        if not all(cells):
            continue  # a varied assumption has one threshold
        if view := views.get(row.result.alternative):
            line, marker = VIEW_LINES[view], VIEW_MARKERS[view]
        else:
            color, dashes = next(other_styles)
            line, marker = LineStyle(color, 0.9, dashes), MarkerStyle(color)
        legend.append((convert_to_text(name), line))
        series.append(([cell.probability for cell in cells if cell], line, marker))
    panel.add_margins(14)
    panel.draw_legend(legend, panel.left - 10)
    panel.x_range, panel.y_range = pad_range(x), (0, 1.03)
    panel.draw_horizontal_line(claim.level)
    for probabilities, line, marker in reversed(series):
        panel.draw_line(x, probabilities, line)
        panel.draw_markers(x, probabilities, replace(marker, size=2.6))
    labels = (convert_to_text(numbers.format_plain(threshold)) for threshold in thresholds)
    panel.draw_x_axis(label, list(zip(x, labels, strict=True)))
    panel.draw_y_axis("Probability", PERCENT_TICKS)
