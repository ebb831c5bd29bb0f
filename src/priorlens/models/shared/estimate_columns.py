"""A table's estimate, with the other columns that describe the same test."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from priorlens.binding.source_table import SourceTable
from priorlens.core.degrees_of_freedom import Bounds
from priorlens.io import column_names
from priorlens.io.precision import (
    compute_bounds,
    compute_magnitude_bounds,
    compute_quotient_bounds,
    sample_rows,
)
from priorlens.io.table import Table, find_column_indices, find_first_column
from priorlens.spec.values import ValueOrColumn

_LOCATION_ROLES = ("estimate", "lower", "upper")


@dataclass(frozen=True)
class EstimateColumns:
    """`indices` maps a role to its column: a key of the spec, "statistic" or "squared_statistic".

    Roles that the spec does not use are filled by the columns' names.
    """

    table: Table
    indices: Mapping[str, int]
    ratio_scale: bool
    level: float

    @classmethod
    def from_values(
        cls,
        source: SourceTable,
        values: Mapping[str, ValueOrColumn],
        ratio_scale: bool,
        level: float,
    ) -> EstimateColumns | None:
        """Return None unless every value is a column of the block's own table."""
        table = source.table
        specified = {key: source.find_column(value) for key, value in values.items()}
        indices = {key: index for key, index in specified.items() if index is not None}
        if table is None or source.is_shared or len(indices) < len(specified):
            return None
        names = {
            "p_value": column_names.find_p_value_column(table.header),
            "lower": find_first_column(table.header, column_names.LOWER_NAMES),
            "upper": find_first_column(table.header, column_names.UPPER_NAMES),
            "statistic": find_first_column(table.header, column_names.STATISTIC_NAMES),
            "squared_statistic": find_first_column(
                table.header, column_names.SQUARED_STATISTIC_NAMES
            ),
            "df": find_first_column(table.header, ("df", "dof")),
        }
        for role, name in names.items():
            matches = find_column_indices(table.header, name) if name else []
            if role not in indices and len(matches) == 1 and _is_scalar(table, matches[0]):
                indices[role] = table.find_column(table.header[matches[0]])
        return cls(table, indices, ratio_scale, level)

    def has_roles(self, *roles: str) -> bool:
        return all(role in self.indices for role in roles)

    def get_name(self, role: str) -> str:
        return self.table.header[self.indices[role]]

    @cached_property
    def sample(self) -> EstimateColumns:
        return replace(self, table=sample_rows(self.table))

    def read_bounds(self, role: str) -> Bounds:
        """On the working scale. A cell that is missing or is not a number has NaN bounds."""
        if role == "estimate" and role not in self.indices:  # the centre of the interval
            start, end = self.read_bounds("lower"), self.read_bounds("upper")
            return (start[0] + end[0]) / 2, (start[1] + end[1]) / 2
        lower, upper = compute_bounds(self.table, self.indices[role])
        if self.ratio_scale and role in _LOCATION_ROLES:
            return np.log(np.maximum(lower, 0)), np.log(upper)
        return lower, upper

    def read_half_width_bounds(self) -> Bounds:
        lower, upper = self.read_bounds("lower"), self.read_bounds("upper")
        return (upper[0] - lower[1]) / 2, (upper[1] - lower[0]) / 2

    def read_t_bounds(self, role: str) -> Bounds:
        """Return |t| as `role` gives it; for "lower", |estimate| over the interval's half-width."""
        if role == "statistic":
            return compute_magnitude_bounds(self.read_bounds(role))
        if role == "squared_statistic":
            lower, upper = np.sqrt(compute_magnitude_bounds(self.read_bounds(role)))
            return lower, upper
        scale = self.read_half_width_bounds() if role == "lower" else self.read_bounds(role)
        return compute_quotient_bounds(self.read_bounds("estimate"), scale)


def _is_scalar(table: Table, column: int) -> bool:
    dtype = table.get_cells(column).dtype
    return dtype.is_numeric() or dtype.to_python() is str
