"""Outcomes of one row whose errors are a mixture of normals.

With heavy-tailed errors a prior discounts an extreme estimate, so the estimates that support a
claim can form several intervals.
"""

from typing import NamedTuple

import numpy as np

from priorlens.core.claim import Claim
from priorlens.core.distributions.prior import Prior
from priorlens.core.likelihoods.normal_mixture import NormalMixtureLikelihood
from priorlens.core.numerics import roots
from priorlens.core.numerics.rows import Array, to_scalar
from priorlens.core.outcomes.margin import make_margin_function

_GRID_OFFSETS = np.sinh(np.linspace(-9, 9, 181))  # in SDs of the error


class Crossings(NamedTuple):
    likelihood: NormalMixtureLikelihood
    estimates: Array  # at which the claim's support changes, in ascending order
    is_supported_below: bool  # by estimates below the first of them

    def compute_power(self, theta: Array) -> Array:
        power, sign = (
            np.full(len(theta), float(self.is_supported_below)),
            1 - 2 * self.is_supported_below,
        )
        for index, estimate in enumerate(self.estimates):
            upper_tail = self.likelihood.with_observation(np.full(1, estimate)).compute_tails(
                theta
            )[1]
            power += sign * (-1) ** index * upper_tail
        return np.clip(power, 0, 1)

    def find_nearest(self) -> Array:
        if not len(self.estimates):
            return np.full(1, np.nan)
        return self.estimates[
            np.abs(self.estimates - self.likelihood.observation).argmin(keepdims=True)
        ]


def find_crossings(prior: Prior, likelihood: NormalMixtureLikelihood, claim: Claim) -> Crossings:
    if (row_count := len(likelihood.observation)) != 1:
        raise ValueError(f"likelihood must have one row, got {row_count}")
    sd = to_scalar(likelihood.get_sampling_range(claim.boundary)[2])
    centres = [claim.boundary, -claim.boundary] if claim.is_two_sided_region else [claim.boundary]
    grid = np.union1d([centre + sd * _GRID_OFFSETS for centre in centres], likelihood.observation)
    compute_margin = make_margin_function(prior, likelihood, claim)
    is_supported = compute_margin(grid, np.zeros(len(grid), int)) > 0
    cells = np.flatnonzero(np.diff(is_supported))
    estimates = roots.find_bracketed_root(
        compute_margin, np.zeros_like(cells), grid[cells], grid[cells + 1], 1e-8
    )
    return Crossings(likelihood, estimates, bool(is_supported[0]))
