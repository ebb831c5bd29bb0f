"""Builds the tables that are written beside results.csv."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
import polars as pl

from priorlens.evaluation.analysis_result import AnalysisResult
from priorlens.evaluation.sensitivity import RowSensitivity, build_sensitivity_table
from priorlens.results.rules import Rules


def build_further_tables(
    analysis: AnalysisResult, sensitivity: Mapping[int, RowSensitivity], rules: Rules
) -> dict[str, pl.DataFrame]:
    """For one analysis. The keys of `sensitivity` are its detailed rows."""
    tables = {"sensitivity": build_sensitivity_table(analysis, sensitivity)}
    for extension in analysis.bound.extensions:
        tables |= extension.build_tables(analysis.table, np.fromiter(sensitivity, int), rules)
    name = pl.lit(analysis.name, pl.String).alias("analysis")
    return {
        key: table.select(name, pl.exclude("analysis"))
        for key, table in tables.items()
        if table.height
    }


def concatenate_tables(
    tables_by_analysis: Iterable[Mapping[str, pl.DataFrame]],
) -> dict[str, pl.DataFrame]:
    parts = defaultdict(list)
    for tables in tables_by_analysis:
        for name, table in tables.items():
            parts[name].append(table)
    return {name: pl.concat(frames, how="diagonal_relaxed") for name, frames in parts.items()}
