"""Compares two versions of a result table, row by row."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import polars as pl

from priorlens.results.columns import COLUMNS_BY_NAME

RELATIVE_TOLERANCE = 1e-6  # root searches differ by less between machines and libraries
MAX_EXAMPLES = 20
NEW_SUFFIX = "_new"
ROWS_REMOVED, ROWS_ADDED = "(rows removed)", "(rows added)"
KEY_COLUMNS = ("analysis", "item", "prior")
_OCCURRENCE = "(occurrence)"
_POSITIVE_SUFFIXES = ("_p", "_q", "_probability", "_sd", "_se")


class Explanation(NamedTuple):
    """Accounts for differences in `columns`, in the rows that match `condition`."""

    reason: str
    columns: Collection[str]
    condition: pl.Expr


@dataclass
class ColumnDifference:
    row_count: int = 0
    examples: list[dict[str, Any]] = field(default_factory=list)

    def add_rows(self, rows: pl.DataFrame) -> None:
        self.row_count += rows.height
        self.examples += rows.head(MAX_EXAMPLES - len(self.examples)).to_dicts()


type Differences = dict[str, ColumnDifference]  # by column name, ROWS_REMOVED or ROWS_ADDED


@dataclass
class TableComparison:
    """Differences by the reason that explains them. The unexplained ones are under None."""

    explanations: Sequence[Explanation] = ()
    by_reason: dict[str | None, Differences] = field(default_factory=lambda: defaultdict(dict))
    old_row_count: int = 0

    @property
    def unexplained(self) -> Differences:
        return self.by_reason.get(None, {})

    def add_differences(self, name: str, rows: pl.DataFrame) -> None:
        """Assigns each row to the first explanation that covers it."""
        for reason, columns, condition in self.explanations:
            if name in columns and rows.height:
                is_covered = condition.fill_null(False)
                self._add_rows(reason, name, rows.filter(is_covered))
                rows = rows.filter(~is_covered)
        self._add_rows(None, name, rows)

    def _add_rows(self, reason: str | None, name: str, rows: pl.DataFrame) -> None:
        if rows.height:
            self.by_reason[reason].setdefault(name, ColumnDifference()).add_rows(rows)


def _build_difference_mask(name: str, schema: pl.Schema) -> pl.Expr:
    old, new = pl.col(name), pl.col(name + NEW_SUFFIX)
    if not schema[name].is_float():
        return old.ne_missing(new)
    # A value near zero is the difference of larger ones, and only as precise as they are.
    absolute_tolerance: pl.Expr | float = 0.0 if name.endswith(_POSITIVE_SUFFIXES) else 1e-9
    column = COLUMNS_BY_NAME.get(name)
    if column and column.kind == "location" and "posterior_sd" in schema:
        absolute_tolerance = RELATIVE_TOLERANCE * pl.col("posterior_sd").fill_null(0)
    error = (old - new).abs()
    tolerance = RELATIVE_TOLERANCE * old.abs() + absolute_tolerance + 1e-300
    return ~(old.eq_missing(new) | (error.is_finite() & (error <= tolerance)).fill_null(False))


def _compare_aligned(old: pl.DataFrame, new: pl.DataFrame, comparison: TableComparison) -> None:
    """A column that only one side has is not a difference."""
    new_columns = set(new.columns)
    names = [
        name for name in old.columns if name in new_columns and not old[name].equals(new[name])
    ]
    if not names:
        return
    pairs = old.hstack(new.rename(lambda name: name + NEW_SUFFIX))
    masks = pairs.select(**{name: _build_difference_mask(name, pairs.schema) for name in names})
    for mask in masks:
        if mask.any():
            comparison.add_differences(mask.name, pairs.filter(mask))


def _compare_by_key(
    old: pl.DataFrame, new: pl.DataFrame, keys: list[str], comparison: TableComparison
) -> None:
    """Rows with equal keys are matched in order."""
    old_keys, new_keys = (
        table.select(*keys, pl.int_range(pl.len()).over(keys).alias(_OCCURRENCE)).with_row_index(
            index_name
        )
        for table, index_name in ((old, "old"), (new, "new"))
    )
    matches = old_keys.join(
        new_keys, [*keys, _OCCURRENCE], "full", nulls_equal=True, maintain_order="left_right"
    ).select("old", "new")
    comparison.add_differences(ROWS_REMOVED, old[matches.filter(pl.col("new").is_null())["old"]])
    comparison.add_differences(ROWS_ADDED, new[matches.filter(pl.col("old").is_null())["new"]])
    for batch in matches.drop_nulls().iter_slices(50_000):
        _compare_aligned(old[batch["old"]], new[batch["new"]], comparison)


def compare_tables(
    old_batches: Iterable[pl.DataFrame],
    new: pl.DataFrame,
    explanations: Sequence[Explanation] = (),
) -> TableComparison:
    """Compares batch by batch while the keys are in the same order, and joins the remainder."""
    comparison = TableComparison(explanations)
    batches: Iterator[pl.DataFrame] = iter(old_batches)
    keys = [name for name in KEY_COLUMNS if name in new.columns]
    remainder = new.clear()
    for batch in batches:
        counterpart = new.slice(comparison.old_row_count, batch.height)
        keys = [name for name in keys if name in batch.columns]
        if not batch.select(keys).equals(counterpart.select(keys)):
            remainder = pl.concat([batch, *batches])
            break
        _compare_aligned(batch, counterpart, comparison)
        comparison.old_row_count += batch.height
    _compare_by_key(remainder, new.slice(comparison.old_row_count), keys, comparison)
    comparison.old_row_count += remainder.height
    return comparison
