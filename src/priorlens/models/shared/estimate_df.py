"""The degrees of freedom of a table's estimates, where the spec does not give them."""

import numpy as np
import polars as pl

from priorlens.binding.source_table import SourceTable
from priorlens.core.degrees_of_freedom import (
    Bounds,
    fit_common_df,
    fits_some_df,
    infer_row_df,
    match_p_values,
    solve_row_df,
)
from priorlens.core.numerics.rows import Array
from priorlens.io.numbers import parse_numbers_or_nan
from priorlens.io.precision import compute_midpoints
from priorlens.models.shared.estimate_columns import EstimateColumns
from priorlens.priors.continuous import IntervalKeys

NORMAL_DF = np.full(1, np.inf)

_MIN_DISTINCT_P_VALUES = 3
_MAX_INFERRED_DF = 1000  # beyond this, the t and the normal give the same conclusions
_MAX_DF_SPREAD = 10
_MAX_DF_CORRELATION = 0.8
_MIN_CORRELATED_ROWS = 8


def infer_tool_df(columns: EstimateColumns, role: str, may_be_normal: bool) -> Array:
    """Return the df of a recognised tool's statistic: one value, or one for each row."""
    t, p_value = columns.read_t_bounds(role), columns.read_bounds("p_value")
    if may_be_normal and match_p_values(t, p_value).all():
        return NORMAL_DF
    return infer_row_df(t, p_value)


def infer_table_df(columns: EstimateColumns, role: str) -> Array | None:
    """Return the df at which the t that `role` gives has the table's p-values.

    The result is infinite if the normal distribution fits, and None if nothing does.
    """
    if not columns.has_roles(role, "p_value"):
        return None
    level = columns.level if role == "lower" else None
    t, p_value = columns.sample.read_t_bounds(role), columns.sample.read_bounds("p_value")
    is_complete = ~np.isnan(t[0] + p_value[0])
    t, p_value = ((lower[is_complete], upper[is_complete]) for lower, upper in (t, p_value))
    if not is_complete.any():
        return None
    if match_p_values(t, p_value, np.inf, level).all():
        return NORMAL_DF
    if len(np.unique(p_value[0])) < _MIN_DISTINCT_P_VALUES:
        return None
    if (df := fit_common_df(t, p_value, level)) is not None:
        return np.full(1, df) if df <= _MAX_INFERRED_DF else NORMAL_DF
    if _has_row_df(t, p_value, level):
        row_df = infer_row_df(columns.read_t_bounds(role), columns.read_bounds("p_value"), level)
        return row_df if np.median(row_df) <= _MAX_INFERRED_DF else NORMAL_DF
    return None


def infer_interval_df(block: IntervalKeys, source: SourceTable, ratio_scale: bool) -> Array | None:
    """Return the finite df of a table's intervals, for a block that names no estimate."""
    if block.lower is None or block.upper is None:
        return None
    values = {"lower": block.lower, "upper": block.upper}
    columns = EstimateColumns.from_values(source, values, ratio_scale, block.level)
    df = infer_table_df(columns, "lower") if columns else None
    return df if df is not None and np.isfinite(df).all() else None


def compute_rank_correlation(first: Array, second: Array) -> float:
    return float(pl.select(pl.corr(pl.lit(first), pl.lit(second), method="spearman")).item())


def _has_row_df(t: Bounds, p_value: Bounds, level: float | None) -> bool:
    """Detect tests whose df vary by row, such as Welch's.

    Any p-value above the normal one fits some df. Where it comes from another correction, such as
    genomic control, those df range widely and rise with |t|.
    """
    if not fits_some_df(t, p_value, level).all():
        return False
    df = solve_row_df(t, p_value, level, tolerance=0.5)
    is_determined = ~np.isnan(df)
    if is_determined.sum() < 2:
        return False
    df, t_values = df[is_determined], compute_midpoints(t)[is_determined]
    lower, upper = np.quantile(df, (0.05, 0.95), method="nearest")
    rises_with_t = (
        len(df) >= _MIN_CORRELATED_ROWS
        and compute_rank_correlation(df, t_values) > _MAX_DF_CORRELATION
    )
    return bool(upper < _MAX_DF_SPREAD * lower) and not rises_with_t


def has_df_column(columns: EstimateColumns) -> bool:
    """A column of ones is the numerator df of a chi-square or F test, not an error df."""
    if not columns.has_roles("df"):
        return False
    df = parse_numbers_or_nan(columns.sample.table, columns.indices["df"])
    return bool(np.any(df > 1))
