"""Header detection: locates the header among a file's first rows, below titles and comments."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

HEAD_ROWS = 300
NUMBER = r"^\s*[-+−]?[.,]?[0-9][0-9.,]*([eE][-+]?[0-9]+)?\s*%?\s*$"

Hints = Collection[str]  # column names that the header is likely to contain


class Header(NamedTuple):
    row_index: int
    names: tuple[str, ...]
    hint_count: int
    width_agreement: float  # the fraction of later rows that have the header's width


def _count_nonblank_cells(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_comment(row: Sequence[str]) -> bool:
    return bool(row) and row[0].startswith("#")


def _find_first_full_row(rows: Sequence[Sequence[str]]) -> int | None:
    """Return the index of the first row with about the modal number of non-blank cells."""
    cell_counts = [_count_nonblank_cells(row) for row in rows]
    frequencies = Counter(
        count
        for count, row in zip(cell_counts, rows, strict=True)
        if count and not _is_comment(row)
    )
    modal_count = max(frequencies, key=lambda count: (frequencies[count], count), default=1)
    min_count = max(modal_count - 1, min(modal_count, 2))
    indices = [index for index, count in enumerate(cell_counts) if count >= min_count]
    if not indices:
        return None
    return next((index for index in indices if not _is_comment(rows[index])), indices[0])


def _has_unnamed_row_names(width: int, body: Sequence[Sequence[str]]) -> bool:
    """R's write.table writes no name for the row names, so every row is one cell wider."""
    wider_rows = [row for row in body if len(row) == width + 1]
    return (
        len(wider_rows) > 0.9 * len(body)
        and len({row[0] for row in wider_rows}) == len(wider_rows)
        and any(row[-1].strip() for row in wider_rows)
    )


def find_header(rows: Sequence[Sequence[str]], hints: Hints) -> Header | None:
    """Return the first row with the most `hints`, or else the first full row."""
    if (row_index := _find_first_full_row(rows)) is None:
        return None
    expected_names = {hint.casefold() for hint in hints} - {""}
    hint_counts = [len(expected_names & {cell.strip().casefold() for cell in row}) for row in rows]
    best_index = hint_counts.index(max(hint_counts))
    # A data row can contain a hint such as "F" or "control", so a row with numbers needs two more.
    has_numbers = best_index > row_index and any(
        re.match(NUMBER, cell) for cell in rows[best_index]
    )
    if hint_counts[best_index] >= hint_counts[row_index] + (2 if has_numbers else 1):
        row_index = best_index

    names = [cell.strip() for cell in rows[row_index]]
    body = [
        row for row in rows[row_index + 1 :] if _count_nonblank_cells(row) and not _is_comment(row)
    ]
    if _has_unnamed_row_names(len(names), body):
        names.insert(0, "")
    matching_count = sum(
        len(row) == len(names) or (len(row) > len(names) and not row[-1]) for row in body
    )
    agreement = matching_count / len(body) if body else 1.0
    return Header(row_index, tuple(names), hint_counts[row_index], agreement)
