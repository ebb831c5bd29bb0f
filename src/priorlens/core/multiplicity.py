"""Adjustments across the rows of a table."""

import numpy as np

from priorlens.core.numerics.rows import Array

MAX_CUTOFF = 0.1
MIN_CUT_ROWS = 20
_CUTOFFS = (5e-8, 1e-5, 1e-3, 0.01, 0.05, MAX_CUTOFF)


def _sort_ignoring_nan(values: Array) -> tuple[Array, Array]:
    """The indices of the values that are not NaN, in ascending order, and those values."""
    is_nan = np.isnan(values)
    if is_nan.any():  # numpy's vectorised argsort does not handle NaN
        indices = np.flatnonzero(~is_nan)
        order = indices[np.argsort(values[indices])]
    else:
        order = np.argsort(values)
    return order, values[order]


def _scatter(values: Array, indices: Array, row_count: int) -> Array:
    result = np.full(row_count, np.nan)
    result[indices] = values
    return result


def adjust_benjamini_hochberg(p_values: Array, test_count: int | None = None) -> Array:
    """NaN is not a test. The tests that `test_count` adds are taken to have p = 1."""
    order, adjusted = _sort_ignoring_nan(p_values)
    adjusted *= test_count or len(order)
    adjusted /= np.arange(1, len(order) + 1)
    np.minimum.accumulate(adjusted[::-1], out=adjusted[::-1])
    return _scatter(np.minimum(adjusted, 1, out=adjusted), order, len(p_values))


def compute_s_values(false_sign_rates: Array) -> Array:
    """The mean false sign rate of the rows whose rate is at most this row's (Stephens 2017)."""
    order, rates = _sort_ignoring_nan(false_sign_rates)
    means = np.cumsum(rates) / np.arange(1, len(order) + 1)
    # Tied rows share the value of the last of them, whatever their order.
    means[:-1][rates[:-1] == rates[1:]] = np.inf
    np.minimum.accumulate(means[::-1], out=means[::-1])
    return _scatter(means, order, len(false_sign_rates))


def detect_cutoff(p_values: Array) -> float | None:
    """The conventional significance level that the largest p-value lies just under, if any."""
    p_values = p_values[~np.isnan(p_values)]
    if len(p_values) < MIN_CUT_ROWS:
        return None
    largest = p_values.max()
    if p_values.min() > largest / 2:  # rows of equal strength, not the tail of a distribution
        return None
    for cutoff in _CUTOFFS:
        # Recomputed from rounded estimates, a few p-values can exceed the cutoff slightly.
        if 2 / 3 < largest / cutoff < 1.3 and np.mean(p_values > cutoff) < 0.03:
            # Further under the cutoff, an isolated large value is typical of strong effects.
            is_dense = np.sum(p_values > cutoff / 2) >= 3
            return cutoff if is_dense or largest >= 0.9 * cutoff else None
    return None


def infer_test_count(p_values: Array, adjusted: Array, is_bonferroni: bool) -> int | None:
    """The number of tests behind `adjusted`, for a table of the smallest p-values among them."""
    is_informative = (p_values > 1e-300) & (adjusted > 0) & (adjusted < 1)
    if not is_informative.any():
        return None
    index = np.argmax(np.where(is_informative, p_values, 0))
    rank = 1 if is_bonferroni else np.sum(p_values <= p_values[index])
    return round(adjusted[index] / p_values[index] * rank)
