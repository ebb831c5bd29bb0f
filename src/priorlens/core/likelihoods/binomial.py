"""events ~ Binomial(trials, θ)."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import betainc, kl_div

from priorlens.core.distributions.beta import Beta
from priorlens.core.distributions.distribution import ContinuousDistribution
from priorlens.core.distributions.family import Family
from priorlens.core.distributions.mixture import Mixture
from priorlens.core.distributions.prior import Prior
from priorlens.core.distributions.tabulated import TabulatedPosterior, TabulatedPrior
from priorlens.core.likelihoods.conjugate import Conjugate
from priorlens.core.numerics.rows import Array, to_scalar
from priorlens.core.numerics.special import beta_binomial_logpmf, beta_binomial_tails
from priorlens.results.likelihoods import BinomialMetadata


@dataclass(frozen=True, eq=False, repr=False)
class Binomial(Conjugate):
    trials: Array

    @property
    def size(self) -> Array:
        return self.trials

    @property
    def reference_prior(self) -> str:
        return "Beta(0.5, 0.5)"

    def describe(self) -> BinomialMetadata:
        return BinomialMetadata(to_scalar(self.observation), to_scalar(self.trials))

    def get_observation_range(self) -> tuple[float, Array, Array]:
        return 0.0, self.trials, np.sqrt(self.observation + 1)

    def get_data_view(self) -> Mixture:
        return Mixture.from_family(self.update_components(Beta(np.full(1, 0.5), np.full(1, 0.5))))

    def log_likelihood(self, theta: Array) -> Array:
        flat_posterior = self.update_components(Beta(np.ones(1), np.ones(1)))
        return flat_posterior.logpdf(theta) - np.log1p(self.trials)

    def log_relative_likelihood(self, theta: Array) -> Array:
        failures = kl_div(self.trials - self.observation, self.trials * (1 - theta))
        return -(kl_div(self.observation, self.trials * theta) + failures)

    def compute_component_shares(self, components: Family) -> Array:
        prior = Beta.require(components)
        return self.trials / (self.trials + prior.alpha + prior.beta)

    def update_components(self, components: Family) -> Beta:
        prior = Beta.require(components)
        return Beta(prior.alpha + self.observation, prior.beta + (self.trials - self.observation))

    def log_marginal_likelihood(self, components: Family) -> Array:
        prior = Beta.require(components)
        return beta_binomial_logpmf(self.observation, self.trials, prior.alpha, prior.beta)

    def predictive_tails(self, components: Family) -> tuple[Array, Array]:
        prior = Beta.require(components)
        return beta_binomial_tails(self.observation, self.trials, prior.alpha, prior.beta)

    def get_posterior(self, prior: Prior) -> ContinuousDistribution:
        events, trials, mixture = self.observation, self.trials, prior.mixture
        if table := TabulatedPrior.from_mixture(mixture, events, trials):
            return TabulatedPosterior(table, events, trials, partial(self.update, mixture))
        return self.update(mixture)

    def compute_mixture_tails(self, prior: Mixture) -> tuple[Array, Array]:
        if table := TabulatedPrior.from_mixture(prior, self.observation, self.trials):
            return table.compute_predictive_tails(self.observation, self.trials)
        return super().compute_mixture_tails(prior)

    def compute_upper_tail(self, outcome: Array, theta: Array) -> Array:
        count = np.clip(outcome, 1, self.trials)
        probability = betainc(count, self.trials - count + 1, theta)
        return np.where(outcome <= 0, 1.0, np.where(outcome > self.trials, 0.0, probability))

    def compute_lower_tail(self, outcome: Array, theta: Array) -> Array:
        return self.compute_upper_tail(self.trials - outcome, 1 - theta)
