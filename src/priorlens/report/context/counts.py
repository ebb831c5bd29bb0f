"""Row counts by outcome."""

from dataclasses import dataclass, fields
from typing import Self

import polars as pl

from priorlens.report.context.outcome import Outcome


@dataclass(frozen=True)
class OutcomeCounts:
    """One field for each Outcome, so that the fields sum to `total`."""

    contradicted: int = 0
    prior_only: int = 0
    weak: int = 0
    unadjusted: int = 0
    both: int = 0
    data_only: int = 0
    neither_unadjusted: int = 0
    neither: int = 0
    estimate: int = 0
    not_assessed: int = 0

    @classmethod
    def from_outcomes(cls, outcomes: pl.Series) -> Self:
        return cls(**dict(outcomes.value_counts().rows()))

    def sum(self, *outcomes: Outcome | str) -> int:
        return sum(getattr(self, outcome) for outcome in outcomes)

    @property
    def total(self) -> int:
        return self.sum(*(field.name for field in fields(self)))

    @property
    def assessed(self) -> int:
        return self.total - self.not_assessed

    @property
    def prior_dependent(self) -> int:
        """Supported only with the prior."""
        return self.contradicted + self.prior_only

    @property
    def supported(self) -> int:
        """Supported with the prior."""
        return self.prior_dependent + self.weak + self.unadjusted + self.both

    @property
    def significant(self) -> int:
        """Supported without the prior, after any adjustment."""
        return self.both + self.data_only

    @property
    def only_unadjusted(self) -> int:
        """Supported without the prior only before adjustment."""
        return self.unadjusted + self.neither_unadjusted


@dataclass(frozen=True)
class Discoveries:
    """Rows whose adjusted p-value is under the false discovery rate, whatever their prior.

    `total` less the other fields is `OutcomeCounts.significant`.
    """

    total: int = 0
    not_assessed: int = 0  # as for lack of a prior
    opposite: int = 0  # significant on the side opposite to the one that was judged
    short_of_criterion: int = 0  # too low a probability or likelihood ratio without the prior

    @classmethod
    def from_rows(cls, rows: pl.DataFrame, false_discovery_rate: float) -> Self:
        outcome, is_opposite = pl.col("outcome"), pl.col("data_probability") < 0.5
        is_uncounted = ~outcome.is_in([Outcome.BOTH, Outcome.DATA_ONLY, Outcome.NOT_ASSESSED])
        is_opposite &= pl.col("data_estimate").is_not_null()
        counts = (
            rows.lazy()
            .filter(pl.col("data_q") < false_discovery_rate)
            .select(
                total=pl.len(),
                not_assessed=(outcome == Outcome.NOT_ASSESSED.value).sum(),
                opposite=(is_uncounted & is_opposite).sum(),
                short_of_criterion=(is_uncounted & ~is_opposite).sum(),
            )
        )
        return cls(**counts.collect().row(0, named=True))
