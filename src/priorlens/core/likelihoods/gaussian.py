"""estimate ~ Normal(θ, se)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from priorlens.core.distributions.family import Components, Family
from priorlens.core.distributions.mixture import Mixture
from priorlens.core.distributions.normal import Normal
from priorlens.core.distributions.t_product import TProduct
from priorlens.core.likelihoods.conjugate import Conjugate
from priorlens.core.numerics.rows import Array, to_scalar
from priorlens.core.numerics.special import order_tails
from priorlens.results.likelihoods import NormalMetadata


@dataclass(frozen=True, eq=False, repr=False)
class Gaussian(Conjugate):
    se: Array
    is_discrete = False

    @property
    def size(self) -> Array:
        return np.ones(1)

    def describe(self) -> NormalMetadata:
        return NormalMetadata(to_scalar(self.observation), to_scalar(self.se))

    def get_observation_range(self) -> tuple[float, float, Array]:
        return -np.inf, np.inf, self.se

    def get_data_view(self) -> Mixture:
        return Mixture.from_family(Normal(self.observation, self.se))

    def log_likelihood(self, theta: Array) -> Array:
        return Normal(theta, self.se).logpdf(self.observation)

    def log_relative_likelihood(self, theta: Array) -> Array:
        return -0.5 * ((self.observation - theta) / self.se) ** 2

    def compute_component_shares(self, components: Family) -> Array:
        if not isinstance(components, Normal):
            return self._build_t_product(components).compute_first_share()
        return 1 / (1 + (self.se / components.sd) ** 2)

    def update_components(self, components: Family) -> Components:
        if not isinstance(components, Normal):
            return self._build_t_product(components)
        prior = components
        # The prior's share is not computed as 1 − data_share, which would cancel.
        precision_ratio = (self.se / prior.sd) ** 2
        data_share = 1 / (1 + precision_ratio)
        mean = data_share * self.observation + precision_ratio * data_share * prior.mean
        return Normal(mean, self.se * np.sqrt(data_share))

    def _build_t_product(self, components: Family) -> TProduct:
        """The posterior under t components, which are not conjugate."""
        return TProduct.from_factors(Normal(self.observation, self.se), components)

    def _get_predictive(self, prior: Normal) -> Normal:
        return Normal(prior.mean, np.sqrt(prior.sd**2 + self.se**2))

    def log_marginal_likelihood(self, components: Family) -> Array:
        if not isinstance(components, Normal):
            return self._build_t_product(components).compute_log_normalizer()
        return self._get_predictive(components).logpdf(self.observation)

    def predictive_tails(self, components: Family) -> tuple[Array, Array]:
        if not isinstance(components, Normal):
            return self._build_t_product(components).compute_difference_tails()
        predictive = self._get_predictive(components)
        z = (self.observation - predictive.mean) / predictive.sd
        return order_tails(ndtr(-np.abs(z)), z < 0)

    def compute_interval_probability(self, low: Array, high: Array, theta: Array) -> Array:
        signed_se = np.where(low > theta, -self.se, self.se)  # selects the smaller tails
        return np.abs(ndtr((high - theta) / signed_se) - ndtr((low - theta) / signed_se))

    def compute_upper_tail(self, outcome: Array, theta: Array) -> Array:
        return ndtr((theta - outcome) / self.se)

    def compute_lower_tail(self, outcome: Array, theta: Array) -> Array:
        return ndtr((outcome - theta) / self.se)
