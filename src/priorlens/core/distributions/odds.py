"""The distribution of a binary parameter, held as the log odds of presence."""

from dataclasses import dataclass

from scipy.special import expit

from priorlens.core.claim import Claim
from priorlens.core.numerics.rows import Array, RowArrays


@dataclass(frozen=True, eq=False, repr=False)
class Odds(RowArrays):
    present: Array  # log odds

    def probability(self, claim: Claim) -> Array:
        return expit(self.log_odds(claim))

    def log_odds(self, claim: Claim) -> Array:
        return claim.side * self.present

    def summary(self, interval: float) -> None:
        return None
