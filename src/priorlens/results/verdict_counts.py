"""Row counts over a results table."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from priorlens.results.rules import (
    DATA_SUPPORTED_VERDICTS,
    PRIOR_DEPENDENT_VERDICTS,
    SUPPORTED_VERDICTS,
    VERDICTS,
    Verdict,
)


@dataclass(frozen=True)
class VerdictCounts:
    rows: int
    verdicts: Mapping[str, int]  # every verdict, in the order of VERDICTS
    assessed: int
    supported: int
    data_supported: int
    prior_dependent: int
    contradicted: int
    conflicts: int
    borderline: int

    @classmethod
    def from_table(cls, table: pl.DataFrame) -> VerdictCounts:
        observed = dict(table["verdict"].value_counts().rows())
        verdicts = {verdict.value: observed.get(verdict, 0) for verdict in VERDICTS}
        return cls(
            rows=table.height,
            verdicts=verdicts,
            assessed=table.height - verdicts[Verdict.NOT_ASSESSED],
            supported=sum(verdicts[verdict] for verdict in SUPPORTED_VERDICTS),
            data_supported=sum(verdicts[verdict] for verdict in DATA_SUPPORTED_VERDICTS),
            prior_dependent=sum(verdicts[verdict] for verdict in PRIOR_DEPENDENT_VERDICTS),
            contradicted=int(table["data_contradict"].sum()),
            conflicts=int(table["conflict"].sum()),
            borderline=int(table["borderline"].sum()),
        )


def filter_selected_rows(table: pl.DataFrame) -> pl.DataFrame:
    """The rows that the manuscript claims: all but those that a `select` excludes."""
    return table.filter(table["selected"].fill_null(True)) if table["selected"].count() else table
