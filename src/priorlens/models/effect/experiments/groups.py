"""Assigns the rows of a table of measurements, or of a sample sheet, to the two groups."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from priorlens.binding.input_files import InputFiles
from priorlens.binding.row_filters import normalize_text
from priorlens.core.numerics.rows import Array
from priorlens.errors import format_names, suggest_names
from priorlens.io.numbers import MISSING
from priorlens.io.table import Table
from priorlens.models.effect.experiments.keys import GroupLabel
from priorlens.models.effect.schema import EffectData
from priorlens.results.measurements import Group
from priorlens.spec.blocks import TableBlock
from priorlens.spec.tree import Scalar
from priorlens.spec.values import ValueOrColumn

_MAX_SUGGESTION_CANDIDATES = 500


@dataclass(frozen=True, eq=False)
class GroupAssignment:
    is_included: Array  # for each row of the whole table
    table: Table  # the rows of the two groups
    is_treatment: Array
    labels: tuple[str, str]  # treatment, control
    spellings: tuple[tuple[str, ...], ...]  # of labels that the file spells in several ways
    ungrouped_count: int
    other_groups: dict[str, int]  # the row count of each label that is not compared
    pair_indices: Array | None

    def describe_groups(self, treatment_sizes: Array, control_sizes: Array) -> tuple[Group, Group]:
        treatment, control = (
            Group(label, int(sizes.min()), int(sizes.max()), spellings)
            for label, spellings, sizes in zip(
                self.labels, self.spellings, (treatment_sizes, control_sizes), strict=True
            )
        )
        return treatment, control


def index_distinct(values: pl.Series) -> Array:
    """Each value's index among the distinct values, in order of first appearance."""
    distinct = values.unique(maintain_order=True)
    return values.replace_strict(distinct, np.arange(len(distinct))).to_numpy()


def assign_groups(
    block: EffectData, table_block: TableBlock, table: Table, inputs: InputFiles
) -> GroupAssignment:
    """`table` was loaded from `table_block`. A record keeps only the rows of the two groups."""
    treatment, control = block.treatment, block.control
    if not (
        block.group
        and isinstance(treatment, ValueOrColumn | list)
        and isinstance(control, ValueOrColumn | list)
    ):
        raise block.location.make_error(
            "measurements need `group`, `treatment` and `control`",
            "Name the column of labels and two of its values, as in "
            "`group: arm, treatment: drug, control: vehicle`. "
            f"The columns of {table.file} are: {format_names(table.header)}.",
        )
    column = table.find_column(block.group.text, block.group.location)
    cells = table.get_text(column).fill_null("")
    names = (_join_labels(treatment), _join_labels(control))
    # Genotypes such as AA and aa differ only in case.
    is_case_significant = normalize_text(pl.Series(names)).n_unique() == 1
    spellings = [
        _find_spellings(label, cells, table, column, is_case_significant)
        for label in (treatment, control)
    ]
    if shared := set(spellings[0]) & set(spellings[1]):
        raise block.location.make_error(
            f"`treatment` and `control` both include {format_names(sorted(shared))}",
            "Name two different groups.",
        )
    is_treatment, is_control = (cells.is_in(spelling) for spelling in spellings)
    is_included = is_treatment | is_control
    is_ungrouped = ~is_included & cells.str.to_lowercase().is_in(("", "na", "n/a", "nan"))
    if inputs.on_read and isinstance(table_block.table, Scalar):
        path = inputs.resolve_path(table_block.table)
        inputs.on_read(path, table.filter_rows(is_included | is_ungrouped))
    included = table.filter_rows(is_included)
    return GroupAssignment(
        is_included.to_numpy(),
        included,
        is_treatment.filter(is_included).to_numpy(),
        names,
        tuple(
            tuple(variants) if len(variants) > 1 and not isinstance(label, list) else ()
            for label, variants in zip((treatment, control), spellings, strict=True)
        ),
        int(is_ungrouped.sum()),
        Counter(cells.filter(~is_included & ~is_ungrouped)),
        None if block.pair is None else _read_pair_indices(block.pair, included),
    )


def _join_labels(label: GroupLabel) -> str:
    return " or ".join(value.text for value in label) if isinstance(label, list) else label.text


def _find_spellings(
    label: GroupLabel, cells: pl.Series, table: Table, column: int, is_case_significant: bool
) -> list[str]:
    """One label matches regardless of case and spacing. The labels of a list match exactly."""
    distinct, spellings = cells.unique(maintain_order=True), []
    for value in label if isinstance(label, list) else [label]:
        if is_case_significant or isinstance(label, list):
            is_match = distinct == value.text
        else:
            is_match = normalize_text(distinct) == normalize_text(pl.Series([value.text]))[0]
        if value.number is not None:
            is_match |= distinct.cast(pl.Float64, strict=False).eq_missing(value.number)
        if not is_match.any():
            raise value.location.make_error(
                f"no row of {table.file} has this {table.header[column]}",
                suggest_names(value.text, distinct[:_MAX_SUGGESTION_CANDIDATES], "values there"),
                value.text,
            )
        spellings += distinct.filter(is_match).to_list()
    return spellings


def _read_pair_indices(pair: ValueOrColumn, table: Table) -> Array:
    column = table.find_column(pair.text, pair.location)
    cells = table.get_text(column).fill_null("")
    if len(rows := cells.str.to_lowercase().is_in(MISSING).arg_true()):
        raise table.get_location(rows[0], column).make_error(
            "this row has no value for `pair`", "Fill it in, or remove the row.", cells[rows[0]]
        )
    return index_distinct(cells)
