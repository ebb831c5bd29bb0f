"""Checks a record's hashes, then recomputes its results."""

from dataclasses import dataclass
from pathlib import Path

from priorlens.archive import layout
from priorlens.archive.comparison import TableComparison, compare_tables
from priorlens.archive.formatting import (
    format_differences,
    format_explained_differences,
    format_value,
)
from priorlens.archive.reader import Record, RecordDescription, open_record
from priorlens.archive.recomputation import Recomputation, recompute_record
from priorlens.archive.revisions import CURRENT_REVISION
from priorlens.archive.stored_tables import EMPTY_TABLE, read_stored_batches
from priorlens.errors import InputError, SourceLocation
from priorlens.report.writers.output import hash_file

_NOT_RECOMPUTED = "FAILED: every file is unchanged, but the numbers no longer recompute."


@dataclass(frozen=True)
class Verification:
    passed: bool
    lines: list[str]


def _find_external_inputs(
    record: Record, description: RecordDescription, directory: Path | None
) -> tuple[dict[str, Path], list[str]]:
    """Each input's path, found by its hash; and a message for each input that has changed."""
    if directory is None or not directory.is_dir():
        raise record.location.make_error(
            "every file in this record is unchanged, but it holds only its inputs' hashes",
            "Give the directory that has the inputs, with --inputs DIR.",
            directory,
        )
    candidates = sorted(path for path in directory.rglob("*") if path.is_file())
    paths, messages = {}, []
    for entry in description.inputs:
        file_name = entry.file_name
        matches = (
            path
            for path in candidates
            if path.stat().st_size == entry.size and hash_file(path) == entry.sha256
        )
        if path := next(matches, None):
            paths[entry.name] = path
        elif any(path.name == file_name for path in candidates):
            messages.append(
                f"{file_name} in {directory} has changed: it does not match the record's hash."
            )
        else:
            raise SourceLocation(str(directory)).make_error(
                "an input is not in this directory", "Copy it there.", file_name
            )
    return paths, messages


def _compare_record(
    record: Record, description: RecordDescription, recomputation: Recomputation
) -> dict[str, TableComparison]:
    """By file name. A table that a later revision added is not a difference."""
    file_names = description.table_files
    if description.method_revision == CURRENT_REVISION:
        file_names = list(dict.fromkeys([*file_names, *recomputation.tables]))
    return {
        name: compare_tables(
            read_stored_batches(record, name) if name in record.names else [],
            recomputation.tables.get(name, EMPTY_TABLE),
            recomputation.explanations if name == layout.RESULTS else (),
        )
        for name in file_names
    }


def _describe_success(
    record: Record, description: RecordDescription, comparison: TableComparison
) -> list[str]:
    summary = (
        f"OK: all {len(record.names):,} files are unchanged, and the results recompute "
        f"(rows: {comparison.old_row_count:,})"
    )
    if description.method_revision == CURRENT_REVISION:
        return [f"{summary}."]
    version = f"priorlens {format_value(description.priorlens)}"
    history = (
        f"{version} made this record with revision {description.method_revision} of the method; "
        f"this is revision {CURRENT_REVISION}."
    )
    if not (changes := format_explained_differences(comparison)):
        return [f"{summary}.", f"{history} No change of method affects these results."]
    return [
        f"{summary}, except where the method has changed.",
        f"{history} In results.csv, stored -> recomputed:",
        *changes,
        f"Only {version} reproduces the stored values of these, and so can check them.",
    ]


def _verify_results(record: Record, input_directory: Path | None) -> Verification:
    description = record.read_description()
    if description.method_revision > CURRENT_REVISION:
        raise record.location.make_error(
            f"this record is from a newer version: its method is revision "
            f"{description.method_revision}, and this priorlens has {CURRENT_REVISION}",
            "Install a later priorlens.",
        )
    stored_inputs = [entry.name for entry in description.inputs if entry.name in record.names]
    external_paths: dict[str, Path] = {}
    if description.inputs and (input_directory or not description.has_inputs):
        external_paths, messages = _find_external_inputs(record, description, input_directory)
        if messages:
            return Verification(False, ["FAILED: inputs have changed.", *messages])
        stored_inputs = []
    with record.extract_files([layout.SPEC, *stored_inputs]) as paths:
        try:
            recomputation = recompute_record(
                paths.pop(layout.SPEC), paths | external_paths, description.method_revision
            )
        except InputError as error:
            if any(issue.message.endswith("` extra") for issue in error.problems):
                raise  # a fault of this installation, not of the record
            return Verification(False, [_NOT_RECOMPUTED, str(error)])
    comparisons = _compare_record(record, description, recomputation)
    lines = []
    for name, comparison in comparisons.items():
        if comparison.unexplained:
            lines += [
                f"In {name}, stored -> recomputed:",
                *format_differences(comparison.unexplained),
            ]
    if lines:
        return Verification(False, [_NOT_RECOMPUTED, *lines])
    return Verification(True, _describe_success(record, description, comparisons[layout.RESULTS]))


def verify_record(path: Path, input_directory: Path | None = None) -> Verification:
    with open_record(path) as record:
        if layout.MANIFEST not in record.names:
            record.check_format()
        if not record.list_changed_files(skip_results=True):
            try:
                verification = _verify_results(record, input_directory)
                if not record.list_changed_files():
                    return verification
            except InputError:
                if not record.list_changed_files():
                    raise
        return Verification(False, ["FAILED: files have changed.", *record.list_changed_files()])
