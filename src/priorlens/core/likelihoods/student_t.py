"""(estimate − θ) / se ~ t with `df` degrees of freedom: the SE is itself an estimate."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import stdtr

from priorlens.core.distributions.family import Family
from priorlens.core.distributions.mixture import Mixture
from priorlens.core.distributions.student_t import LocationScaleT
from priorlens.core.distributions.t_product import TProduct
from priorlens.core.likelihoods.likelihood import Likelihood
from priorlens.core.numerics.rows import Array, RowArrays, to_scalar
from priorlens.core.numerics.special import order_tails
from priorlens.results.likelihoods import NormalMetadata, StudentTMetadata


@dataclass(frozen=True, eq=False, repr=False)
class StudentT(RowArrays, Likelihood):
    """A row with infinite `df` has a normal likelihood."""

    observation: Array
    se: Array
    df: Array

    @property
    def estimate(self) -> Array:
        return self.observation

    @property
    def _density(self) -> LocationScaleT:
        return LocationScaleT(self.observation, self.se, self.df)

    def with_observation(self, observation: Array) -> Self:
        return replace(self, observation=observation)

    def describe(self) -> NormalMetadata:
        estimate, se, df = map(to_scalar, (self.observation, self.se, self.df))
        return StudentTMetadata(estimate, se, df) if df < np.inf else NormalMetadata(estimate, se)

    def log_likelihood(self, theta: Array) -> Array:
        return self._density.logpdf(theta)

    def log_relative_likelihood(self, theta: Array) -> Array:
        return self._density.log_kernel(theta)

    def compute_tails(self, theta: Array) -> tuple[Array, Array]:
        t = (self.observation - theta) / self.se
        return order_tails(stdtr(self.df, -np.abs(t)), t < 0)

    def get_sampling_range(self, theta: Array) -> tuple[float, float, Array]:
        return -np.inf, np.inf, self.se * np.sqrt(1 + 4 / self.df)

    def get_data_view(self) -> Mixture:
        return Mixture.from_family(self._density)

    def update_components(self, components: Family) -> TProduct:
        return TProduct.from_factors(self._density, components)

    def log_marginal_likelihood(self, components: Family) -> Array:
        return self.update_components(components).compute_log_normalizer()

    def predictive_tails(self, components: Family) -> tuple[Array, Array]:
        return self.update_components(components).compute_difference_tails()

    def compute_component_shares(self, components: Family) -> Array:
        return self.update_components(components).compute_first_share()
