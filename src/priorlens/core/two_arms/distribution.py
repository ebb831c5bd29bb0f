"""The operations that every distribution of a contrast derives from its tails."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

import numpy as np
from scipy.special import ndtri

from priorlens.core.claim import Claim
from priorlens.core.distributions.distribution import Summary
from priorlens.core.numerics import roots
from priorlens.core.numerics.rows import Array, Selection
from priorlens.core.two_arms.measures import Measure


class ContrastDistribution(ABC):
    measure: Measure
    max_contrast: ClassVar[float] = np.inf  # quantiles beyond it are infinite

    @abstractmethod
    def take(self, rows: Selection) -> Self: ...

    @abstractmethod
    def compute_moments(self) -> tuple[Array, Array]:
        """Mean and SD."""

    @abstractmethod
    def logpdf(self, x: Array) -> Array: ...

    @abstractmethod
    def cdf(self, x: Array, rows: Array | None = None) -> Array:
        """With `rows`, x has one value for each of those rows."""

    @abstractmethod
    def compute_log_tails(self, x: Array) -> tuple[Array, Array]:
        """Log probabilities below and above x, each accurate however small it is."""

    def probability(self, claim: Claim) -> Array:
        below = self.cdf(claim.boundary)
        if claim.is_two_sided_region:
            return np.maximum(below - self.cdf(-claim.boundary), 0)
        return np.where(claim.side > 0, 1 - below, below)

    def log_odds(self, claim: Claim) -> Array:
        below, above = self.compute_log_tails(claim.boundary)
        if not claim.is_two_sided_region:
            return claim.side * (above - below)
        far_below, far_above = self.compute_log_tails(-claim.boundary)
        larger, smaller = np.minimum(below, far_above), np.minimum(far_below, above)
        inside = larger + np.log(-np.expm1(np.fmin(smaller - larger, 0)))
        return inside - np.logaddexp(far_below, above)

    def ppf(self, probability: Array | float) -> Array:
        mean, sd, score = np.broadcast_arrays(*self.compute_moments(), ndtri(probability))
        measure = self.measure

        def compute_excess(link: Array, rows: Array) -> Array:
            below = self.cdf(measure.from_link(link), rows)
            return ndtri(np.clip(below, 1e-15, 1 - 1e-15)) - score[rows]

        limit = min(measure.max_link, self.max_contrast)
        start, limits = np.clip(measure.to_link(mean) + score * sd, -limit, limit), (-limit, limit)
        return measure.from_link(
            roots.find_increasing_root(compute_excess, start, sd / 4, limits, 1e-7)
        )

    def summary(self, interval: float) -> Summary:
        tail = (1 - interval) / 2
        return Summary(*self.compute_moments(), self.ppf(tail), self.ppf(1 - tail))
