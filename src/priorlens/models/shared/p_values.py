"""A table's own p-values: raw ones as a source of standard errors, and adjusted ones."""

import numpy as np

from priorlens.binding.column_reader import ColumnReader
from priorlens.binding.hypothesis_tests import BENJAMINI_HOCHBERG, BONFERRONI, AdjustedPValues
from priorlens.binding.reading import Reading
from priorlens.binding.source_table import SourceTable
from priorlens.core.numerics.rows import Array
from priorlens.io import column_names
from priorlens.io.adapters import TableAdapter, ToolTest
from priorlens.io.numbers import parse_numbers_or_nan
from priorlens.io.precision import find_zero_p_value_bound, sample_rows
from priorlens.io.table import Table, find_column_indices
from priorlens.spec.values import ValueOrColumn

_HOLM = "Holm"


def read_p_values(value: ValueOrColumn, source: SourceTable, is_unrounded: bool) -> Reading[Array]:
    """Read raw p-values, with each 0 replaced by the upper bound that it represents.

    `is_unrounded` is true if the table's tool writes full precision.
    """
    column = source.find_column(value)
    if column is not None and column_names.is_adjusted(value.text):
        raise value.location.make_error(
            "an adjusted p-value cannot give a standard error",
            "Name the raw p-values, or export the standard errors or confidence intervals.",
            value.text,
        )
    reader = ColumnReader(source)
    p_values = reader.read_fraction(value, "a p-value", allow_bounds=True)
    is_zero = p_values == 0
    if source.table is None or column is None or reader.has_errors or not is_zero.any():
        return reader.build_reading(p_values)
    bound = find_zero_p_value_bound(source.table, column, is_unrounded)
    if bound is None:
        reader.exclude_rows(is_zero, "a p-value of 0, in a column that does not show its precision")
        return reader.build_reading(p_values)
    metadata = {"zero_p_value_count": int(is_zero.sum()), "zero_p_value_bound": bound}
    # Subnormal p-values have almost no digits.
    return reader.build_reading(
        np.where(is_zero, bound, np.maximum(p_values, 1e-320)), metadata=metadata
    )


def read_p_fingerprint(source: SourceTable) -> dict[str, Array]:
    """Return the table's raw p-values, if it has exactly one such column."""
    table = source.table
    if table and len(names := column_names.find_raw_p_columns(table.header)) == 1:
        return {"p_value": parse_numbers_or_nan(table, table.header.index(names[0]))}
    return {}


def _identify_adjustment(table: Table, column: int, default: str) -> str | None:
    """Return the method that the values show, else `default`; None if they are not adjusted."""
    raw_name = column_names.find_p_value_column(table.header)
    if raw_name is None or len(find_column_indices(table.header, raw_name)) > 1:
        return default
    sample = sample_rows(table)
    raw = parse_numbers_or_nan(sample, table.find_column(raw_name))
    adjusted = parse_numbers_or_nan(sample, column)
    is_informative = (raw > 1e-290) & (adjusted > 0) & (adjusted < 1)
    raw, factors = raw[is_informative], (adjusted / raw)[is_informative]
    # Over this range of p-values, Benjamini-Hochberg's factor m / rank is far from constant.
    if len(raw) < 5 or raw.max() < 100 * raw.min():
        return default
    if np.allclose(factors, 1):
        return None
    if factors.max() < 1.001 * factors.min():
        return BONFERRONI
    # Holm's factor is the number of tests not yet rejected.
    return _HOLM if np.mean(np.abs(factors - factors.round()) < 1e-4) > 0.9 else default


def read_adjusted_p_values(
    table: Table, adapter: TableAdapter | None, test: ToolTest
) -> AdjustedPValues | None:
    tool_column = adapter.adjusted_p_value if adapter else None
    is_from_tool = bool(tool_column and table.has_columns(tool_column))
    name = tool_column if is_from_tool else column_names.find_adjusted_p_value_column(table.header)
    if name is None or len(find_column_indices(table.header, name)) > 1:
        return None
    column = table.find_column(name)
    values = parse_numbers_or_nan(table, column)
    if np.isnan(values).all() or np.any((values < 0) | (values > 1)):
        return None
    default = adapter.adjustment if adapter and is_from_tool else BENJAMINI_HOCHBERG
    default = {"bonf": BONFERRONI, "holm": _HOLM}.get(name.casefold()[:4], default)
    if (adjustment := _identify_adjustment(table, column, default)) is None:
        return None
    return AdjustedPValues(values, adjustment, test.claim_kind, test.threshold, is_from_tool)
