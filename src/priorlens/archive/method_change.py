"""Column sets and row predicates that declare which results a change of method affects."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import polars as pl

from priorlens.archive.comparison import (
    NEW_SUFFIX,
    RELATIVE_TOLERANCE,
    ROWS_ADDED,
    ROWS_REMOVED,
    Explanation,
)
from priorlens.evaluation.analysis_result import AnalysisResult
from priorlens.results.columns import COLUMN_DTYPES, SUMMARY_COLUMNS

ROWS = (ROWS_REMOVED, ROWS_ADDED)
PRIOR_SUMMARY, DATA_SUMMARY = SUMMARY_COLUMNS["prior"], SUMMARY_COLUMNS["data"]
RESULT_COLUMNS = tuple(
    name for name in COLUMN_DTYPES if name not in ("analysis", "item", "model", "label")
)
# Columns that depend on both the prior and the data, or on the side of the claim.
DERIVED_COLUMNS = tuple(
    name for name in RESULT_COLUMNS if name not in (*PRIOR_SUMMARY, *DATA_SUMMARY)
)


def stored(column: str) -> pl.Expr:
    return pl.col(column)


def recomputed(column: str) -> pl.Expr:
    return pl.col(column + NEW_SUFFIX)


def has_changed(*columns: str) -> pl.Expr:
    """Whether the stored and recomputed values differ in any of the numeric `columns`."""
    return pl.any_horizontal(
        (~stored(name).is_close(recomputed(name), rel_tol=RELATIVE_TOLERANCE)).fill_null(
            stored(name).ne_missing(recomputed(name))
        )
        for name in columns
    )


def is_emptied(column: str) -> pl.Expr:
    return recomputed(column).is_null()


def is_transition(old_verdict: str, *new_verdicts: str) -> pl.Expr:
    return (stored("verdict") == old_verdict) & recomputed("verdict").is_in(new_verdicts)


@dataclass(frozen=True)
class MethodChange:
    reason: str
    applies_to: Callable[[AnalysisResult], object]  # the analysis, as it is recomputed
    columns: Sequence[str]  # may include ROWS, to which `rows` does not apply
    rows: pl.Expr = field(default_factory=lambda: pl.lit(True))
    max_relative_change: float | None = None  # for a value under 1, the absolute change
    changes_adjustment: bool = False  # so the adjusted p-values of the other rows change too

    def build_explanations(self, is_affected: pl.Expr) -> list[Explanation]:
        """`is_affected` selects the rows of the analyses that the change applies to."""
        condition = is_affected & self.rows
        if (limit := self.max_relative_change) is not None:
            return [
                Explanation(
                    self.reason,
                    [name],
                    condition
                    & stored(name).is_close(recomputed(name), rel_tol=limit, abs_tol=limit),
                )
                for name in self.columns
                if COLUMN_DTYPES[name] == pl.Float64
            ]
        table_wide = [name for name in self.columns if name in ROWS]
        table_wide += ["conflict", "conflict_q", "data_q"] if self.changes_adjustment else []
        return [
            Explanation(self.reason, set(self.columns) - set(ROWS), condition),
            Explanation(self.reason, table_wide, is_affected),
        ]
