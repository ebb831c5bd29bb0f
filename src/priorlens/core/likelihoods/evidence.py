"""Likelihoods of a binary parameter: presence against absence."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from priorlens.core.claim import Claim
from priorlens.core.numerics.rows import Array, Columns, RowArrays, to_scalar
from priorlens.results.likelihoods import LikelihoodMetadata, RatioMetadata


@dataclass(frozen=True, eq=False, repr=False)
class Evidence(RowArrays, ABC):
    @abstractmethod
    def compute_log_ratio_terms(self) -> list[Array]:
        """The log likelihood ratio, present : absent, of each independent observation."""

    @abstractmethod
    def describe(self) -> LikelihoodMetadata:
        """For a likelihood of one row."""

    def compute_log_ratio(self) -> Array:
        return sum(self.compute_log_ratio_terms(), np.zeros(1))

    def compute_false_claim_rate(self, side: int, critical_log_ratio: Array) -> Array | None:
        """P(side · log ratio > critical_log_ratio), given that the claim on `side` is false."""
        return None

    def compute_null_p_value(self) -> Array | None:
        """The p-value of the data under absence."""
        return None

    def compute_p_value(self, claim: Claim) -> Array | None:
        """None for a claim of absence, which a test of absence cannot support."""
        return self.compute_null_p_value() if claim.side[0] > 0 else None

    def compute_min_log_ratio(self) -> Array | None:
        """The lowest log ratio that any data could give; None if it is unbounded."""
        return None

    def compute_columns(self, prior_log_odds: Array) -> Columns:
        return {}

    def sample_log_ratios(self) -> Array | None:
        """For one row, draws of the log ratio where an assay's accuracy is estimated."""
        return None


@dataclass(frozen=True, eq=False, repr=False)
class GivenRatio(Evidence):
    ratio: Array

    def compute_log_ratio_terms(self) -> list[Array]:
        return [np.log(self.ratio)]

    def describe(self) -> RatioMetadata:
        return RatioMetadata(to_scalar(self.ratio))
