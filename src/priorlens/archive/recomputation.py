"""Evaluates a record's spec with the current method."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from priorlens.api import Result
from priorlens.archive import layout, revisions
from priorlens.archive.comparison import ROWS_REMOVED, Explanation
from priorlens.archive.stored_tables import collect_tables
from priorlens.errors import InputError
from priorlens.evaluation.pipeline import evaluate_spec
from priorlens.results.columns import COLUMN_DTYPES
from priorlens.spec.load import RawSpec, read_spec
from priorlens.spec.tree import Block, Items


@dataclass(frozen=True)
class Recomputation:
    tables: dict[str, pl.DataFrame]  # by file name
    explanations: list[Explanation]  # of differences in results.csv


def _remove_temporary_paths(error: InputError, spec: Path) -> InputError:
    return InputError(
        replace(issue, location=replace(issue.location, file=layout.SPEC))
        if issue.location.file == str(spec)
        else issue
        for issue in error.problems
    )


def _recompute_spec(raw: RawSpec, input_paths: Mapping[str, Path], revision: int) -> Recomputation:
    evaluation = evaluate_spec(raw, layout.create_confined_inputs(input_paths))
    explanations = revisions.list_explanations(evaluation.analyses, revision)
    return Recomputation(collect_tables(Result(evaluation)), explanations)


def _recompute_separately(
    raw: RawSpec, input_paths: Mapping[str, Path], revision: int
) -> Recomputation:
    """One analysis at a time, so that those which are still accepted are still checked."""
    tables = {layout.RESULTS: [pl.DataFrame(schema=COLUMN_DTYPES)]}
    explanations = []
    for node in raw.tree["analyses"]:
        tree = copy.copy(raw.tree)
        tree["analyses"] = copy.copy(tree["analyses"])
        tree["analyses"][:] = [node]
        try:
            part = _recompute_spec(replace(raw, tree=tree), input_paths, revision)
        except InputError as error:
            if not isinstance(node, Block) or not revisions.is_new_input_error(error, revision):
                raise
            name = str(node.get("name"))
            reason = f"the analysis {name!r} is now refused: {error.problems[0].message}"
            explanations.append(Explanation(reason, [ROWS_REMOVED], pl.col("analysis") == name))
            continue
        explanations += part.explanations
        for file_name, table in part.tables.items():
            tables.setdefault(file_name, []).append(table)
    return Recomputation({name: pl.concat(parts) for name, parts in tables.items()}, explanations)


def recompute_record(spec: Path, input_paths: Mapping[str, Path], revision: int) -> Recomputation:
    """`revision` is the record's. Raises InputError unless a later revision explains the error."""
    try:
        raw = read_spec(spec)
        try:
            return _recompute_spec(raw, input_paths, revision)
        except InputError:
            has_analyses = isinstance(raw.tree, Block) and isinstance(
                raw.tree.get("analyses"), Items
            )
            if revision == revisions.CURRENT_REVISION or not has_analyses:
                raise
        return _recompute_separately(raw, input_paths, revision)
    except InputError as error:
        raise _remove_temporary_paths(error, spec) from None
