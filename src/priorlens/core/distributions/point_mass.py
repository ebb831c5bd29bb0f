"""A mixture of a point mass at θ = 0 and a continuous distribution."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, log_expit

from priorlens.core.claim import Claim
from priorlens.core.distributions.distribution import ContinuousDistribution, Summary
from priorlens.core.numerics.rows import Array, RowArrays, Selection, select_rows

NULL_VALUE = np.zeros(1)
_POSITIVE = Claim.from_kind("above", 0, 0.5)


@dataclass(frozen=True, eq=False, repr=False)
class PointMassMixture(RowArrays):
    """A claim includes the point only if 0 lies strictly inside its region."""

    null_log_odds: Array
    continuous: ContinuousDistribution

    @property
    def null_probability(self) -> Array:
        return expit(self.null_log_odds)

    @property
    def continuous_weight(self) -> Array:
        return expit(-self.null_log_odds)

    def take(self, rows: Selection) -> PointMassMixture:
        return PointMassMixture(select_rows(self.null_log_odds, rows), self.continuous.take(rows))

    @cached_property
    def _positive_log_odds(self) -> Array:
        """Of θ > 0 in the continuous part. Several columns need it."""
        return self.continuous.log_odds(_POSITIVE)

    def get_continuous_log_odds(self, claim: Claim) -> Array:
        if claim.threshold == 0 and not claim.is_two_sided_region:
            return claim.side * self._positive_log_odds
        return self.continuous.log_odds(claim)

    def multiply_null_odds(self, factor: float) -> PointMassMixture:
        return PointMassMixture(self.null_log_odds + np.log(factor), self.continuous)

    def probability(self, claim: Claim) -> Array:
        probability = self.continuous_weight * self.continuous.probability(claim)
        return np.minimum(probability + self.null_probability * claim.contains(NULL_VALUE), 1)

    def log_odds(self, claim: Claim) -> Array:
        # Oriented so that the point is outside: odds = P / (1 − P + null odds).
        sign = np.where(claim.contains(NULL_VALUE), -1, 1)
        log_odds = sign * self.get_continuous_log_odds(claim)
        return sign * (log_expit(log_odds) - np.logaddexp(log_expit(-log_odds), self.null_log_odds))

    def compute_moments(self) -> tuple[Array, Array]:
        (mean, sd), weight = self.continuous.compute_moments(), self.continuous_weight
        variance = weight * (sd**2 + self.null_probability * mean**2)
        return np.where(weight > 0, weight * mean, 0), np.where(weight > 0, np.sqrt(variance), 0)

    def logpdf(self, x: Array) -> Array:
        """Of the continuous part, which integrates to `continuous_weight`."""
        return self.continuous.logpdf(x) + log_expit(-self.null_log_odds)

    def cdf(self, x: Array) -> Array:
        return self.continuous_weight * self.continuous.cdf(x) + self.null_probability * (x >= 0)

    def summary(self, interval: float) -> Summary:
        tail = (1 - interval) / 2
        return Summary(*self.compute_moments(), self.ppf(tail), self.ppf(1 - tail))

    def ppf(self, probability: Array | float) -> Array:
        negative_fraction = expit(-self._positive_log_odds)
        weight = self.continuous_weight
        if_negative, if_positive = probability / weight, 1 - (1 - probability) / weight
        is_negative = if_negative < negative_fraction
        rows = np.flatnonzero(is_negative | (if_positive > negative_fraction))
        quantiles = np.zeros(len(is_negative))
        if len(rows):
            fraction = np.where(is_negative, if_negative, if_positive)[rows]
            quantiles[rows] = self.continuous.take(rows).ppf(fraction)
        return quantiles


def compute_false_sign_rate(distribution: ContinuousDistribution) -> Array:
    """The local false sign rate: the smaller of P(θ ≤ 0) and P(θ ≥ 0)."""
    if not isinstance(distribution, PointMassMixture):
        return expit(-np.abs(distribution.log_odds(_POSITIVE)))
    continuous_rate = expit(-np.abs(distribution.get_continuous_log_odds(_POSITIVE)))
    return distribution.null_probability + distribution.continuous_weight * continuous_rate
