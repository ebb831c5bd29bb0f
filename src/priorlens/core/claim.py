"""A claim: a region of the parameter, or a state, and the level at which it holds."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit, ndtri

from priorlens.core.numerics.rows import Array, RowArrays

LOG_ODDS_TOLERANCE = 1e-9  # log odds closer than this count as equal


def to_probit(probability: Array) -> Array:
    """The normal score, kept finite."""
    return ndtri(np.clip(probability, 1e-300, 1 - 1e-16))


@dataclass(frozen=True, eq=False, repr=False)
class Claim(RowArrays):
    """`side` is +1 for above or present, and −1 for below or absent.

    For `beyond` and `within` the threshold is a distance from 0, to be taken on either side.
    With `side_from_prior`, each row's prior fixes the side of `beyond` before the data are seen.
    """

    kind: str
    threshold: float
    level: float
    side: Array
    side_from_prior: bool = False

    @classmethod
    def from_kind(cls, kind: str, threshold: float, level: float) -> Claim:
        return cls(kind, threshold, level, np.array([-1 if kind in ("below", "absent") else 1]))

    def with_side(self, side: Array | int) -> Claim:
        return replace(self, side=np.atleast_1d(side))

    @property
    def is_two_sided_region(self) -> bool:
        return self.kind == "within"

    @property
    def is_either_side(self) -> bool:
        return self.kind == "beyond"

    @property
    def boundary(self) -> Array:
        """The boundary of a one-sided claim; the upper boundary of `within`."""
        if self.is_either_side and self.threshold:
            return self.side * self.threshold
        return np.array([self.threshold])

    def split_one_sided(self) -> list[Claim]:
        """The one-sided claims whose intersection is this claim."""
        if not self.is_two_sided_region:
            return [self]
        bounds = ("above", -self.threshold), ("below", self.threshold)
        return [Claim.from_kind(kind, threshold, self.level) for kind, threshold in bounds]

    def get_nearest_boundary(self, value: Array) -> Array:
        return (
            np.where(value < 0, -self.threshold, self.threshold)
            if self.is_two_sided_region
            else self.boundary
        )

    def contains(self, value: Array) -> Array:
        if self.is_two_sided_region:
            return np.abs(value) < self.threshold
        return self.side * (value - self.boundary) > 0

    def is_supported(self, log_odds: Array) -> Array:
        return log_odds > logit(self.level) + LOG_ODDS_TOLERANCE

    def is_supported_at(self, probability: Array) -> Array:
        return probability > expit(logit(self.level) + LOG_ODDS_TOLERANCE)

    def compute_margin(self, probability: Array) -> Array:
        """probit(probability) − probit(level), which is nearly linear for root finding."""
        return to_probit(probability) - ndtri(self.level)
