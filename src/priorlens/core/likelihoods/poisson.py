"""events ~ Poisson(θ · exposure)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, betaln, gammainc, gammaincc, kl_div

from priorlens.core.distributions.family import Family
from priorlens.core.distributions.gamma import Gamma
from priorlens.core.distributions.mixture import Mixture
from priorlens.core.likelihoods.conjugate import Conjugate
from priorlens.core.numerics.rows import Array, to_scalar
from priorlens.results.likelihoods import PoissonMetadata


@dataclass(frozen=True, eq=False, repr=False)
class Poisson(Conjugate):
    exposure: Array

    @property
    def size(self) -> Array:
        return self.exposure

    @property
    def reference_prior(self) -> str:
        return "Gamma(0.5, 0)"

    def describe(self) -> PoissonMetadata:
        return PoissonMetadata(to_scalar(self.observation), to_scalar(self.exposure))

    def get_observation_range(self) -> tuple[float, float, Array]:
        return 0.0, np.inf, np.sqrt(self.observation + 1)

    def get_data_view(self) -> Mixture:
        return Mixture.from_family(Gamma(self.observation + 0.5, self.exposure))

    def log_likelihood(self, theta: Array) -> Array:
        return Gamma(self.observation + 1, self.exposure).logpdf(theta) - np.log(self.exposure)

    def log_relative_likelihood(self, theta: Array) -> Array:
        return -kl_div(self.observation, theta * self.exposure)

    def compute_component_shares(self, components: Family) -> Array:
        return self.exposure / (self.exposure + Gamma.require(components).rate)

    def update_components(self, components: Family) -> Gamma:
        prior = Gamma.require(components)
        return Gamma(prior.shape + self.observation, prior.rate + self.exposure)

    def log_marginal_likelihood(self, components: Family) -> Array:
        """The negative binomial's logpmf."""
        prior = Gamma.require(components)
        events, odds = self.observation, self.exposure / prior.rate
        log_coefficient = -np.log(events + prior.shape) - betaln(prior.shape, events + 1)
        return log_coefficient - prior.shape * np.log1p(odds) - events * np.log1p(1 / odds)

    def predictive_tails(self, components: Family) -> tuple[Array, Array]:
        prior, events = Gamma.require(components), self.observation
        lower = betainc(prior.shape, events + 1, prior.rate / (prior.rate + self.exposure))
        upper = betainc(np.maximum(events, 1), prior.shape, self.compute_component_shares(prior))
        return lower, np.where(events > 0, upper, 1.0)

    def compute_upper_tail(self, outcome: Array, theta: Array) -> Array:
        return np.where(outcome <= 0, 1.0, gammainc(np.maximum(outcome, 1), theta * self.exposure))

    def compute_lower_tail(self, outcome: Array, theta: Array) -> Array:
        probability = gammaincc(np.maximum(outcome, 0) + 1, theta * self.exposure)
        return np.where(outcome < 0, 0.0, probability)
