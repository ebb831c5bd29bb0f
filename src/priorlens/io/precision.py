"""The range of values that a cell's printed digits allow."""

import sys
from dataclasses import replace

import numpy as np

from priorlens.core.degrees_of_freedom import Bounds
from priorlens.core.numerics.rows import Array
from priorlens.io.numbers import compute_rounding, count_significant_digits, parse_numbers_or_nan
from priorlens.io.table import Table

_MAX_SAMPLE_ROWS = 2000
_RELATIVE_TOLERANCE = 1e-6  # single precision, and the error of another program's tail areas
_UNDERFLOW_EVIDENCE = 1e-100


def compute_bounds(table: Table, column: int) -> Bounds:
    values = parse_numbers_or_nan(table, column)
    if not np.isfinite(values).any():
        return values, values
    rounding = compute_rounding(table, column)
    # Trailing zeros are often omitted: among cells with six digits, 0.5 is 0.500000.
    last_digit = np.floor(np.log10(np.abs(values))) + 1 - count_significant_digits(table, column)
    finest_rounding = np.min(rounding[np.isfinite(values)])
    half_width = np.maximum(finest_rounding, 0.5 * 10**last_digit)
    half_width += _RELATIVE_TOLERANCE * np.abs(values)
    return values - half_width, values + half_width


def sample_rows(table: Table, max_rows: int = _MAX_SAMPLE_ROWS) -> Table:
    """Return evenly spaced rows, so that the cost of a check does not grow with the table."""
    return replace(table, frame=table.frame.gather_every(len(table) // max_rows + 1))


def sample_bounds(table: Table, *names: str) -> list[Bounds]:
    """Return each column's bounds, for a sample of the rows that are finite in all the columns."""
    sample = sample_rows(table)
    bounds = np.array([compute_bounds(sample, table.find_column(name)) for name in names])
    is_complete = np.isfinite(bounds).all(axis=(0, 1))
    return [(lower[is_complete], upper[is_complete]) for lower, upper in bounds]


def compute_magnitude_bounds(bounds: Bounds) -> Bounds:
    lower, upper = bounds
    return np.maximum(np.maximum(lower, -upper), 0), np.maximum(-lower, upper)


def compute_quotient_bounds(numerator: Bounds, denominator: Bounds) -> Bounds:
    """Return the bounds of |numerator / denominator|."""
    (min_numerator, max_numerator), (min_denominator, max_denominator) = map(
        compute_magnitude_bounds, (numerator, denominator)
    )
    return min_numerator / max_denominator, max_numerator / min_denominator


def compute_midpoints(bounds: Bounds) -> Array:
    return (bounds[0] + bounds[1]) / 2


def find_zero_p_value_bound(table: Table, column: int, is_unrounded: bool = False) -> float | None:
    """Return the upper bound that a p-value of 0 stands for, if the column shows it.

    `is_unrounded` means that the tool writes full precision, so 0 is an underflow by default.
    """
    p_values, rounding = parse_numbers_or_nan(table, column), compute_rounding(table, column)
    if np.any((p_values > 0) & (p_values < _UNDERFLOW_EVIDENCE)):
        return sys.float_info.min
    # With a fixed number of decimals, most cells end at the same digit. "0" and "0.0" show none.
    rounding = rounding[(p_values < 1) & ((p_values > 0) | (rounding < 0.05))]
    if len(rounding) and 1e-12 < (finest := float(rounding.min())) < 0.05:
        has_fixed_decimals = np.mean(rounding < 2 * finest) >= 0.5
        if has_fixed_decimals or is_unrounded:
            return finest
    return sys.float_info.min if is_unrounded else None
