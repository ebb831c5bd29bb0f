"""Passes an experiment's design, and the detailed rows' measurements, to the documents."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from priorlens.binding.bound_analysis import Extension
from priorlens.core.numerics.rows import Array
from priorlens.results.measurements import Experiment, GroupValues
from priorlens.results.rules import Rules


@dataclass(frozen=True)
class ExperimentExtension(Extension):
    experiment: Experiment
    get_row_values: Callable[[int], tuple[GroupValues, GroupValues]]
    name: str = "measurements"

    def summarize(self, table: pl.DataFrame, rows: Array, rules: Rules) -> Experiment:
        has_estimate = table["data_estimate"].is_not_null()
        values = {row: self.get_row_values(row) for row in rows.tolist() if has_estimate[row]}
        return replace(self.experiment, rows=values)


def split_values(
    values: Array, is_treatment: Array, pair_indices: Array | None
) -> tuple[GroupValues, GroupValues]:
    """One item's values by group, without those that are NaN."""

    def describe_group(is_member: Array) -> GroupValues:
        is_member = is_member & ~np.isnan(values)
        members = values[is_member]
        sd = members.std(ddof=1) if len(members) > 1 else np.nan
        pairs = None if pair_indices is None else pair_indices[is_member]
        return GroupValues(float(members.mean()), float(sd), len(members), members, pairs)

    return describe_group(is_treatment), describe_group(~is_treatment)
