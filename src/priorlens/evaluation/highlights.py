"""Resolves the row names under `highlight` and `reported` to row indices."""

from collections.abc import Sequence

from priorlens import limits
from priorlens.binding.bound_analysis import BoundAnalysis
from priorlens.binding.row_lookup import RowNames
from priorlens.errors import ErrorCollector, SourceLocation
from priorlens.spec.analysis import Analysis


def find_named_rows(
    name: str, location: SourceLocation, groups: Sequence[BoundAnalysis]
) -> list[list[int]]:
    """The matching rows in each of `groups`. With `by`, "VALUE: name" matches in one group."""
    lookups = [RowNames(x.items, x.labels, x.directed or x.pairs is None) for x in groups]
    matches = [
        lookup.find_rows(name.removeprefix(f"{bound.group.value}: ") if bound.group else name)
        for lookup, bound in zip(lookups, groups, strict=True)
    ]
    if not any(matches):
        raise lookups[0].make_missing_error(name, location)
    return matches


def find_highlighted_rows(spec: Analysis, groups: Sequence[BoundAnalysis]) -> list[list[int]]:
    """For each of `groups`, in the order of `highlight`."""
    errors = ErrorCollector()
    rows_by_group: list[list[int]] = [[] for _ in groups]
    for entry in (spec.highlight or [])[: limits.MAX_DETAILED_ROWS + 1]:
        with errors.collect():
            matches = find_named_rows(entry.text, entry.location, groups)
            for rows, new_rows in zip(rows_by_group, matches, strict=True):
                rows += new_rows
    errors.raise_if_any()
    if sum(map(len, rows_by_group)) > limits.MAX_DETAILED_ROWS:
        raise spec.location.make_error(
            f"`highlight` matches more than {limits.MAX_DETAILED_ROWS} rows",
            "List fewer ids or labels; results.csv contains every row.",
        )
    return [list(dict.fromkeys(rows)) for rows in rows_by_group]
