"""Panels for a trial: an arm's risk, and the operating characteristics."""

from collections.abc import Sequence

import numpy as np

from priorlens.report.figures.panel import Panel
from priorlens.report.figures.styles import VIEW_LINES
from priorlens.report.figures.ticks import PERCENT_TICKS, Ticks, get_linear_ticks, get_ratio_ticks
from priorlens.results.details import Curves

_COMPARISON_NAMES = {"posterior": "With the prior", "data": "Without it"}
_VIEW_NAMES = {"prior": "Prior", "data": "Data", "posterior": "Posterior"}


def _get_percent_ticks(low: float, high: float) -> Ticks:
    return [(value / 100, f"{text}%") for value, text in get_linear_ticks(100 * low, 100 * high, 5)]


def draw_comparison(panel: Panel, curves: Curves) -> None:
    """The curves with and without the prior, under their legend."""
    panel.draw_legend([(name, VIEW_LINES[view]) for view, name in _COMPARISON_NAMES.items()])
    for view in reversed(_COMPARISON_NAMES):
        panel.draw_line(curves.x, curves.y[view], VIEW_LINES[view])


def draw_density_curves(panel: Panel, curves: Curves, names: dict[str, str]) -> None:
    views = [view for view in names if view in curves.y]
    panel.add_margins(3)
    panel.draw_legend([(names[view], VIEW_LINES[view]) for view in views])
    panel.x_range = float(curves.x[0]), float(curves.x[-1])
    # The ends are left out of the range, since a beta density can have a pole there.
    panel.y_range = 0, 1.08 * max(float(np.nanmax(curves.y[view][2:-2])) for view in views)
    for view in views:
        panel.draw_line(curves.x, curves.y[view], VIEW_LINES[view])


def draw_arm(panel: Panel, curves: Curves, label: str) -> None:
    draw_density_curves(panel, curves, _VIEW_NAMES)
    panel.draw_x_axis(label, _get_percent_ticks(*panel.x_range))


def draw_drift(panel: Panel, curves: Curves, label: str, nominal_rate: float | None) -> None:
    """A type I error rate, with its `nominal_rate`, or else power, over the control risk."""
    panel.add_margins(13)
    panel.x_range, panel.y_range = (float(curves.x[0]), float(curves.x[-1])), (0, 1.03)
    if nominal_rate:
        highest = np.nanmax([*curves.y["posterior"], *curves.y["data"], 1.5 * nominal_rate])
        panel.y_range = 0, 1.05 * float(highest)
    draw_comparison(panel, curves)
    if nominal_rate:
        panel.draw_horizontal_line(nominal_rate)
    panel.draw_x_axis("True control risk", _get_percent_ticks(*panel.x_range))
    panel.draw_y_axis(label, _get_percent_ticks(*panel.y_range) if nominal_rate else PERCENT_TICKS)


def draw_power(
    panel: Panel, curves: Curves, label: str, thresholds: Sequence[float], is_ratio: bool
) -> None:
    panel.add_margins(13)
    panel.x_range, panel.y_range = (float(curves.x[0]), float(curves.x[-1])), (0, 1.03)
    draw_comparison(panel, curves)
    for threshold in thresholds:
        panel.draw_vertical_line(np.log(threshold) if is_ratio else threshold)
    panel.draw_x_axis(label, get_ratio_ticks(*panel.x_range) if is_ratio else None)
    panel.draw_y_axis("Claim made", PERCENT_TICKS)
