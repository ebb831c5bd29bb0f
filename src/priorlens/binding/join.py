"""Matches the rows of two tables by id."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from priorlens.binding.locus_ids import normalize_locus_ids
from priorlens.binding.source_table import SourceTable
from priorlens.core.numerics.rows import Array
from priorlens.errors import ErrorCollector, InputError, SourceLocation, format_names
from priorlens.io.table import RECORD

_VERSIONED_ENSEMBL_ID = r"\b(ENS[A-Z]*[0-9]+)\.[0-9]+"
_MISSING_ID_MARKERS = ("NA", "N/A", "#N/A", "-", "---", ".")
_KEY_SEPARATOR = "\x1f"
_MAX_REPORTED_ROWS = 5


class Match(NamedTuple):
    rows: Array  # for each left key, the index of the first right row that has it, or −1
    unversioned_count: int = 0  # rows matched only by ignoring an Ensembl version
    right_keys: pl.Series = pl.Series(dtype=pl.String)


def _combine_columns(columns: list[pl.Expr], directed: bool) -> pl.Expr:
    if len(columns) == 2 and not directed:
        is_sorted = columns[0] <= columns[1]
        columns = [
            pl.when(is_sorted).then(first).otherwise(second)
            for first, second in (columns, columns[::-1])
        ]
    if len(columns) == 1:
        return columns[0]
    return pl.concat_str(columns, separator=f" {_KEY_SEPARATOR} ")


def _normalize_unicode(columns: list[pl.Expr], ids: pl.DataFrame) -> list[pl.Expr]:
    """NFC normalisation is slow, so it is skipped when `ids` are ASCII."""
    is_multibyte = pl.all().str.len_bytes() != pl.all().str.len_chars()
    is_ascii = not any(ids.select(is_multibyte.any()).row(0))
    return columns if is_ascii else [column.str.normalize("NFC") for column in columns]


def _strip_version(key: pl.Expr) -> pl.Expr:
    return key.str.replace_all(_VERSIONED_ENSEMBL_ID, "${1}")


def build_keys(ids: pl.DataFrame, directed: bool = True, id_names: Sequence[str] = ()) -> pl.Series:
    """A single NA is an id, such as the influenza gene. Repeated NAs are missing ids.

    `id_names` are the data's id columns, which show whether the ids are genomic loci.
    """
    columns = normalize_locus_ids([pl.col(name) for name in ids.columns], id_names)
    columns = _normalize_unicode(columns, ids)
    keys = ids.select(key=_combine_columns(columns, directed)).to_series()
    markers = keys.filter(keys.is_in(_MISSING_ID_MARKERS))
    repeated = markers.filter(markers.is_duplicated()).unique()
    return keys.replace(repeated, None) if len(repeated) else keys


def format_key(key: str) -> str:
    return key.replace(_KEY_SEPARATOR, "+")


def build_row_filter(
    columns: list[pl.Expr], ids: pl.DataFrame, id_names: Sequence[str], directed: bool
) -> pl.Expr:
    """Keeps a large table's rows that could match `ids`, and its first rows for error messages."""
    keys = build_keys(ids, directed, id_names)
    keys = keys.to_frame().select(_strip_version(pl.col("key"))).to_series()
    columns = normalize_locus_ids(columns, id_names)
    key = _strip_version(_combine_columns(_normalize_unicode(columns, ids), directed))
    return key.is_in(keys.implode()) | (pl.col(RECORD) < _MAX_REPORTED_ROWS)


def match_keys(left_keys: pl.Series, right_keys: pl.Series) -> Match:
    """Matches exactly, then by Ensembl id without its version where that is unambiguous."""
    left = left_keys.alias("key").to_frame()
    right = right_keys.alias("key").to_frame().with_row_index("row")
    right = right.drop_nulls().unique("key", keep="first")
    rows = left.join(right, "key", "left", maintain_order="left")["row"]
    unmatched_count = rows.null_count()
    if unmatched_count and left_keys.str.contains("ENS", literal=True).any():
        unversioned = _strip_version(pl.col("key"))
        right = right.with_columns(unversioned).filter(pl.col("key").is_unique())
        rows = rows.fill_null(
            left.select(unversioned).join(right, "key", "left", maintain_order="left")["row"]
        )
    indices = rows.cast(pl.Int64).fill_null(-1).to_numpy()
    return Match(indices, unmatched_count - rows.null_count(), right_keys)


def make_no_match_error(
    location: SourceLocation,
    keys: dict[str, pl.Series],
    fix: str = "Use the same kind of id on both sides, and name its column with `id`.",
) -> InputError:
    """`keys` maps each table's name to its keys."""
    examples = "; ".join(
        f"{name} has {format_names(ids.drop_nulls().unique(maintain_order=True).head(3)) or 'none'}"
        for name, ids in keys.items()
    )
    return location.make_error(f"no id matches: {format_key(examples)}", fix)


def match_sources(data: SourceTable, other: SourceTable, directed: bool = True) -> Match:
    assert other.table is not None
    file, fix = other.table.file, "Name the key column with `id` in both blocks."
    if data.ids is None or other.ids is None:
        raise other.location.make_error(
            f"{file} cannot be matched to the data, since one of them has no ids", fix
        )
    if data.has_row_number_ids or other.has_row_number_ids:
        raise other.location.make_error(
            f"{file} would be matched to the data by row numbers, which are not ids", fix
        )
    if data.ids.width != other.ids.width:
        raise other.location.make_error(
            f"the data's id has {data.ids.width} columns, and this table's has {other.ids.width}",
            "Name the same number of columns with `id` in both blocks.",
        )
    data_keys = build_keys(data.ids, directed, data.id_columns)
    match = match_keys(data_keys, build_keys(other.ids, directed, data.id_columns))
    if (match.rows < 0).all() and not data.is_group:
        raise make_no_match_error(other.location, {"the data": data_keys, file: match.right_keys})
    return match


def check_duplicate_ids(source: SourceTable, columns: Iterable[Array], match: Match) -> None:
    """A matched id may be repeated in `source` only with equal values in all `columns`."""
    assert source.table is not None
    keys = match.right_keys
    if keys.n_unique() == len(keys):
        return
    first_rows = match_keys(keys, keys).rows
    differs = np.zeros(len(keys), bool)
    for values in columns:
        first_values = values[first_rows]
        differs |= (values != first_values) & ~(np.isnan(values) & np.isnan(first_values))
    conflicting = np.flatnonzero(differs & (first_rows >= 0) & np.isin(first_rows, match.rows))
    errors = ErrorCollector()
    for row in conflicting[:_MAX_REPORTED_ROWS].tolist():
        first = source.table.get_location(first_rows[row])
        position = f"line {first.line}" if first.line else first.key
        errors.add(
            source.table.get_location(row),
            f"duplicate id: {position} has different values",
            "Keep one of the two rows.",
            format_key(keys[row]),
        )
    errors.raise_if_any()
