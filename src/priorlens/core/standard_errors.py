"""Standard errors, recovered from other tools' output."""

import numpy as np
from scipy.special import ndtri, stdtrit

from priorlens.core.numerics.rows import Array


def compute_critical_value(p_value: Array | float, df: Array | None = None) -> Array:
    """Return the |t| that has this two-sided p-value; without `df`, the |z|."""
    return np.abs(ndtri(p_value / 2) if df is None else stdtrit(df, p_value / 2))


def compute_se_from_interval(
    lower: Array, upper: Array, level: float, df: Array | None = None
) -> Array:
    return (upper - lower) / (2 * compute_critical_value(1 - level, df))


def compute_se_from_p_value(estimate: Array, p_value: Array, df: Array | None = None) -> Array:
    return np.abs(estimate) / compute_critical_value(p_value, df)


def compute_set_means(
    sets: Array, estimate: Array, se: Array, count: int, correlation: float
) -> tuple[Array, Array]:
    """Each set's mean and its SE, for members with one common correlation."""
    members, total, linear, squares = (
        np.bincount(sets, values, minlength=count) for values in (None, estimate, se, se**2)
    )
    return total / members, np.sqrt(squares + correlation * (linear**2 - squares)) / members
