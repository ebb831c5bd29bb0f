"""Checks the manuscript's numbers against the results, to the digits typed."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from priorlens.errors import ErrorCollector, SourceLocation, suggest_names
from priorlens.evaluation.analysis_result import AnalysisResult
from priorlens.evaluation.highlights import find_named_rows
from priorlens.results.analyses import ReportedCheck
from priorlens.results.columns import COLUMNS_BY_NAME
from priorlens.results.verdict_counts import VerdictCounts, filter_selected_rows
from priorlens.spec.values import ValueOrColumn

_INEQUALITY = re.compile(r"\s*(<=|>=|<|>|≤|≥)?\s*(.*)", re.DOTALL)
_FLAGS = {"true": True, "yes": True, "false": False, "no": False}


def check_reported(groups: Sequence[AnalysisResult]) -> list[ReportedCheck]:
    """For one entry of the spec: one analysis, or one for each value of `by`."""
    errors = ErrorCollector()
    checks: list[ReportedCheck] = []
    for name, specified in (groups[0].spec.reported or {}).items():
        with errors.collect():
            checks += _check_entry(groups, name, specified)
    errors.raise_if_any()
    return checks


def _find_single_row(
    groups: Sequence[AnalysisResult], name: str, location: SourceLocation
) -> tuple[AnalysisResult, int]:
    matches = find_named_rows(name, location, [analysis.bound for analysis in groups])
    rows = [(analysis, row) for analysis, rows in zip(groups, matches, strict=True) for row in rows]
    if len(rows) == 1:
        return rows[0]
    fix = "Give the rows distinct ids."
    if (group := rows[0][0].bound.group) and rows[0][0] is not rows[-1][0]:
        fix = f'Put the value of `{group.column}` first, as in "{group.value}: {name}".'
    raise location.make_error(f"{len(rows)} rows have this id or label", fix, name)


def _count_rows(groups: Sequence[AnalysisResult]) -> dict[str, Any]:
    table = filter_selected_rows(pl.concat(analysis.table for analysis in groups))
    counts = VerdictCounts.from_table(table)
    return {
        **counts.verdicts,
        "conflict": counts.conflicts,
        "data_contradict": counts.contradicted,
        "borderline": counts.borderline,
        "claims": counts.supported,
        "rows": counts.rows,
    }


def _check_entry(
    groups: Sequence[AnalysisResult],
    name: str,
    specified: ValueOrColumn | Mapping[str, ValueOrColumn],
) -> Iterator[ReportedCheck]:
    analysis = groups[0]
    analysis_name, item = analysis.spec.name, None
    if not isinstance(specified, ValueOrColumn):
        location = next(iter(specified.values())).location if specified else analysis.spec.location
        analysis, row = _find_single_row(groups, name, location)
        analysis_name, item, values = analysis.name, str(name), analysis.table.row(row, named=True)
    elif analysis.bound.is_table:
        values = _count_rows(groups)
    else:
        values = analysis.table.row(0, named=True)
    for quantity, typed in (
        {name: specified} if isinstance(specified, ValueOrColumn) else specified
    ).items():
        key = quantity.lower()
        if key not in values:
            fix = suggest_names(quantity, values, "quantities here")
            fix += (
                " For one row, write `its id: {column: value}`."
                if analysis.bound.is_table and key in COLUMNS_BY_NAME
                else ""
            )
            raise typed.location.make_error(
                f"`{quantity}` is not a quantity that `reported` can check", fix
            )
        yield ReportedCheck(
            analysis_name, item, key, typed.text, *_compare_value(typed, values[key])
        )


def _compare_value(typed: ValueOrColumn, actual: Any) -> tuple[str, bool]:
    """Returns `actual` in the format of `typed`, and whether the two agree."""
    if actual is None:
        return "", False
    if isinstance(actual, bool):
        return str(actual).lower(), _FLAGS.get(typed.text.lower()) == actual
    if isinstance(actual, str):
        return actual, typed.text.strip().lower() == actual.lower()
    relation, text = _INEQUALITY.findall(typed.text)[0]
    number = replace(
        typed,
        text=re.sub(r"(?<=[0-9]),(?=[0-9]{3}\b)", "", text) if isinstance(actual, int) else text,
    )
    if number.number is None:
        raise typed.location.make_error(
            f"expected a number under `reported`, got {typed.text!r}",
            "Type it as the manuscript does: 0.53, 4.7%, 1.5e-12 or <0.001.",
            typed.text,
        )
    if relation:
        matches = (
            actual <= number.number if relation in ("<", "<=", "≤") else actual >= number.number
        )
        return _format_like(actual, number, 3), matches
    matches = actual == number.number or abs(actual - number.number) <= number.rounding * (1 + 1e-9)
    return _format_like(actual, number, 0 if matches else 2), matches


def _format_like(actual: float, typed: ValueOrColumn, min_significant_digits: int) -> str:
    if isinstance(actual, int) or not math.isfinite(actual):
        return f"{actual:,}"
    percent = "%" if typed.text.strip().endswith("%") else ""
    value, digits = actual * (100 if percent else 1), typed.text.strip().rstrip("% ").lower()
    decimals = len(digits.split("e")[0].partition(".")[2])
    if "e" in digits or 0 < abs(value) < 1e-6:
        return f"{value:.{decimals if 'e' in digits else 1}e}{percent}"
    if value and min_significant_digits:
        decimals = max(decimals, min_significant_digits - 1 - math.floor(math.log10(abs(value))))
    return f"{value:.{decimals}f}{percent}"
