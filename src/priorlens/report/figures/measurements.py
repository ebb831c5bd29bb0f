"""One item's measurements as points, with each group's mean."""

import numpy as np

from priorlens.report.figures.labels import fit_text
from priorlens.report.figures.panel import Panel
from priorlens.report.figures.styles import (
    DATA_COLOR,
    INK,
    LIGHT_GREY,
    LineStyle,
    MarkerStyle,
)
from priorlens.report.figures.ticks import get_ratio_ticks, pad_range
from priorlens.results.details import Array
from priorlens.results.measurements import Experiment

_MEAN_LINE = LineStyle(INK, 1.2)
_PAIR_LINE = LineStyle(LIGHT_GREY, 0.6)
_MAX_OFFSET = 0.2  # of a point from its group's axis, where the groups are 1 apart


def draw_points(panel: Panel, experiment: Experiment, row: int, label: str) -> None:
    """Control on the left. On a ratio scale the axis is logarithmic, and the mean geometric."""
    groups = experiment.rows[row][::-1]
    values = [np.asarray(group.values) for group in groups]
    if experiment.is_ratio:
        values = [np.log(group_values) for group_values in values]
    panel.add_margins(13, bottom=5)
    panel.x_range, panel.y_range = (-0.55, 1.55), pad_range(np.concatenate(values), 0.08)
    control_pairs, treatment_pairs = (group.pair_indices for group in groups)
    if experiment.has_pair_lines and control_pairs is not None and treatment_pairs is not None:
        _, left, right = np.intersect1d(control_pairs, treatment_pairs, return_indices=True)
        ends = np.column_stack([values[0][left], values[1][right]])
        panel.draw_segments([0, 1], ends, _PAIR_LINE)
    for position, group_values in enumerate(values):
        offsets = 0 if experiment.has_pair_lines else _compute_offsets(panel, group_values)
        panel.draw_line(position + np.array([-0.28, 0.28]), [group_values.mean()] * 2, _MEAN_LINE)
        x = np.full(len(group_values), position) + offsets
        panel.draw_markers(x, group_values, MarkerStyle(DATA_COLOR))
    names = (experiment.control.label, experiment.treatment.label)
    panel.draw_x_axis(
        "", [(index, fit_text(name, panel.width / 2.2)) for index, name in enumerate(names)]
    )
    panel.draw_y_axis(label, get_ratio_ticks(*panel.y_range) if experiment.is_ratio else None)


def _compute_offsets(panel: Panel, values: Array) -> Array:
    """Spreads points that would overlap side by side."""
    levels = (panel.map_y(values) / 1.3).astype(int)
    offsets = np.zeros(len(values))
    step = min(1.4 * 2.1 / panel.width, 2 * _MAX_OFFSET / np.bincount(levels).max())
    for level in np.unique(levels):
        members = np.flatnonzero(levels == level)
        offsets[members] = (np.arange(len(members)) - (len(members) - 1) / 2) * step
    return offsets
