"""estimate = θ + error, where the error is a mixture of normals."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from priorlens.core.distributions.family import Components, Family
from priorlens.core.distributions.mixture import Mixture
from priorlens.core.distributions.normal import Normal
from priorlens.core.likelihoods.gaussian import Gaussian
from priorlens.core.likelihoods.likelihood import Likelihood
from priorlens.core.numerics.rows import Array, RowArrays, logsumexp, to_scalar
from priorlens.results.likelihoods import LikelihoodMetadata, NormalMetadata


@dataclass(frozen=True, eq=False, repr=False)
class NormalMixtureLikelihood(RowArrays, Likelihood):
    """The density of `errors` has its mode at 0, so that `observation` is the estimate."""

    observation: Array
    errors: Mixture

    @property
    def estimate(self) -> Array:
        return self.observation

    def with_observation(self, observation: Array) -> Self:
        return replace(self, observation=observation)

    def describe(self) -> LikelihoodMetadata:
        return NormalMetadata(
            to_scalar(self.observation), to_scalar(self.errors.compute_moments()[1])
        )

    def log_likelihood(self, theta: Array) -> Array:
        return self.errors.logpdf(self.observation - theta)

    def compute_tails(self, theta: Array) -> tuple[Array, Array]:
        errors, error = self.errors, self.observation - theta
        return errors.cdf(error), errors.average(errors.components.tail_probability(error, 1))

    def get_sampling_range(self, theta: Array) -> tuple[float, float, Array]:
        return -np.inf, np.inf, self.errors.average(Normal.require(self.errors.components).sd)

    def get_data_view(self) -> Mixture:
        errors = Normal.require(self.errors.components)
        return Mixture(self.errors.log_weights, Normal(self.observation - errors.mean, errors.sd))

    def _pair_components(self, components: Family) -> tuple[Gaussian, Family]:
        """Every error component with every prior component, grouped by the prior's."""
        errors, error_count = Normal.require(self.errors.components), self.errors.component_count
        parameters = np.broadcast_arrays(*map(np.atleast_2d, vars(components).values()))
        mean, sd = (
            np.tile(value, (len(parameters[0]), 1))
            for value in np.broadcast_arrays(errors.mean, errors.sd)
        )
        repeated = type(components)(*(value.repeat(error_count, axis=0) for value in parameters))
        return Gaussian(self.observation - mean, sd), repeated

    def _group_by_component(self, values: Array) -> Array:
        """Reshapes values by pair to (error components, prior components, rows)."""
        return values.reshape(-1, self.errors.component_count, values.shape[-1]).swapaxes(0, 1)

    def _compute_log_joint(self, components: Family) -> Array:
        log_marginals = Gaussian.log_marginal_likelihood(*self._pair_components(components))
        return self._group_by_component(log_marginals) + self.errors.log_weights[:, None]

    def log_marginal_likelihood(self, components: Family) -> Array:
        return logsumexp(self._compute_log_joint(components))

    def predictive_tails(self, components: Family) -> tuple[Array, Array]:
        weights = np.exp(self.errors.log_weights)[:, None]
        lower, upper = Gaussian.predictive_tails(*self._pair_components(components))
        return (weights * self._group_by_component(lower)).sum(axis=0), (
            weights * self._group_by_component(upper)
        ).sum(axis=0)

    def update_components(self, components: Family) -> Components:
        return Gaussian.update_components(*self._pair_components(components))

    def compute_component_shares(self, components: Family) -> Array:
        return Gaussian.compute_component_shares(*self._pair_components(components))

    def update(self, prior: Mixture) -> Mixture[Components]:
        return self.update_with_marginal(prior)[0]

    def update_with_marginal(self, prior: Mixture) -> tuple[Mixture[Components], Array]:
        log_joint = self._compute_log_joint(prior.components) + prior.log_weights
        log_marginal = logsumexp(logsumexp(log_joint))
        # Under a flat prior, the error components keep their weights.
        unchanged = self.errors.log_weights[:, None] + prior.log_weights
        log_weights = np.where(np.isfinite(log_marginal), log_joint - log_marginal, unchanged)
        log_weights = log_weights.swapaxes(0, 1).reshape(-1, log_weights.shape[-1])
        return Mixture(log_weights, self.update_components(prior.components)), log_marginal
