"""The protocols that every prior, data view and posterior satisfies."""

from typing import NamedTuple, Protocol, Self, runtime_checkable

from priorlens.core.claim import Claim
from priorlens.core.numerics.rows import Array, Selection


class Summary(NamedTuple):
    """Mean, SD and the bounds of an equal-tailed interval."""

    mean: Array
    sd: Array
    lower: Array
    upper: Array


class Distribution(Protocol):
    """One distribution for each row."""

    def probability(self, claim: Claim) -> Array:
        """P(claim), with small absolute error. Faster than `log_odds`."""

    def log_odds(self, claim: Claim) -> Array:
        """log(P / (1 − P)) of the claim, with small relative error in both tails."""

    def summary(self, interval: float) -> Summary | None:
        """None for a binary parameter."""


@runtime_checkable
class ContinuousDistribution(Distribution, Protocol):
    """A distribution on the real line or an interval of it."""

    def take(self, rows: Selection) -> Self: ...

    def compute_moments(self) -> tuple[Array, Array]:
        """Mean and SD."""

    def logpdf(self, x: Array) -> Array: ...

    def cdf(self, x: Array) -> Array: ...

    def ppf(self, probability: Array | float) -> Array: ...
