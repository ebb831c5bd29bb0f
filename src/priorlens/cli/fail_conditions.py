"""`--fail-on`: findings that should stop a pipeline."""

from typing import TYPE_CHECKING

from priorlens.errors import parse_choices
from priorlens.results.rules import VERDICTS

if TYPE_CHECKING:
    from priorlens.api import Result

_FLAG_COLUMNS = {"conflict": "conflict", "contradicted": "data_contradict"}


def parse_conditions(argument: str | None) -> tuple[str, ...]:
    choices = [*(verdict.value for verdict in VERDICTS), *_FLAG_COLUMNS, "reported"]
    return () if argument is None else parse_choices(argument, choices, "--fail-on")


def format_mismatches(result: Result) -> list[str]:
    """One message for each number under `reported` that differs from the computed one."""
    return [
        f"{', '.join(filter(None, (check.analysis, check.item)))}: the manuscript gives "
        f"{check.quantity} as {check.typed}; it is {check.actual or 'empty'}."
        for check in result.reported
        if not check.matches
    ]


def _count_matches(result: Result, condition: str) -> int:
    if condition == "reported":
        return sum(not check.matches for check in result.reported)
    if condition in _FLAG_COLUMNS:
        return int(result.evaluation.selected_table[_FLAG_COLUMNS[condition]].sum())
    return int((result.evaluation.selected_table["verdict"] == condition).sum())


def format_failures(result: Result, conditions: tuple[str, ...]) -> list[str]:
    """One message for each condition that the result meets."""
    return [
        f"Failed on {condition}: {match_count:,} found."
        for condition in conditions
        if (match_count := _count_matches(result, condition))
    ]
