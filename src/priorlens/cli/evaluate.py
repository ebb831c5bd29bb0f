"""`evaluate`: prints the results."""

import sys
from argparse import Namespace
from collections.abc import Mapping
from io import IOBase
from typing import cast

import polars as pl

from priorlens import api
from priorlens.cli import fail_conditions
from priorlens.cli.process import ExitStatus, print_stderr
from priorlens.errors import SourceLocation, suggest_names, truncate_text
from priorlens.results.columns import PROBABILITY_COLUMNS

_MAX_PRINTED_ROWS = 40
_RESULTS = "results"
_RESULT_HEADINGS = {
    **{name: name for name in ("item", "claim", "verdict", "weight", "conflict")},
    **{column: view for view, column in PROBABILITY_COLUMNS.items()},
    "posterior_mean": "mean",
}


def _format_cell(column: str, value: object) -> str:
    from priorlens.report.filters.numbers import ProbabilityFormat

    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return ProbabilityFormat().format_text(value) if "probability" in column else f"{value:.4g}"
    return truncate_text("".join(c if c.isprintable() else " " for c in str(value)), 32)


def _print_aligned(table: pl.DataFrame, headings: Mapping[str, str]) -> None:
    """The columns that `headings` names."""
    rows = table.head(_MAX_PRINTED_ROWS).iter_rows(named=True)
    lines = [list(headings.values())]
    lines += ([_format_cell(column, row[column]) for column in headings] for row in rows)
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths, strict=True)).rstrip())
    if (omitted_count := table.height - _MAX_PRINTED_ROWS) > 0:
        print(f"... and {omitted_count:,} more rows; --format csv gives them all.")


def _print_results(result: api.Result) -> None:
    table = result.evaluation.selected_table
    _print_aligned(table.with_columns(item=pl.coalesce("label", "item")), _RESULT_HEADINGS)
    print(f"\n{api.format_verdict_counts(table)}")


def _get_table(result: api.Result, name: str) -> pl.DataFrame:
    if name == _RESULTS:
        return result.table
    if name not in result.tables:
        fix = suggest_names(name, [_RESULTS, *result.tables], "tables of this spec")
        raise SourceLocation(key="--table").make_error("the spec gives no such table", fix, name)
    return result.tables[name]


def _print_json(table: pl.DataFrame) -> None:
    # JSON has no infinity, and null would mean that the value does not apply.
    finite = table.with_columns(pl.col(pl.Float64).clip(-sys.float_info.max, sys.float_info.max))
    finite.write_json(cast(IOBase, sys.stdout.buffer))
    sys.stdout.buffer.write(b"\n")


def run_command(options: Namespace) -> ExitStatus:
    conditions = fail_conditions.parse_conditions(options.fail_on)
    result = api.evaluate(options.spec)
    table = _get_table(result, options.table)
    if options.format == "csv":
        table.write_csv(sys.stdout.buffer)
    elif options.format == "json":
        _print_json(table)
    elif options.table == _RESULTS:
        _print_results(result)
    else:
        _print_aligned(table, {name: name for name in table.columns})
    failures = fail_conditions.format_failures(result, conditions)
    for message in (*fail_conditions.format_mismatches(result), *failures):
        print_stderr(message)
    return ExitStatus.CHECK_FAILED if failures else ExitStatus.SUCCESS
