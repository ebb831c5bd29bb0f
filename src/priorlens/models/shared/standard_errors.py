"""Reads an estimate's standard error and degrees of freedom, from whichever form is given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from priorlens.binding.column_reader import ColumnReader
from priorlens.binding.reading import Reading
from priorlens.binding.source_table import SourceTable
from priorlens.core.degrees_of_freedom import MIN_DF
from priorlens.core.numerics.rows import Array
from priorlens.core.standard_errors import compute_se_from_interval, compute_se_from_p_value
from priorlens.io.adapters import TableAdapter, ToolTest
from priorlens.io.adapters.deseq2 import check_renamed_columns
from priorlens.io.numbers import parse_numbers_or_nan
from priorlens.models.shared import estimate_checks
from priorlens.models.shared.estimate_columns import EstimateColumns
from priorlens.models.shared.estimate_df import has_df_column, infer_table_df, infer_tool_df
from priorlens.models.shared.p_values import read_p_values
from priorlens.spec.values import ValueOrColumn


class StandardError(NamedTuple):
    se: Array
    df: Array | None  # None where the SE is taken as known


class _DegreesOfFreedom(NamedTuple):
    values: Array
    origin: str  # specified, column, tool or inferred


@dataclass(frozen=True)
class StandardErrorReader:
    """Metadata: `df` (the median), `df_range`, `df_origin`, `level` and `is_se_of_ratio`."""

    source: SourceTable
    values: Mapping[str, ValueOrColumn]  # of the form that the block matches
    estimate: Array
    specified_df: ValueOrColumn | None
    level: float
    columns: EstimateColumns | None
    adapter: TableAdapter | None
    tool_test: ToolTest

    def read_column(self, as_data: bool) -> Reading[StandardError]:
        reader, columns = ColumnReader(self.source), self.columns
        se = reader.read_positive_numbers(self.values["se"], "a standard error")
        if reader.has_errors or columns is None:
            return self._build_reading(reader, se, self._find_df(reader, ()), "se")
        if columns.ratio_scale and estimate_checks.is_se_of_ratio(columns):
            df = self._find_df(reader, ("lower",))
            return self._build_reading(
                reader, se / np.exp(self.estimate), df, "se", is_se_of_ratio=True
            )
        estimate_checks.check_se_matches_interval(columns)
        df = self._find_df(reader, ("se",))
        # A prior may be shrunken, and a recognised test has been checked by its adapter.
        if as_data and not (self.adapter and self.adapter.detect_test):
            if not columns.ratio_scale:
                check_renamed_columns(
                    columns.table, columns.indices["estimate"], columns.indices["se"]
                )
            if df is None:
                estimate_checks.check_se_matches_p_values(columns)
        return self._build_reading(reader, se, df, "se")

    def read_interval(
        self,
        read_location: Callable[[ValueOrColumn, SourceTable], Reading[Array]],
        is_scale_specified: bool,
    ) -> Reading[StandardError]:
        reader, values, estimate = ColumnReader(self.source), self.values, self.estimate
        lower = reader.merge_reading(read_location(values["lower"], self.source))
        upper = reader.merge_reading(read_location(values["upper"], self.source))
        reader.check_interval(values["lower"], lower, upper)
        reader.add_error(
            (lower < upper) & np.isfinite(estimate) & ((estimate < lower) | (estimate > upper)),
            values["estimate"],
            "the estimate lies outside its interval",
            "Check that `estimate`, `lower` and `upper` are on one scale.",
        )
        if not is_scale_specified and not reader.has_errors and not np.any(lower <= 0):
            estimate_checks.check_interval_matches_scale(
                values, self.source, estimate, lower, upper
            )
        df = self._find_df(reader, ("statistic", "lower"))
        se = compute_se_from_interval(lower, upper, self.level, df.values if df else None)
        return self._build_reading(reader, se, df, "interval", level=self.level)

    def read_test(self) -> Reading[StandardError]:
        """Recover the SE from the test statistic if the table has one, else from the p-value."""
        reader, columns = ColumnReader(self.source), self.columns
        if tool_columns := self._get_tool_columns():
            role = "statistic" if tool_columns.has_roles("statistic") else "squared_statistic"
            name = ValueOrColumn(tool_columns.get_name(role), self.source.location, True)
            t = np.abs(reader.read_numbers(name)) ** (1 if role == "statistic" else 0.5)
            return self._build_reading(
                reader, np.abs(self.estimate) / t, self._find_df(reader, ()), "statistic"
            )
        if columns:
            estimate_checks.check_single_coefficient(columns)
        df = self._find_df(reader, ("statistic", "squared_statistic"))
        is_unrounded = self.adapter is not None
        p_values = read_p_values(self.values["p_value"], self.source, is_unrounded)
        se = compute_se_from_p_value(self.estimate, p_values.value, df.values if df else None)
        if (
            columns
            and columns.has_roles("statistic")
            and infer_table_df(columns, "statistic") is not None
        ):
            t = parse_numbers_or_nan(columns.table, columns.indices["statistic"])
            reader.exclude_rows(np.isnan(t), f"no value for {columns.get_name('statistic')}")
            return self._build_reading(reader, np.abs(self.estimate / t), df, "statistic")
        reader.merge_reading(p_values)
        return self._build_reading(reader, se, df, "p_value")

    def _get_tool_columns(self) -> EstimateColumns | None:
        """Return the adapter's statistic and p-value, unless the spec names another p-value."""
        adapter, columns = self.adapter, self.columns
        if not (adapter and adapter.statistic and columns):
            return None
        p_column = columns.table.find_column(adapter.keys["p_value"])
        if "p_value" in self.values and columns.indices["p_value"] != p_column:
            return None
        kind, name = adapter.statistic
        role = "statistic" if kind in ("t", "z") else "squared_statistic"
        return replace(
            columns, indices={role: columns.table.find_column(name), "p_value": p_column}
        )

    def _find_df(self, reader: ColumnReader, roles: tuple[str, ...]) -> _DegreesOfFreedom | None:
        """`roles` are the columns whose t is tried, in order, to infer df from the p-values."""
        if self.specified_df is not None:
            return _DegreesOfFreedom(_read_df(reader, self.specified_df), "specified")
        if self.tool_test.df is not None:
            return _DegreesOfFreedom(self.tool_test.df, "tool")
        if self.adapter and self.adapter.statistic and (tool_columns := self._get_tool_columns()):
            kind = self.adapter.statistic[0]
            if kind == "LR":
                return None
            role = next(iter(tool_columns.indices))
            return _DegreesOfFreedom(infer_tool_df(tool_columns, role, kind == "z"), "tool")
        columns = self.columns
        if columns is None or (self.adapter and self.adapter.detect_test):
            return None
        candidates = (infer_table_df(columns, role) for role in roles)
        inferred = next((df for df in candidates if df is not None), None)
        # Rounded p-values can fit the normal by chance, so a df column takes precedence.
        if has_df_column(columns):
            name = ValueOrColumn(columns.get_name("df"), self.source.location, True)
            return _DegreesOfFreedom(_read_df(reader, name), "column")
        return None if inferred is None else _DegreesOfFreedom(inferred, "inferred")

    def _build_reading(
        self,
        reader: ColumnReader,
        se: Array,
        df: _DegreesOfFreedom | None,
        method: str,
        **metadata: object,
    ) -> Reading[StandardError]:
        if df is None or not np.isfinite(df.values).any():
            return reader.build_reading(StandardError(se, None), method, metadata=metadata)
        df_values = df.values[~np.isnan(df.values)]
        metadata |= {
            "df": float(np.quantile(df_values, 0.5, method="lower")),
            "df_range": (float(df_values.min()), float(df_values.max())),
            "df_origin": df.origin,
        }
        return reader.build_reading(StandardError(se, df.values), method, metadata=metadata)


def _read_df(reader: ColumnReader, value: ValueOrColumn) -> Array:
    df = reader.read_numbers(value, allow_infinite=True)
    reader.add_error(df < 0, value, "`df` cannot be negative", "Check the value and its column.")
    reader.exclude_or_reject_rows(
        (df >= 0) & (df < MIN_DF),
        value,
        "fewer than 1 degree of freedom",
        "Give the t-test's degrees of freedom, such as n − 1 for n pairs.",
    )
    return df
