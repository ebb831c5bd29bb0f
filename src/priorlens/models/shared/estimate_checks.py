"""Checks that a table's columns are consistent with their roles in the spec."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from priorlens.binding.source_table import SourceTable
from priorlens.core.numerics.rows import Array
from priorlens.core.standard_errors import compute_critical_value
from priorlens.errors import InputError, SourceLocation, format_names
from priorlens.io.column_names import FOLD_CHANGE_COLUMN, P_VALUE_NAMES, RATIO_COLUMN
from priorlens.io.numbers import parse_numbers_or_nan
from priorlens.io.precision import compute_midpoints
from priorlens.io.table import Table, find_first_column
from priorlens.models.shared.estimate_columns import EstimateColumns
from priorlens.models.shared.estimate_df import compute_rank_correlation, infer_table_df
from priorlens.spec.values import ValueOrColumn

_SCALE_FIX = "Beside `model`, add `scale: ratio`, or `scale: difference` if it is not a ratio."
_MIN_ROWS = 3


def check_name_matches_scale(value: ValueOrColumn, numbers: Array) -> None:
    """For a column that is read as a difference only because `scale` is not specified."""
    is_fold_change = FOLD_CHANGE_COLUMN.fullmatch(value.text)
    if not (is_fold_change or RATIO_COLUMN.fullmatch(value.text)) or not np.any(numbers > 0):
        return
    if not np.any(numbers < 0):
        raise value.location.make_error(
            "this column is named like a ratio, and has no negative value", _SCALE_FIX, value.text
        )
    if is_fold_change and not np.any(np.abs(numbers) < 1):
        raise value.location.make_error(
            "no value is between −1 and 1, so these appear to be signed fold changes, "
            "in which −2 means a halving",
            "Convert them to log2 fold changes; or add `scale: difference` if they are logs.",
            value.text,
        )


def check_interval_matches_scale(
    values: Mapping[str, ValueOrColumn],
    source: SourceTable,
    estimate: Array,
    lower: Array,
    upper: Array,
) -> None:
    """Read as a difference, a ratio of 0.90 (0.70 to 1.16) would be clearly above 0."""
    estimate_rounding, lower_rounding, upper_rounding = (
        source.compute_rounding(values[key]) for key in ("estimate", "lower", "upper")
    )
    tolerance = (estimate_rounding + (lower_rounding + upper_rounding) / 2) * (1 + 1e-9)
    is_symmetric = np.abs((lower + upper) / 2 - estimate) <= tolerance + 1e-9 * estimate
    log_tolerance = (
        estimate_rounding / estimate + (lower_rounding / lower + upper_rounding / upper) / 2
    )
    is_log_symmetric = np.abs(np.log(lower * upper) / 2 - np.log(estimate)) <= log_tolerance + 1e-6
    if np.sum(is_log_symmetric & ~is_symmetric) > np.sum(is_symmetric & ~is_log_symmetric):
        raise source.location.make_error(
            "the interval is centred on its estimate in logs, "
            "as that of a hazard, odds or risk ratio is",
            _SCALE_FIX,
        )


def check_p_values_match_scale(columns: EstimateColumns) -> None:
    """Whatever a ratio's column is called, its p-values are those of a test against 1."""
    estimate, p_value = (
        parse_numbers_or_nan(columns.sample.table, columns.indices[role])
        for role in ("estimate", "p_value")
    )
    null_estimates = estimate[(p_value > 0.5) & np.isfinite(estimate)]
    if np.any(estimate < 0):
        return
    is_near_one = np.abs(np.log(null_estimates)) < np.log(1.5)
    if (len(is_near_one) >= _MIN_ROWS and is_near_one.mean() >= 0.8) or _fits_only_as_ratio(
        columns
    ):
        raise _locate(columns, "estimate").make_error(
            "these estimates appear to be ratios: none is negative, and the p-values test 1, not 0",
            _SCALE_FIX,
        )


def _fits_only_as_ratio(columns: EstimateColumns) -> bool:
    """broom's `exponentiate = TRUE` leaves the SE and the p-value on the log scale."""
    as_ratio = replace(columns, ratio_scale=True)
    return infer_table_df(as_ratio, "se") is not None and infer_table_df(columns, "se") is None


def _locate(columns: EstimateColumns, role: str) -> SourceLocation:
    return SourceLocation(columns.table.file, key=f"column {columns.get_name(role)}")


def _list_coefficient_columns(table: Table) -> list[str]:
    """The coefficients of a joint test, in edgeR's or limma's layout."""
    if table.has_columns("PValue"):
        return [name for name in table.header if re.match(r"logFC\.", name)]
    if table.has_columns("t") or not table.has_columns("AveExpr", "F"):
        return []
    names: list[str] = []
    for index in reversed(range(table.find_column("AveExpr"))):
        if not np.any(parse_numbers_or_nan(table, index) % 1 > 0):
            break
        names.insert(0, table.header[index])
    return names


def _has_joint_statistic(columns: EstimateColumns) -> bool:
    """The p-values follow an F or chi-square statistic, but not with one numerator df."""
    if not columns.has_roles("squared_statistic") or len(columns.table) < _MIN_ROWS:
        return False
    statistic, p_value = (
        compute_midpoints(columns.sample.read_bounds(role))
        for role in ("squared_statistic", "p_value")
    )
    is_complete = ~np.isnan(statistic + p_value)
    if len(np.unique(p_value[is_complete])) < _MIN_ROWS:
        return False
    correlation = compute_rank_correlation(statistic[is_complete], p_value[is_complete])
    return correlation < -0.9 and infer_table_df(columns, "squared_statistic") is None


def check_single_coefficient(columns: EstimateColumns) -> None:
    """A joint test's p-value does not determine the SE of any single coefficient."""
    coefficients = _list_coefficient_columns(columns.sample.table)
    if len(coefficients) > 1 or _has_joint_statistic(columns):
        names = f" ({format_names(coefficients)})" if len(coefficients) > 1 else ""
        raise _locate(columns, "p_value").make_error(
            f"these p-values are from a joint test of several coefficients{names}, "
            f"so they give no standard error for {columns.get_name('estimate')}",
            "Export the test of that one coefficient: `coef=` in topTable or glmQLFTest.",
        )


def _read_implied_se(columns: EstimateColumns, role: str) -> Array:
    """Return the SE that the interval or the p-value implies under a normal distribution."""
    if role == "lower":
        half_width = compute_midpoints(columns.read_half_width_bounds())
        return half_width / compute_critical_value(1 - columns.level)
    lower, upper = columns.read_bounds("p_value")
    # A permutation test's smallest p-value is only a bound.
    is_informative = (lower > 0) & (upper < 0.9) & (lower > np.nanmin(lower, initial=1))
    z = compute_critical_value(np.where(is_informative, (lower + upper) / 2, np.nan))
    return np.abs(compute_midpoints(columns.read_bounds("estimate"))) / z


def _compute_median_error(actual: Array, expected: Array) -> float:
    errors = np.abs(np.log(actual / expected))
    errors = errors[np.isfinite(errors)]
    return float(np.median(errors)) if len(errors) else np.nan


def is_se_of_ratio(columns: EstimateColumns) -> bool:
    """Detect the delta-method SE of a ratio itself, which is the ratio times its log's SE."""
    sample = columns.sample
    role = "lower" if sample.has_roles("lower", "upper") else "p_value"
    if not sample.has_roles(role) or infer_table_df(columns, "se") is not None:
        return False
    implied_se = _read_implied_se(sample, role)
    se = compute_midpoints(sample.read_bounds("se"))
    ratio = np.exp(compute_midpoints(sample.read_bounds("estimate")))
    error = _compute_median_error(se, implied_se)
    # In one or two rows, a t interval's extra width can match the ratio by chance.
    max_error = min(error / 3, 0.1) if len(se) >= _MIN_ROWS else min(error / 3, 0.02)
    return error > 0.01 and _compute_median_error(se / ratio, implied_se) < max_error


def _make_disagreement_error(
    columns: EstimateColumns, other: str, factor: float, fix: str
) -> InputError:
    return _locate(columns, "se").make_error(
        f"these standard errors are about {factor:.2g} times those that {other}",
        f"Check that the column is the estimate's SE, not an SD or a variance. {fix}",
    )


def check_se_matches_interval(columns: EstimateColumns) -> None:
    sample = columns.sample
    if not sample.has_roles("lower", "upper"):
        return
    estimate, lower, upper, se = (
        compute_midpoints(sample.read_bounds(role)) for role in ("estimate", "lower", "upper", "se")
    )
    # An interval that is not centred on the estimate belongs to another quantity or scale.
    is_centred = np.abs((lower + upper) / 2 - estimate) < 0.05 * (upper - lower)
    if is_centred.sum() <= np.isfinite(estimate + lower + upper).sum() / 2:
        return
    factors = (se / _read_implied_se(sample, "lower"))[is_centred & (se > 0)]
    factor = float(np.median(factors)) if len(factors) else 1.0
    is_error_bar = np.isclose(
        factor, compute_critical_value(1 - columns.level), rtol=0.02
    )  # ± 1 SE
    if not 0.4 < factor < 1.6 and not is_error_bar:  # a t on 2 df gives 0.46
        names = f"{columns.get_name('lower')} and {columns.get_name('upper')}"
        fix = "To use the interval, name `lower` and `upper`; if it is not a 95% one, add `level`."
        raise _make_disagreement_error(columns, f"{names} give", factor, fix)


def check_se_matches_p_values(columns: EstimateColumns) -> None:
    """For p-values that fit no df. Another test of the same estimate differs much less."""
    sample = columns.sample
    if not sample.has_roles("p_value") or not find_first_column(
        [sample.get_name("p_value")], P_VALUE_NAMES
    ):
        return
    factors = compute_midpoints(sample.read_bounds("se")) / _read_implied_se(sample, "p_value")
    p_value = compute_midpoints(sample.read_bounds("p_value"))
    is_finite = np.isfinite(factors) & (factors > 0)
    if is_finite.sum() < _MIN_ROWS:
        return
    factors, p_value = factors[is_finite], p_value[is_finite]
    t_factors = compute_critical_value(p_value) / compute_critical_value(p_value, np.full(1, 4))
    if np.median(factors) > 2 or np.median(factors / t_factors) < 2 / 3:
        fix = (
            "Shrunken estimates cannot be data. If the p-values are from another test, "
            "add `df` (`df: inf` for a normal) to use the SE as it is."
        )
        other = f"the p-values in {columns.get_name('p_value')} give"
        raise _make_disagreement_error(columns, other, float(np.median(factors)), fix)
