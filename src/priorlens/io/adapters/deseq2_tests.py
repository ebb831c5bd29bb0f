"""Identifies which of DESeq2's tests wrote a table, from its values and their printed digits."""

import numpy as np
from scipy.special import chdtrc, ndtr, ndtri

from priorlens.core.degrees_of_freedom import (
    Bounds,
    fit_common_df,
    fits_some_df,
    infer_row_df,
    match_p_values,
)
from priorlens.core.numerics.rows import Array
from priorlens.io.adapters.adapter import ToolTest
from priorlens.io.precision import (
    compute_bounds,
    compute_magnitude_bounds,
    compute_midpoints,
    compute_quotient_bounds,
    sample_bounds,
)
from priorlens.io.table import Table

_MIN_FITTING_FRACTION = 0.99
_MIN_ROWS_FOR_DF = 3
_WALD_COLUMNS = ("log2FoldChange", "lfcSE")


def _has_min_fitting_fraction(mask: Array) -> bool:
    return bool(np.sum(mask) >= _MIN_FITTING_FRACTION * len(mask))


def _find_null_value(estimate: Bounds, se: Bounds, z: Bounds) -> float | None:
    """Return the value of estimate − z · se that nearly all rows share, or None."""
    products = [z_bound * np.maximum(se_bound, 0) for z_bound in z for se_bound in se]
    lower = np.sort(estimate[0] - np.nanmax(products, axis=0))
    upper = np.sort(estimate[1] - np.nanmin(products, axis=0))
    overlap_counts = np.arange(1, len(lower) + 1) - np.searchsorted(upper, lower)
    if not len(lower) or overlap_counts.max() < _MIN_FITTING_FRACTION * len(lower):
        return None
    start = lower[overlap_counts.argmax()]
    end = upper[np.searchsorted(upper, start)]
    return 0.0 if start <= 0 <= end else float((start + end) / 2)


def _negate(bounds: Bounds) -> Bounds:
    return -bounds[1], -bounds[0]


def _filter_bounds(mask: Array, *all_bounds: Bounds) -> list[Bounds]:
    return [(lower[mask], upper[mask]) for lower, upper in all_bounds]


def fits_wald_statistic(table: Table) -> bool:
    """Return whether `stat` is (estimate − null) / SE, for a constant null or a threshold ±T."""
    estimate, se, statistic = sample_bounds(table, *_WALD_COLUMNS, "stat")
    # A threshold test sets the statistic to 0 on the null's side, which does not constrain T.
    is_nonzero = (statistic[0] > 0) | (statistic[1] < 0)
    estimate, se, statistic = _filter_bounds(is_nonzero, estimate, se, statistic)
    magnitude, z = compute_magnitude_bounds(estimate), compute_magnitude_bounds(statistic)
    candidates = ((estimate, statistic), (magnitude, z), (magnitude, _negate(z)))
    return not is_nonzero.any() or any(
        _find_null_value(location, se, distance) is not None for location, distance in candidates
    )


def find_likelihood_ratio_df(table: Table) -> int | None:
    """Return the df of the chi-square that gives `pvalue` from `stat`, or None."""
    statistic, p_value = sample_bounds(table, "stat", "pvalue")
    for df in range(1, 101):
        # At very low counts, the statistic can be slightly negative, with a p-value of 1.
        max_p, min_p = (chdtrc(df, np.maximum(bound, 0)) for bound in statistic)
        fits = (min_p <= p_value[1] + 1e-300) & (max_p >= p_value[0] - 1e-300)
        if _has_min_fitting_fraction(fits):
            return df
    return None


def _detect_threshold_test(estimate: Bounds, se: Bounds, p_value: Bounds) -> ToolTest | None:
    """Match the p-values to an `altHypothesis` and its `lfcThreshold`."""
    is_informative = (p_value[1] > 1e-290) & (p_value[1] < 0.5)
    estimate, se, p_value = _filter_bounds(is_informative, estimate, se, p_value)
    magnitude = compute_magnitude_bounds(estimate)

    def compute_z(tail_count: int) -> Bounds:
        max_z, min_z = (-ndtri(np.maximum(bound, 0) / tail_count) for bound in p_value)
        return min_z, max_z

    candidates = {
        "beyond": (magnitude, compute_z(2)),
        "above": (estimate, compute_z(1)),
        "below": (estimate, _negate(compute_z(1))),
        "within": (magnitude, _negate(compute_z(1))),
    }
    for claim_kind, (location, z) in candidates.items():
        threshold = _find_null_value(location, se, z)
        if threshold is not None and (threshold >= 0 or claim_kind == "below"):
            return ToolTest(claim_kind, threshold)
    return None


def _detect_two_tailed_threshold_test(
    magnitude: Array, se: Array, p_value: Array
) -> ToolTest | None:
    """Recent versions test a threshold T with p = Φ((T − |b|)/se) + Φ((−T − |b|)/se)."""
    is_significant = (p_value < 0.05) & (p_value > 1e-290)
    if not is_significant.any():
        return None
    far_tail = np.zeros(len(magnitude))
    for _ in range(5):  # the far tail is small, so the fixed point converges quickly
        threshold = np.median(
            (magnitude + se * ndtri(np.maximum(p_value - far_tail, 0)))[is_significant]
        )
        far_tail = ndtr((-threshold - magnitude) / se)
    expected = ndtr((threshold - magnitude) / se) + far_tail
    if threshold > 0 and _has_min_fitting_fraction(
        np.isclose(expected, p_value, rtol=0.05, atol=0.005)
    ):
        return ToolTest("beyond", float(threshold))
    return None


def _read_row_df(table: Table) -> Array:
    estimate, se, p_value = (
        compute_bounds(table, table.find_column(name)) for name in (*_WALD_COLUMNS, "pvalue")
    )
    return infer_row_df(compute_quotient_bounds(estimate, se), p_value)


def detect_wald_test(table: Table) -> ToolTest | None:
    """Return the Wald test that gives `pvalue` from the estimate and SE, or None."""
    estimate, se, p_value = sample_bounds(table, *_WALD_COLUMNS, "pvalue")
    t = compute_quotient_bounds(estimate, se)
    if _has_min_fitting_fraction(match_p_values(t, p_value)):
        return ToolTest()
    has_plain_statistic = table.has_columns("stat") and _has_plain_statistic(table)
    # Any one row fits some df, so without `stat` several must agree on it.
    if (has_plain_statistic or len(t[0]) >= _MIN_ROWS_FOR_DF) and fit_common_df(
        t, p_value
    ) is not None:
        return ToolTest(df=_read_row_df(table))  # useT
    magnitude = compute_magnitude_bounds(estimate)
    test = _detect_threshold_test(estimate, se, p_value) or _detect_two_tailed_threshold_test(
        *map(compute_midpoints, (magnitude, se, p_value))
    )
    if test is None and has_plain_statistic and _has_min_fitting_fraction(fits_some_df(t, p_value)):
        return ToolTest(df=_read_row_df(table))  # useT, with observation weights
    return test


def _has_plain_statistic(table: Table) -> bool:
    return _find_null_value(*sample_bounds(table, *_WALD_COLUMNS, "stat")) == 0


def _detect_threshold_t_test(table: Table) -> ToolTest | None:
    """With both `useT` and `lfcThreshold`, only `stat` gives the t statistic of each p-value."""
    estimate, se, statistic, p_value = sample_bounds(table, *_WALD_COLUMNS, "stat", "pvalue")
    magnitude, t = compute_magnitude_bounds(estimate), compute_magnitude_bounds(statistic)
    magnitude, se, t, p_value = _filter_bounds(t[0] > 0, magnitude, se, t, p_value)
    if len(t[0]) < _MIN_ROWS_FOR_DF:
        return None
    if (df := fit_common_df(t, p_value)) is not None:
        threshold = _find_null_value(magnitude, se, t)
        return ToolTest("beyond" if threshold else None, threshold or 0.0, np.full(1, df))
    df = fit_common_df(t, (2 * p_value[0], 2 * p_value[1]))
    return None if df is None else ToolTest(None, df=np.full(1, df))


def detect_test(table: Table) -> ToolTest:
    if not table.has_columns("pvalue"):
        return ToolTest(claim_kind=None)
    if test := detect_wald_test(table):
        return test
    if not table.has_columns("stat"):
        return ToolTest(claim_kind=None)
    if df := find_likelihood_ratio_df(table):
        return ToolTest("beyond" if df == 1 else None)  # several df test other coefficients too
    return _detect_threshold_t_test(table) or ToolTest(claim_kind=None)
