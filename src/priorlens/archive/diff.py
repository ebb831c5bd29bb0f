"""What changed between two records or specs."""

import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import polars as pl
import yaml

from priorlens import api
from priorlens.archive import layout
from priorlens.archive.comparison import Differences, compare_tables
from priorlens.archive.formatting import format_differences, format_value
from priorlens.archive.reader import Record, open_record
from priorlens.archive.revisions import CURRENT_REVISION
from priorlens.archive.stored_tables import EMPTY_TABLE, collect_tables, read_stored_batches
from priorlens.evaluation.schema import dump_spec_with_defaults
from priorlens.report.writers.output import hash_file
from priorlens.spec import load, tree


def _flatten_spec(node: object, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(node, dict):
        for name, value in node.items():
            yield from _flatten_spec(value, f"{key}.{name}".lstrip("."))
    elif isinstance(node, list):
        for number, value in enumerate(node, 1):
            is_named = key == "analyses" and isinstance(value, dict) and "name" in value
            yield from _flatten_spec(value, f"{key}[{value['name'] if is_named else number}]")
    else:
        yield key, str(node)


@dataclass(frozen=True)
class _Operand:
    """One side of a diff."""

    tables: Mapping[str, Iterable[pl.DataFrame]]  # in batches, by file name
    method_revision: int
    spec_values: dict[str, str]  # by the key's path
    input_hashes: dict[str, str]  # by the path of the key that names the file

    @classmethod
    def from_spec_tree(
        cls,
        tables: Mapping[str, Iterable[pl.DataFrame]],
        method_revision: int,
        spec: object,
        inputs: Mapping[str, tuple[str, str]],
    ) -> Self:
        """`inputs` gives each path's file name and hash, since a record changes the paths."""
        values, input_hashes = dict(_flatten_spec(spec)), {}
        for key, text in values.items():
            if text in inputs and not key.endswith(".name"):
                values[key], input_hashes[key] = inputs[text]
        return cls(tables, method_revision, values, input_hashes)

    def format_spec_value(self, key: str) -> str:
        return format_value(self.spec_values[key]) if key in self.spec_values else "(absent)"


def _evaluate_operand(path: Path) -> _Operand:
    result = api.evaluate(path)
    inputs = {
        str(name): (file.resolve().name, hash_file(file))
        for name, file in result.evaluation.inputs.read
    }
    spec_text = yaml.safe_dump(dump_spec_with_defaults(result.evaluation), sort_keys=False)
    return _Operand.from_spec_tree(
        {name: [table] for name, table in collect_tables(result).items()},
        CURRENT_REVISION,
        tree.parse_text(spec_text, str(path)),
        inputs,
    )


def _check_unchanged(record: Record, skip_results: bool = False) -> None:
    if messages := record.list_changed_files(skip_results):
        raise record.location.make_error(messages[0].rstrip("."), "Run `priorlens verify` on it.")


@contextmanager
def _open_operand(path: Path) -> Iterator[_Operand]:
    if path.suffix.lower() != ".zip" and not zipfile.is_zipfile(path):
        yield _evaluate_operand(path)
        return
    with open_record(path) as record:
        _check_unchanged(record, skip_results=True)
        description = record.read_description()
        inputs = {entry.name: (entry.file_name, entry.sha256) for entry in description.inputs}
        with record.extract_files([layout.FULL_SPEC]) as paths:
            spec = load.read_spec(paths[layout.FULL_SPEC]).tree
        tables = {name: read_stored_batches(record, name) for name in description.table_files}
        yield _Operand.from_spec_tree(tables, description.method_revision, spec, inputs)
        _check_unchanged(record)


def _describe_spec_changes(old: _Operand, new: _Operand) -> list[str]:
    keys = [
        key
        for key in old.spec_values | new.spec_values
        if old.spec_values.get(key) != new.spec_values.get(key)
    ]
    # An analysis that only one side has is listed by its name, not key by key.
    prefixes = tuple(key.removesuffix("name") for key in keys if key.endswith("].name"))
    lines = [
        f"  {key}: {old.format_spec_value(key)} -> {new.format_spec_value(key)}"
        for key in keys
        if key.endswith("].name") or not key.startswith(prefixes)
    ]
    return ["Spec changed:", *lines] if lines else []


def _describe_input_changes(old: _Operand, new: _Operand) -> list[str]:
    lines = [
        f"  {key}: {new.format_spec_value(key)}"
        for key, digest in new.input_hashes.items()
        if old.input_hashes.get(key, digest) != digest
    ]
    return ["Inputs changed:", *lines] if lines else []


def _compare_operands(old: _Operand, new: _Operand) -> dict[str, Differences]:
    """By file name. Across revisions, a table that only one side has is not a difference."""
    names = [*old.tables, *(name for name in new.tables if name not in old.tables)]
    if old.method_revision != new.method_revision:
        names = [name for name in old.tables if name in new.tables]
    return {
        name: compare_tables(
            old.tables.get(name, []), pl.concat(new.tables.get(name, [EMPTY_TABLE]))
        ).unexplained
        for name in names
    }


def describe_differences(old_path: Path, new_path: Path) -> list[str]:
    with _open_operand(old_path) as old, _open_operand(new_path) as new:
        by_table = _compare_operands(old, new)
    lines = format_differences(results := by_table.pop(layout.RESULTS))
    for name, differences in by_table.items():
        if differences:
            lines += [
                f"{name} changed:",
                *(f"  {line}" for line in format_differences(differences, 3)),
            ]
    if lines and old.method_revision != new.method_revision:
        lines.append(
            f"Method changed: revision {old.method_revision} -> {new.method_revision}. "
            "`priorlens verify` on the older record lists what that alone changes."
        )
    lines += [*_describe_spec_changes(old, new), *_describe_input_changes(old, new)]
    return ["No verdict changed.", *lines] if lines and "verdict" not in results else lines
