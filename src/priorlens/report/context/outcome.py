"""Classifies each row by its support with and without the prior."""

from enum import StrEnum

import polars as pl

from priorlens.results.rules import SUPPORTED_VERDICTS, Verdict


class Outcome(StrEnum):
    """Disjoint: every row has exactly one."""

    CONTRADICTED = "contradicted"  # supported with the prior; the data support the complement
    PRIOR_ONLY = "prior_only"  # supported only with the prior
    WEAK = "weak"  # supported, with no help from the prior, on a low likelihood ratio
    UNADJUSTED = "unadjusted"  # supported; without the prior, significant only before adjustment
    BOTH = "both"  # supported with and without the prior
    DATA_ONLY = "data_only"  # supported only without the prior
    NEITHER_UNADJUSTED = "neither_unadjusted"  # not supported; significant only before adjustment
    NEITHER = "neither"  # supported neither with nor without the prior
    ESTIMATE = "estimate"  # no claim was made
    NOT_ASSESSED = "not_assessed"

    @property
    def mark(self) -> str:
        """The glyph that accompanies the outcome, in text and in figures."""
        return _MARKS[self]

    @property
    def is_doubtful(self) -> bool:
        """The prior decides the outcome, or the evidence is weak."""
        return self in (Outcome.CONTRADICTED, Outcome.PRIOR_ONLY, Outcome.WEAK, Outcome.DATA_ONLY)


_MARKS = dict(zip(Outcome, "▲▲◐◐●▽○○––", strict=True))


def classify_outcomes(table: pl.DataFrame, data_support: pl.Series) -> pl.Series:
    """`data_support` is "adjusted", "unadjusted" or "none" for each row of the results `table`."""
    verdict, support = pl.col("verdict"), pl.lit(data_support.cast(pl.String))
    is_supported = verdict.is_in(SUPPORTED_VERDICTS)
    conditions = {
        Outcome.NOT_ASSESSED: verdict == Verdict.NOT_ASSESSED.value,
        Outcome.ESTIMATE: verdict == Verdict.ESTIMATE_ONLY.value,
        Outcome.BOTH: is_supported & (support == "adjusted"),
        Outcome.UNADJUSTED: is_supported & (support == "unadjusted"),
        Outcome.CONTRADICTED: is_supported & pl.col("data_contradict"),
        Outcome.WEAK: verdict == Verdict.WEAK_EVIDENCE.value,
        Outcome.PRIOR_ONLY: is_supported,
        Outcome.DATA_ONLY: support == "adjusted",
        Outcome.NEITHER_UNADJUSTED: support == "unadjusted",
    }
    candidates = [pl.when(test).then(pl.lit(name.value)) for name, test in conditions.items()]
    outcome = pl.coalesce(*candidates, pl.lit(Outcome.NEITHER.value))
    return table.select(outcome.alias("outcome")).to_series()
