"""A table of unparsed cells, with the source line of each row."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import polars as pl

from priorlens.errors import SourceLocation, suggest_names

RECORD = "record"  # the column of zero-based record indices, which count blank records too


@lru_cache(maxsize=1 << 16)
def _normalize_column_name(name: str) -> str:
    """R rewrites `adj p-value` as `adj.p.value`."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    # Signs and decimal points stay: CD4+ is not CD4-, nor 2.5% 25%.
    return "".join(re.findall(r"[^\W_]|\+|^-|-(?![^\W_])|(?<=[0-9])\.(?=[0-9])", folded))


def find_column_indices(header: Sequence[str], name: str) -> list[int]:
    """Match exactly, else case-insensitively, else ignoring punctuation."""
    for normalize in (str, str.casefold, _normalize_column_name):
        key = normalize(name.strip())
        if indices := [index for index, column in enumerate(header) if normalize(column) == key]:
            return indices if key or not name else []
    return []


def find_first_column(header: Sequence[str], names: Sequence[str]) -> str | None:
    """Return the header's spelling of the first of `names` that it has."""
    matches = (index for name in names for index in find_column_indices(header, name))
    return next((header[index] for index in matches), None)


@dataclass(frozen=True)
class Table:
    file: str
    header: tuple[str, ...]
    frame: pl.DataFrame  # columns "0", "1", … and RECORD
    find_line_number: Callable[[int], int | None]  # maps a record index to its line number
    rows_read: int
    separator: str | None = None
    metadata: Mapping[str, object] = field(default_factory=dict)
    skipped_row_count: int = 0  # rows of a streamed table that the row filter skipped
    short_records: tuple[int, ...] = ()  # indices of records with fewer cells than the header
    # The columns looked up by name, shared with filtered copies. A record stores only these.
    used_columns: set[int] = field(default_factory=set, compare=False)

    @classmethod
    def from_frame(cls, file: str, frame: pl.DataFrame, first_line: int | None = None) -> Table:
        cells = frame.rename({name: str(index) for index, name in enumerate(frame.columns)})
        return cls(
            file,
            tuple(name.strip() for name in frame.columns),
            cells.with_row_index(RECORD),
            lambda record: None if first_line is None else first_line + record,
            frame.height,
        )

    def __len__(self) -> int:
        return self.frame.height

    def has_columns(self, *names: str) -> bool:
        matches = [find_column_indices(self.header, name) for name in names]
        if all(matches):
            self.used_columns.update(*matches)
        return all(matches)

    def find_column(self, name: str, location: SourceLocation | None = None) -> int:
        indices = find_column_indices(self.header, name)
        location = location or SourceLocation(self.file)
        if not indices:
            raise location.make_error(
                f"{self.file} has no such column", suggest_names(name, self.header, "columns"), name
            )
        if len(indices) > 1:
            raise location.make_error(
                f"{self.file} has {len(indices)} columns of this name", "Rename all but one.", name
            )
        self.used_columns.add(indices[0])
        return indices[0]

    def get_cells(self, column: int) -> pl.Series:
        return self.frame[str(column)]

    def get_text(self, column: int) -> pl.Series:
        cells = self.get_cells(column)
        if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object, pl.Duration):
            raise SourceLocation(self.file, None, self.header[column]).make_error(
                f"this column has the unsupported type {cells.dtype}",
                "Name a column of text or numbers.",
            )
        if cells.dtype.is_float():  # pandas stores integers as floats in a column with nulls
            return cells.cast(pl.String).str.strip_suffix(".0")
        return cells.cast(pl.String).str.strip_chars()

    def get_location(self, row: int, column: int | None = None) -> SourceLocation:
        record = self.frame[RECORD][int(row)]
        line = self.find_line_number(record)
        parts = [] if line else [f"row {record + 1}"]
        parts += [] if column is None else [f"column {self.header[column] or column + 1}"]
        return SourceLocation(self.file, line, ", ".join(parts))

    def filter_rows(self, mask: pl.Series) -> Table:
        return replace(self, frame=self.frame.filter(mask))
