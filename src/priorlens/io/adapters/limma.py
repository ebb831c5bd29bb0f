"""limma's `topTable`. Its moderated t tests an effect of 0; that of `treat` tests a threshold."""

import numpy as np
from scipy.special import stdtr

from priorlens.core.degrees_of_freedom import Bounds, fit_common_df
from priorlens.errors import SourceLocation
from priorlens.io.adapters.adapter import TableAdapter
from priorlens.io.precision import compute_magnitude_bounds, compute_midpoints, sample_bounds
from priorlens.io.table import Table

_MAX_FITTED_ROWS = 40


def _fits_treat_better(magnitude: Bounds, t: Bounds, p_value: Bounds) -> bool:
    """Compare the best fits of log p over a grid of df and thresholds with the best at 0.

    `treat` has t = (|logFC| − T) / se, and p = P(t_df > t) + P(t_df > (|logFC| + T) / se).
    """
    rows = np.flatnonzero((t[0] > 0) & (magnitude[0] > 0) & (p_value[0] > 0.9 * p_value[1]))
    rows = rows[:: len(rows) // _MAX_FITTED_ROWS + 1]
    if len(rows) < 2:
        return False
    magnitudes, t_values, p_values = (
        compute_midpoints(bounds)[rows] for bounds in (magnitude, t, p_value)
    )
    thresholds = np.linspace(0, 0.99, 12)[:, None, None] * magnitudes.min()
    far_t = t_values * (magnitudes + thresholds) / (magnitudes - thresholds)
    df = np.geomspace(1, 1e4, 150)[:, None]
    for _ in range(3):  # each pass refines every threshold's grid around its best df
        fitted = stdtr(df, -t_values) + stdtr(df, -far_t)
        errors = np.mean(np.abs(np.log(np.maximum(fitted, 1e-300) / p_values)), axis=-1)
        grid = np.broadcast_to(df[..., 0], errors.shape)
        best_df = np.take_along_axis(grid, errors.argmin(axis=1)[:, None], axis=1)
        step = grid[0, 1] / grid[0, 0]
        df = (best_df * np.geomspace(1 / step, step, 21))[..., None]
    min_errors = errors.min(axis=1)
    return bool(min_errors[0] > 3 * min_errors[1:].min() + 1e-4)


def _is_treat(table: Table) -> bool:
    """`topTreat` has no B column, and sets t to 0 inside the threshold."""
    if table.has_columns("B"):
        return False
    estimate, t, p_value = sample_bounds(table, "logFC", "t", "P.Value")
    magnitude, t = compute_magnitude_bounds(estimate), compute_magnitude_bounds(t)
    if np.sum((t[0] == 0) & (t[1] < 0.01) & (magnitude[0] > 0.1)) > 0.02 * len(t[0]):
        return True
    return fit_common_df(t, p_value) is None and _fits_treat_better(magnitude, t, p_value)


def _check_not_treat(table: Table) -> None:
    if _is_treat(table):
        raise SourceLocation(table.file).make_error(
            "this appears to be limma's treat(), whose t tests a threshold and gives no SE",
            "Export topTable(eBayes(fit), number=Inf), "
            "and state the threshold as `claim: {beyond: …}`.",
        )


TOP_TABLE = TableAdapter(
    "limma",
    ("logFC", "t", "P.Value"),
    {"estimate": "logFC", "p_value": "P.Value"},
    statistic=("t", "t"),
    adjusted_p_value="adj.P.Val",
    check=_check_not_treat,
)
