"""Delimited text: dialect detection and parsing."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate, islice
from pathlib import Path

import polars as pl

from priorlens import limits
from priorlens.errors import ErrorCollector, SourceLocation
from priorlens.io import text
from priorlens.io.header import HEAD_ROWS, NUMBER, Header, Hints, find_header
from priorlens.io.table import RECORD, Table

_SEPARATORS = "\t;,| "
_SAMPLE_BYTES = 1 << 17
_WIDE_LINE_LENGTH = 2000
_MAX_WIDE_LINES = 15
_MIN_STREAMED_BYTES = 50_000_000
_PADDING = re.compile(r"^ +| +(?= )| +$", re.MULTILINE)
_COMMENT = r"^(#($|[^A-Z]|[A-Z][^A-Z/])|```)"  # excludes Excel's error values, such as #N/A

# Maps a header to a predicate for the rows that are needed from a streamed file.
RowFilter = Callable[[tuple[str, ...]], pl.Expr | None]
# Maps a header to the indices of the columns to load.
ColumnFilter = Callable[[tuple[str, ...]], Collection[int]]


@dataclass(frozen=True)
class _Dialect:
    separator: str
    is_padded: bool  # columns are aligned with spaces, as PLINK writes them
    header: Header
    header_line_count: int  # lines up to and including the header


def _read_sample(path: Path) -> str:
    """Return the complete lines at the start of a UTF-8 file."""
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
        if sample.count(b"\n") < HEAD_ROWS:
            sample += file.read(2 * limits.MAX_LINE_BYTES)
        if file.read(1):
            sample = sample[: max(sample.rfind(b"\n"), sample.rfind(b"\r"), 0)]
    return sample.decode()


def _truncate_sample(sample: str) -> str:
    """Keep fewer lines of a wide table, since every cell is inspected for each separator."""
    lines = sample.split("\n", HEAD_ROWS)[:HEAD_ROWS]
    ends = list(accumulate(len(line) + 1 for line in lines))
    wide_lines = [index for index, line in enumerate(lines) if len(line) > _WIDE_LINE_LENGTH]
    if len(wide_lines) <= _MAX_WIDE_LINES:
        return sample
    return sample[: ends[wide_lines[_MAX_WIDE_LINES - 1]]]


def _iterate_dialects(sample: str, hints: Hints) -> Iterator[_Dialect]:
    for separator in _SEPARATORS:
        for is_padded in (True, False) if separator == " " and "  " in sample else (False,):
            content = _PADDING.sub("", sample.replace("\r\n", "\n")) if is_padded else sample
            reader = csv.reader(io.StringIO(content, newline=""), delimiter=separator)
            try:
                rows = [(row, reader.line_num) for row in islice(reader, HEAD_ROWS)]
            except csv.Error:
                continue
            header = find_header([row for row, _ in rows], hints)
            # In padded text an empty cell is invisible, and would shift the values after it.
            if not header or (is_padded and header.width_agreement < 1):
                continue
            if separator != " " or all(header.names[1:-1]):
                yield _Dialect(separator, is_padded, header, rows[header.row_index][1])


def _score_dialect(dialect: _Dialect) -> tuple[int, bool, bool]:
    header = dialect.header
    is_table = len(header.names) > 1 and header.width_agreement > 0.5
    return header.hint_count, is_table, header.width_agreement > 0.9


def _detect_dialect(sample: str, name: str, hints: Hints) -> _Dialect:
    dialect = max(
        _iterate_dialects(_truncate_sample(sample), hints), key=_score_dialect, default=None
    )
    if dialect is None:
        raise SourceLocation(name).make_error(
            "the file contains no table", "Give it a header row, then one row for each item."
        )
    if len(dialect.header.names) > limits.MAX_COLUMNS:
        raise SourceLocation(name).make_error(
            f"the table has more than {limits.MAX_COLUMNS:,} columns",
            "Keep only the columns that the analysis needs.",
        )
    return dialect


def _iterate_records(path: Path, name: str, dialect: _Dialect) -> Iterator[tuple[int, int]]:
    """Yield each record's first line number and cell count, which polars does not report."""
    with (
        text.convert_to_utf8(path, name) as utf8_path,
        utf8_path.open(encoding="utf-8", newline="") as file,
    ):
        reader = csv.reader(
            islice(file, dialect.header_line_count, None),
            delimiter=dialect.separator,
            skipinitialspace=dialect.is_padded,
        )
        line_offset = 0
        try:
            for row in reader:
                yield dialect.header_line_count + line_offset + 1, len(row)
                line_offset = reader.line_num  # a quoted cell can span lines
        except csv.Error:
            return


def read_delimited(
    path: Path,
    name: str,
    hints: Hints,
    row_filter: RowFilter | None = None,
    column_filter: ColumnFilter | None = None,
) -> Table:
    with ExitStack() as stack:
        utf8_path = stack.enter_context(text.convert_to_utf8(path, name))
        sample = _read_sample(utf8_path)
        dialect = _detect_dialect(sample, name, hints)
        names = dialect.header.names
        if dialect.is_padded:
            lines = text.iterate_lines(utf8_path, name)
            unpadded = (f"{_PADDING.sub('', line)}\n".encode() for _, line in lines)
            utf8_path = stack.enter_context(text.write_temporary_file(unpadded))
        terminator = "\n" if "\n" in sample or dialect.is_padded else "\r"
        is_streamed = utf8_path.stat().st_size > _MIN_STREAMED_BYTES
        predicate = row_filter(names) if row_filter and is_streamed else None
        # The checks on blank and ragged rows need the first, the last and the overflow column.
        indices = column_filter(names) if column_filter else range(len(names))
        columns = [str(index) for index in sorted({0, *indices, len(names) - 1, len(names)})]
        frame, row_count = _parse_records(utf8_path, name, dialect, terminator, predicate, columns)

    @lru_cache
    def find_line_number(record: int) -> int:
        match = next(islice(_iterate_records(path, name, dialect), record, None), None)
        return match[0] if match else dialect.header_line_count + record + 1

    table = Table(name, names, frame, find_line_number, row_count, dialect.separator)
    _check_no_extra_cells(table)
    short_records = _find_short_records(table, _iterate_records(path, name, dialect))
    return replace(table, skipped_row_count=row_count - frame.height, short_records=short_records)


def _find_short_records(table: Table, records: Iterator[tuple[int, int]]) -> tuple[int, ...]:
    """Find isolated rows that lack a cell. Many such rows, or a last column of text, are normal."""
    last_cells = table.get_cells(len(table.header) - 1)
    if not 0 < last_cells.null_count() <= max(3, len(table) // 100):
        return ()
    if not last_cells.drop_nulls().head(HEAD_ROWS).str.contains(NUMBER).any():
        return ()
    candidates = set(table.frame[RECORD].filter(last_cells.is_null()))
    return tuple(
        record
        for record, (_, width) in enumerate(islice(records, max(candidates) + 1))
        if record in candidates and width < len(table.header)
    )


def _parse_records(
    path: Path,
    name: str,
    dialect: _Dialect,
    terminator: str,
    predicate: pl.Expr | None,
    columns: list[str],
) -> tuple[pl.DataFrame, int]:
    """Return the rows that satisfy `predicate`, and the number of rows read."""
    # An overflow column detects rows with too many cells, whose values may have shifted.
    schema = {str(index): pl.String for index in range(len(dialect.header.names) + 1)}
    cells_per_row = len(columns) if predicate is None else 1
    max_rows = min(limits.MAX_TABLE_ROWS, limits.MAX_TABLE_CELLS // cells_per_row)
    # A row takes at least one byte, so only a large file needs to be counted first.
    needs_count = path.stat().st_size > min(max_rows, _MIN_STREAMED_BYTES)
    for quote_char in ('"', None):  # an unpaired quote inside a cell (5") fails the first attempt
        scan = pl.scan_csv(
            path,
            has_header=False,
            separator=dialect.separator,
            quote_char=quote_char,
            eol_char=terminator,
            skip_lines=dialect.header_line_count,
            schema=schema,
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
            raise_if_empty=False,
            glob=False,
        )
        try:
            row_count = scan.select(pl.len()).collect().item() if needs_count else 0
            if row_count > max_rows:
                raise SourceLocation(name).make_error(
                    f"the table has more than {max_rows:,} rows",
                    "Split it, or keep only the rows that the analysis needs.",
                )
            scan = scan.with_row_index(RECORD)
            scan = scan if predicate is None else scan.filter(predicate)
            frame = scan.select(RECORD, *columns).collect(engine="streaming")
        except pl.exceptions.PolarsError:  # the text is valid UTF-8, so this is a quoting error
            continue
        has_quoted_cell = pl.any_horizontal(pl.col(columns).str.starts_with('"')).any()
        if quote_char or not frame.select(has_quoted_cell).item():
            frame = drop_blank_rows(frame, columns)
            return frame, frame.height if predicate is None else row_count
    raise SourceLocation(name).make_error(
        "a quotation mark in the table is not closed",
        'Close it, and double any " inside a quoted cell.',
    )


def drop_blank_rows(frame: pl.DataFrame, columns: list[str]) -> pl.DataFrame:
    """Drop rows that are blank or contain only a comment."""
    first_cell = pl.col(columns[0]).str.strip_chars().fill_null("")
    is_candidate = (first_cell == "") | first_cell.str.contains(_COMMENT)
    if not frame.lazy().select(is_candidate.any()).collect(engine="streaming").item():
        return frame
    # A comment may contain the separator, but none of its cells is a number.
    has_number = pl.any_horizontal(pl.col(columns).str.contains(NUMBER)).fill_null(False)
    frame = frame.filter(~(first_cell.str.starts_with("# ") & ~has_number))
    are_blank = (pl.col(column).str.strip_chars().fill_null("") == "" for column in columns[1:])
    return frame.filter(~pl.all_horizontal(is_candidate, *are_blank))


def _check_no_extra_cells(table: Table) -> None:
    overflow = table.get_cells(len(table.header))
    if overflow.null_count() == len(overflow):
        return
    errors = ErrorCollector()
    for row in (overflow.str.strip_chars() != "").arg_true()[:5]:
        errors.add(
            table.get_location(row),
            f"this row has more cells than the header's {len(table.header)}",
            f"Put any cell that contains {table.separator!r} in double quotes.",
            overflow[row],
        )
    errors.raise_if_any()
