"""The rows of one block of the spec: a loaded table, or the single row of literals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from priorlens.binding.exclusions import RowExclusions
from priorlens.core.numerics.rows import Array
from priorlens.errors import SourceLocation, format_names
from priorlens.io.adapters.adapter import TableAdapter
from priorlens.io.numbers import compute_rounding
from priorlens.io.table import Table
from priorlens.spec.values import Node, ValueOrColumn

# Alternative sets of keys that each define a block, such as (("mean", "sd"), ("lower", "upper")).
type Forms = Sequence[tuple[str, ...]]


@dataclass(frozen=True, eq=False)
class SourceTable:
    location: SourceLocation
    table: Table | None = None
    adapter: TableAdapter | None = None
    ids: pl.DataFrame | None = None  # None for one item, or for a table without an id column
    exclusions: RowExclusions = field(default_factory=lambda: RowExclusions.from_row_count(1))
    id_columns: tuple[str, ...] = ()
    is_shared: bool = False  # the table belongs to another block
    has_row_number_ids: bool = False  # the ids were not specified, and only number the rows
    is_group: bool = False  # only the rows of one group under `by`
    alleles: pl.DataFrame | None = None  # `effect` and `other`, for genetic associations
    has_specified_alleles: bool = False  # the spec names their columns
    joined_data: SourceTable | None = None  # the data that this table's rows are matched to

    @property
    def row_count(self) -> int:
        return len(self.exclusions.codes)

    def share_rows(self, location: SourceLocation) -> SourceTable:
        """The source of a block without a table of its own, which may name this one's columns."""
        exclusions = RowExclusions.from_row_count(self.row_count)
        return SourceTable(location, self.table, None, self.ids, exclusions, is_shared=True)

    def broadcast(self, values: Array) -> Array:
        return np.broadcast_to(values, self.row_count)

    def find_column(self, value: ValueOrColumn) -> int | None:
        """The index of the column that `value` names, or None if it is a number."""
        if self.table is None:
            return None
        is_column = value.count_value is None or (
            value.quoted and self.table.has_columns(value.text)
        )
        return self.table.find_column(value.text, value.location) if is_column else None

    def compute_rounding(self, value: ValueOrColumn) -> Array:
        """Half a unit of the last printed digit."""
        column = self.find_column(value)
        if column is None or self.table is None:
            return np.full(1, value.rounding)
        return compute_rounding(self.table, column)

    def match_form(
        self, block: Node, forms: Forms, default_columns: Mapping[str, str] | None = None
    ) -> dict[str, ValueOrColumn]:
        """The values of the first form that fits the block's keys.

        A key that is not specified comes from `default_columns`, else from the column of its name.
        """
        keys = dict.fromkeys(key for form in forms for key in form)
        specified = {key: getattr(block, key) for key in block.get_specified_keys(keys)}
        table = None if self.is_shared else self.table
        same_name_columns = {key: key for key in keys if table and table.has_columns(key)}
        for columns in ({}, default_columns or {}, same_name_columns):
            for form in forms:
                if specified.keys() <= set(form) <= specified.keys() | columns.keys():
                    return {
                        key: specified.get(key) or ValueOrColumn(columns[key], block.location, True)
                        for key in form
                    }
        choices = "; or ".join(" with ".join(f"`{key}`" for key in form) for form in forms)
        fix = f"Give {choices}."
        if self.table:
            fix += f" The columns of {self.table.file} are: {format_names(self.table.header)}."
        if not specified:
            raise block.location.make_error("no values are given", fix)
        raise block.location.make_error(
            f"the keys {format_names(specified)} are not a valid combination", fix
        )
