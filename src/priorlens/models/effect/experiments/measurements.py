"""Reads a table with one measurement a row: Welch's t, or the paired t, for each item."""

from dataclasses import replace

import numpy as np
import polars as pl

from priorlens.binding.column_reader import ColumnReader
from priorlens.binding.exclusions import RowExclusions
from priorlens.binding.input_files import InputFiles
from priorlens.binding.join import build_keys
from priorlens.binding.reading import Reading
from priorlens.binding.source_table import SourceTable
from priorlens.binding.table_loader import load_source
from priorlens.core.experiments import group_comparison
from priorlens.core.experiments.group_comparison import Contrast
from priorlens.core.likelihoods.estimate import EstimateLikelihood
from priorlens.core.likelihoods.student_t import StudentT
from priorlens.core.numerics.rows import Array
from priorlens.io.table import RECORD, Table
from priorlens.models.effect.experiments.extension import ExperimentExtension, split_values
from priorlens.models.effect.experiments.groups import (
    GroupAssignment,
    assign_groups,
    index_distinct,
)
from priorlens.models.effect.schema import EffectData
from priorlens.results.measurements import Experiment, GroupValues
from priorlens.spec.values import ValueOrColumn

_RELATIVE_ROUNDING_ERROR = 1e-13  # an SE below this fraction of the values counts as 0


def read_measurements(
    block: EffectData, inputs: InputFiles, is_ratio: bool
) -> Reading[EstimateLikelihood]:
    source = load_source(block, inputs, id_width=0)
    if source.table is None or block.value is None:
        raise block.location.make_error(
            "measurements need `table` and `value`",
            "Name the file and its column of values; for an expression matrix, use `matrix`.",
        )
    groups = assign_groups(block, block, source.table, inputs)
    table, is_treatment, pair_indices = groups.table, groups.is_treatment, groups.pair_indices
    rows = replace(
        source,
        table=table,
        ids=source.ids.filter(groups.is_included) if block.id and source.ids is not None else None,
        exclusions=source.exclusions.take(np.flatnonzero(groups.is_included)),
    )
    values = _read_values(block.value, rows, is_ratio)
    items, item_indices = _collect_items(rows, table)
    missing_count = int(np.isnan(values).sum())

    working_values = np.log(values) if is_ratio else values
    if pair_indices is None:
        contrast, sizes = _compare_unpaired(working_values, is_treatment, item_indices)
        is_too_small, reason = np.minimum(*sizes) < 2, "fewer than 2 values in a group"
    else:
        contrast, sizes, is_used = _compare_paired(working_values, groups, item_indices)
        values = np.where(is_used, values, np.nan)
        is_too_small, reason = sizes[0] < 2, "fewer than 2 complete pairs"
    magnitude = np.bincount(item_indices, np.nan_to_num(np.abs(working_values)) + is_ratio)
    is_constant = contrast.se <= _RELATIVE_ROUNDING_ERROR * magnitude / np.bincount(item_indices)

    reader = ColumnReader(items)
    reader.exclude_rows(is_too_small, reason)
    scope = "within the groups" if pair_indices is None else "among the pairs' differences"
    reader.exclude_rows(is_constant, f"no variation {scope}")
    is_usable = reader.exclusions.usable
    if not is_usable.any():
        raise block.location.make_error(
            f"no t-test is possible: {table.file} has {reader.exclusions.to_series()[0]}",
            "Check `group`, `value`, `pair` and `id`. `id` names what was measured, such as a "
            "gene, and not the animal or subject.",
        )

    def get_row_values(row: int) -> tuple[GroupValues, GroupValues]:
        is_item = item_indices == row
        pairs = None if pair_indices is None else pair_indices[is_item]
        return split_values(values[is_item], is_treatment[is_item], pairs)

    experiment = Experiment(
        *groups.describe_groups(sizes[0][is_usable], sizes[1][is_usable]),
        value_name=block.value.text,
        pair_name=block.pair.text if block.pair else None,
        is_one_to_one=block.pair is not None,
        is_ratio=is_ratio,
        missing_count=missing_count,
        unpaired_count=int(np.isnan(values).sum()) - missing_count,
        ungrouped_count=groups.ungrouped_count,
        other_groups=groups.other_groups,
    )
    return reader.build_reading(
        StudentT(*contrast),
        "measurements",
        fingerprint={"estimate": contrast.estimate, "se": contrast.se},
        extensions=(ExperimentExtension(experiment, get_row_values),),
    )


def _read_values(value: ValueOrColumn, rows: SourceTable, is_ratio: bool) -> Array:
    """NaN where a value is missing."""
    value = replace(value, quoted=True)
    assert rows.table is not None
    rows.table.find_column(value.text, value.location)
    reader = ColumnReader(rows)
    values = reader.read_numbers(value)
    fix = "Type the number, or leave the cell empty if it is unknown."
    reader.add_error(np.isinf(values), value, "a measurement cannot be infinite", fix)
    if is_ratio:
        fix = "Remove `scale: ratio` to compare the groups by their difference."
        reader.add_error(values <= 0, value, "a value on a ratio scale must be > 0", fix)
    reader.build_reading(None).raise_if_invalid()
    return np.where(reader.exclusions.usable, values, np.nan)


def _collect_items(rows: SourceTable, table: Table) -> tuple[SourceTable, Array]:
    """One row for each id, and each measurement's index among them.

    An item keeps the cells on which its measurements agree, so that a label or a prior can
    name their columns.
    """
    if rows.ids is None:
        return SourceTable(rows.location), np.zeros(len(table), int)
    keys = build_keys(rows.ids)
    if len(missing_rows := keys.is_null().arg_true()):
        raise table.get_location(missing_rows[0]).make_error(
            "this measurement has no `id`", "Fill it in, or remove the row."
        )
    cells = pl.exclude(RECORD)
    frame = (
        table.frame.group_by(keys.alias("key"), maintain_order=True)
        .agg(pl.col(RECORD).first(), pl.when(cells.n_unique() == 1).then(cells.first()))
        .drop("key")
    )
    items = replace(
        rows,
        table=replace(table, frame=frame, rows_read=len(frame)),
        adapter=None,
        ids=rows.ids.filter(keys.is_first_distinct()),
        exclusions=RowExclusions.from_row_count(len(frame)),
    )
    return items, index_distinct(keys)


def _compare_unpaired(
    values: Array, is_treatment: Array, item_indices: Array
) -> tuple[Contrast, tuple[Array, Array]]:
    treatment, control = (
        group_comparison.summarize_groups(values[mask], item_indices[mask], item_indices.max() + 1)
        for mask in (is_treatment & ~np.isnan(values), ~is_treatment & ~np.isnan(values))
    )
    contrast = group_comparison.compute_welch_contrast(treatment, control)
    return contrast, (treatment.size, control.size)


def _compare_paired(
    values: Array, groups: GroupAssignment, item_indices: Array
) -> tuple[Contrast, tuple[Array, Array], Array]:
    """Also returns the mask of values that belong to a complete pair."""
    assert groups.pair_indices is not None
    pair_codes = item_indices * (int(groups.pair_indices.max()) + 1) + groups.pair_indices
    _, first_rows, pair_indices = np.unique(pair_codes, return_index=True, return_inverse=True)
    cells = pl.Series(2 * pair_indices + groups.is_treatment)
    if len(repeated_rows := (~cells.is_first_distinct()).arg_true()):
        label = groups.labels[0 if groups.is_treatment[repeated_rows[0]] else 1]
        raise groups.table.get_location(repeated_rows[0]).make_error(
            f"this row's `pair` already has a value in the group {label}",
            "A paired test takes one value from each group. Average technical replicates first; "
            "if the table has several outcomes, name their column with `id`.",
        )
    by_group = np.full((2, len(first_rows)), np.nan)
    by_group[groups.is_treatment.astype(int), pair_indices] = values
    differences = by_group[1] - by_group[0]
    is_complete = ~np.isnan(differences)
    summary = group_comparison.summarize_groups(
        differences[is_complete], item_indices[first_rows][is_complete], item_indices.max() + 1
    )
    contrast = group_comparison.compute_paired_contrast(summary)
    return contrast, (summary.size, summary.size), is_complete[pair_indices]
