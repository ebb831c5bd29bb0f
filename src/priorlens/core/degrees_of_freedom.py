"""Degrees of freedom, recovered from t statistics and their two-sided p-values.

Each input is a pair of bounds: the values that its printed digits allow. The search is over 1/df,
in which the p-value of a fixed t increases, and which is 0 for the normal distribution.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import stdtr, stdtrit

from priorlens.core.numerics import roots
from priorlens.core.numerics.rows import Array

type Bounds = tuple[Array, Array]

MIN_DF = 1.0
_NORMAL_DF = 1e6  # from this df on, a t distribution is treated as normal
_MIN_P_VALUE = 1e-290  # below this, programs differ in where they underflow
_MAX_SEARCH_ROWS = 300
_BISECTION_STEPS = 36


def _get_t_scale(df: float | Array, level: float | None) -> float | Array:
    return 1.0 if level is None else stdtrit(df, (1 + level) / 2)


def _compare_p_values(
    t: Bounds, p_value: Bounds, df: float | Array, level: float | None
) -> tuple[Array, Array]:
    """Return masks of the rows whose p-value at `df` is too small, and too large."""
    scale = _get_t_scale(df, level)
    max_p, min_p = (2 * stdtr(df, -scale * bound) for bound in t)
    return max_p < p_value[0] - _MIN_P_VALUE, min_p > p_value[1] + _MIN_P_VALUE


def match_p_values(
    t: Bounds, p_value: Bounds, df: float | Array = np.inf, level: float | None = None
) -> Array:
    """Return a mask of the rows whose |t| gives their p-value at `df`.

    With `level`, `t` is |estimate| over the half-width of an interval of that level.
    """
    is_too_small, is_too_large = _compare_p_values(t, p_value, df, level)
    return ~(is_too_small | is_too_large)


def fits_some_df(t: Bounds, p_value: Bounds, level: float | None = None) -> Array:
    """Return a mask of the rows whose p-value lies between those of the normal and of `MIN_DF`."""
    first, second = (np.array(_compare_p_values(t, p_value, df, level)) for df in (MIN_DF, np.inf))
    return ~(first & second).any(axis=0)


def _get_direction(t: Bounds, level: float | None) -> Array:
    """Return the sign of the p-value's slope in 1/df, or 0 where it is unknown.

    For a fixed interval, a p-value above 1 − level decreases.
    """
    return np.ones(len(t[0])) if level is None else 1.0 * (t[0] > 1) - (t[1] < 1)


def _find_boundary(is_below: Callable[[float], bool]) -> float:
    """Bisect for the 1/df at which `is_below` turns false."""
    lower, upper = 0.0, 1 / MIN_DF
    for _ in range(_BISECTION_STEPS):
        middle = (lower + upper) / 2
        lower, upper = (middle, upper) if is_below(middle) else (lower, middle)
    return (lower + upper) / 2


def _select_rows(bounds: Bounds, rows: Array) -> Bounds:
    return bounds[0][rows], bounds[1][rows]


def _estimate_common_df(t: Bounds, p_value: Bounds, level: float | None) -> float:
    """Return the centre of the range of df that no row rules out; an integer if it has one."""
    direction = _get_direction(t, level)

    def is_ruled_out(inverse_df: float, side: int) -> bool:
        is_too_small, is_too_large = _compare_p_values(t, p_value, 1 / inverse_df, level)
        return bool(np.any((1.0 * is_too_small - is_too_large) * direction == side))

    min_inverse = _find_boundary(lambda inverse: is_ruled_out(inverse, 1))
    max_inverse = _find_boundary(lambda inverse: not is_ruled_out(inverse, -1))
    df = 2 / (min_inverse + max_inverse)
    if df >= _NORMAL_DF:
        return np.inf
    return float(round(df)) if min_inverse - 1e-9 <= 1 / round(df) <= max_inverse + 1e-9 else df


def fit_common_df(t: Bounds, p_value: Bounds, level: float | None = None) -> float | None:
    """Return one df that gives every row's p-value, or None. `level` is as in `match_p_values`."""
    rows = np.arange(0, len(t[0]), len(t[0]) // _MAX_SEARCH_ROWS + 1)
    for _ in range(3):  # rows that the estimate does not fit join the search
        df = _estimate_common_df(_select_rows(t, rows), _select_rows(p_value, rows), level)
        mismatched_rows = np.flatnonzero(~match_p_values(t, p_value, df, level))
        if not len(mismatched_rows):
            return df
        if np.isin(mismatched_rows, rows).any():
            return None
        rows = np.union1d(rows, mismatched_rows[:: len(mismatched_rows) // _MAX_SEARCH_ROWS + 1])
    return None


def solve_row_df(
    t: Bounds, p_value: Bounds, level: float | None = None, tolerance: float = 0.05
) -> Array:
    """Return each row's df, or NaN where its digits allow a relative error over `tolerance`."""
    t_value, target = np.mean(t, axis=0), np.mean(p_value, axis=0)
    direction = _get_direction(t, level)

    def compute_residual(inverse_df: Array, rows: Array) -> Array:
        df = 1 / inverse_df
        tail = np.maximum(2 * stdtr(df, -t_value[rows] * _get_t_scale(df, level)), 1e-310)
        return direction[rows] * (np.log(tail) - np.log(target[rows]))

    min_inverse, max_inverse = np.full(1, 1 / _NORMAL_DF), np.full(1, 1 / MIN_DF)
    inverse_df = np.full(len(t_value), np.nan)
    rows = np.flatnonzero(
        (t[0] > 0) & (p_value[0] > _MIN_P_VALUE) & (target < 1) & (direction != 0)
    )
    is_normal = compute_residual(min_inverse, rows) >= 0
    inverse_df[rows[is_normal]] = 0
    rows = rows[~is_normal & (compute_residual(max_inverse, rows) > 0)]
    inverse_df[rows] = roots.find_bracketed_root(
        compute_residual, rows, min_inverse.repeat(len(rows)), max_inverse.repeat(len(rows))
    )
    is_determined = ~match_p_values(t, p_value, 1 / ((1 + tolerance) * inverse_df + 1e-3), level)
    return np.where(is_determined, 1 / inverse_df, np.nan)


def infer_row_df(t: Bounds, p_value: Bounds, level: float | None = None) -> Array:
    """Return one df if it fits all rows, else each row's, with the median where undetermined."""
    if (common_df := fit_common_df(t, p_value, level)) is not None:
        return np.full(1, common_df)
    df = solve_row_df(t, p_value, level)
    is_determined = ~np.isnan(df)
    if not is_determined.any():
        return np.full(1, _estimate_common_df(t, p_value, level))
    return np.where(is_determined, df, np.median(df[is_determined]))
