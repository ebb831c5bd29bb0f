"""Matches the samples of a sample sheet to the columns of a matrix."""

import re
from collections import defaultdict
from collections.abc import Sequence

from priorlens.errors import ErrorCollector, format_names, suggest_names
from priorlens.io.table import Table

_MAX_REPORTED_SAMPLES = 5


def _normalize_sample_name(name: str) -> str:
    """Undoes R's `make.names`, and the alignment file paths that featureCounts prints."""
    if name.endswith(".bam"):
        name = re.sub(r".*[/\\]|(\.sorted)?\.bam$", "", name)
    return re.sub(r"[\W_]", ".", re.sub(r"^X(?=[0-9])", "", name)).casefold()


def find_candidate_columns(names: Sequence[str], header: Sequence[str]) -> list[list[int]]:
    """For each name, the columns that have it exactly, or else after normalisation."""
    exact, normalized = defaultdict(list), defaultdict(list)
    for index, column in enumerate(header):
        if column:
            exact[column].append(index)
            normalized[_normalize_sample_name(column)].append(index)
    return [exact.get(name) or normalized.get(_normalize_sample_name(name), []) for name in names]


def match_samples(names: Sequence[str], sheet: Table, matrix: Table) -> list[int]:
    """The matrix column of each row of `sheet`. A sample without exactly one is an error."""
    candidates = find_candidate_columns(names, matrix.header)
    if not any(candidates):
        raise sheet.get_location(0).make_error(
            f"no sample is a column of {matrix.file}: {sheet.file} has {format_names(names)}, "
            f"and the columns are {format_names(matrix.header)}",
            "Name the sheet's column of sample names with `id` in `samples`. "
            "The matrix must have a row for each gene and a column for each sample.",
        )
    matched = {index for indices in candidates for index in indices}
    unmatched_columns = [name for index, name in enumerate(matrix.header) if index not in matched]
    errors, columns = ErrorCollector(), []
    for row, (name, indices) in enumerate(zip(names, candidates, strict=True)):
        if not indices:
            message = f"{matrix.file} has no column for this sample"
            fix = suggest_names(name, unmatched_columns, "unmatched columns")
            fix += " Correct the name, or remove the row."
        elif len(indices) > 1:
            choices = format_names(matrix.header[index] for index in indices)
            message = f"this sample matches several columns of {matrix.file}: {choices}"
            fix = "Give each sample its own name, spelt the same in both files."
        elif indices[0] in columns:
            message = f"an earlier row also matches the column {matrix.header[indices[0]]}"
            fix = "List each sample once."
        else:
            columns.append(indices[0])
            continue
        if len(errors.issues) < _MAX_REPORTED_SAMPLES:
            errors.add(sheet.get_location(row), message, fix, name)
    errors.raise_if_any()
    return columns
