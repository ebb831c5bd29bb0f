"""A correlation as evidence of an edge.

Fisher's z = atanh r is Normal(0, v) without the edge and Normal(0, v + s²) with it,
where v = 1/(n − 3) and s is the SD of real edges' z.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtr, chdtrc

from priorlens.core.likelihoods.evidence import Evidence
from priorlens.core.numerics.rows import Array, to_scalar
from priorlens.results.likelihoods import CorrelationMetadata


@dataclass(frozen=True, eq=False, repr=False)
class Correlation(Evidence):
    correlation: Array
    samples: Array
    effect_sd: Array

    def _compute_variance_ratio(self) -> Array:
        return 1 + self.effect_sd**2 * (self.samples - 3)

    def _compute_chi_square(self) -> Array:
        return np.arctanh(self.correlation) ** 2 * (self.samples - 3)

    def _compute_slope(self) -> Array:
        return (1 - 1 / self._compute_variance_ratio()) / 2

    def compute_min_log_ratio(self) -> Array:
        return -0.5 * np.log(self._compute_variance_ratio())

    def compute_log_ratio_terms(self) -> list[Array]:
        return [self.compute_min_log_ratio() + self._compute_slope() * self._compute_chi_square()]

    def compute_false_claim_rate(self, side: int, critical_log_ratio: Array) -> Array:
        critical = np.maximum(
            (side * critical_log_ratio - self.compute_min_log_ratio()) / self._compute_slope(), 0
        )
        return (
            chdtrc(1, critical) if side > 0 else chdtr(1, critical / self._compute_variance_ratio())
        )

    def compute_null_p_value(self) -> Array:
        return chdtrc(1, self._compute_chi_square())

    def describe(self) -> CorrelationMetadata:
        return CorrelationMetadata(
            to_scalar(self.correlation),
            to_scalar(self.samples),
            to_scalar(self.effect_sd),
            to_scalar(np.arctanh(self.correlation)),
            to_scalar(np.exp(self.compute_min_log_ratio())),
        )
