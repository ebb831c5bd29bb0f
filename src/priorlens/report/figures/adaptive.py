"""A prior that was fitted to a table, beside the stated one."""

import numpy as np

from priorlens.report.figures.panel import Panel
from priorlens.report.figures.styles import (
    DATA_COLOR,
    GREY,
    THRESHOLD_LINE,
    VIEW_LINES,
    VIEW_MARKERS,
    LineStyle,
)
from priorlens.report.figures.ticks import (
    PERCENT_TICKS,
    get_linear_ticks,
    get_ratio_ticks,
    pad_range,
)
from priorlens.results.adaptive import AdaptivePrior, PriorDiagnosis, TailCurves

_FITTED_LINE = LineStyle(GREY, 1.2)
_ERROR_BAR = LineStyle(DATA_COLOR, 0.4)
_LEGEND = (("Stated prior", VIEW_LINES["prior"]), ("Fitted prior", _FITTED_LINE))
_PRIOR_LEGEND = (("Equal effects", LineStyle(GREY, 0.6)), ("Fitted prior", VIEW_LINES["prior"]))


def draw_centres(panel: Panel, fit: AdaptivePrior, is_prior: bool, is_ratio: bool) -> None:
    """The estimates against the stated priors' centres, with the slopes 1 and as fitted.

    With `is_prior`, the fit is the analysis's prior, and the centres are another study's estimates.
    """
    bins = fit.centre_bins
    assert bins is not None and fit.centred is not None
    panel.add_margins(13)
    legend = _PRIOR_LEGEND if is_prior else _LEGEND
    (_, identity_line), (_, fitted_line) = legend
    panel.draw_legend([("Estimates", VIEW_MARKERS["data"]), *legend])
    panel.x_range = pad_range(bins.centres)
    x = np.array(panel.x_range)
    error_bars = bins.estimates[:, None] + bins.standard_errors[:, None] * [-1, 1]
    panel.y_range = pad_range([*error_bars.ravel(), *x, *fit.centred.slope * x], 0.02)
    panel.draw_horizontal_line(0)
    panel.draw_line(x, x, identity_line)
    panel.draw_line(x, fit.centred.slope * x, fitted_line)
    panel.draw_segments(bins.centres[:, None], error_bars, _ERROR_BAR)
    panel.draw_markers(bins.centres, bins.estimates, VIEW_MARKERS["data"])
    label = "Estimate in the other study" if is_prior else "Centre of the stated prior"
    panel.draw_x_axis(label, get_ratio_ticks(*panel.x_range) if is_ratio else None)
    panel.draw_y_axis("Estimate", get_ratio_ticks(*panel.y_range) if is_ratio else None)


def draw_tails(panel: Panel, tails: TailCurves, label: str, is_ratio: bool) -> None:
    panel.add_margins(14)
    max_share = 1.0 if tails.stated is not None else max(float(tails.fitted.max()), 0.01)
    panel.x_range, panel.y_range = (0, tails.magnitudes[-1]), (0, 1.03 * max_share)
    if tails.stated is not None:
        panel.draw_legend(_LEGEND)
        panel.draw_line(tails.magnitudes, tails.stated, VIEW_LINES["prior"])
    style = VIEW_LINES["prior"] if tails.stated is None else _FITTED_LINE
    panel.draw_line(tails.magnitudes, tails.fitted, style)
    panel.draw_x_axis(label, get_ratio_ticks(*panel.x_range) if is_ratio else None)
    percentages = get_linear_ticks(0, 103 * max_share, 5)
    panel.draw_y_axis(
        "Share with a larger effect", [(value / 100, f"{text}%") for value, text in percentages]
    )


def draw_coverage(panel: Panel, diagnosis: PriorDiagnosis) -> None:
    panel.add_margins(14)
    panel.draw_legend(_LEGEND)
    panel.x_range, panel.y_range = (0, 1), (0, 1.03)
    panel.draw_line([0, 1], [0, 1], THRESHOLD_LINE)
    levels = [0, *diagnosis.levels]
    panel.draw_line(levels, [0, *diagnosis.fitted_coverage], _FITTED_LINE)
    panel.draw_line(levels, [0, *diagnosis.stated_coverage], VIEW_LINES["prior"])
    panel.draw_x_axis("Level of the predictive interval", PERCENT_TICKS)
    panel.draw_y_axis("Estimates inside it", PERCENT_TICKS)
