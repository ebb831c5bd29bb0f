"""The protocol that the likelihood of a continuous parameter θ satisfies."""

from typing import Protocol, Self

import numpy as np
from scipy.special import logit

from priorlens.core.claim import Claim
from priorlens.core.distributions.distribution import ContinuousDistribution
from priorlens.core.distributions.family import Components, Family
from priorlens.core.distributions.mixture import Mixture
from priorlens.core.distributions.point_mass import NULL_VALUE, PointMassMixture
from priorlens.core.distributions.prior import Prior
from priorlens.core.numerics.rows import Array, Selection, logsumexp
from priorlens.results.likelihoods import LikelihoodMetadata


class Likelihood(Protocol):
    """One unimodal likelihood for each row, of a scalar observation Y whose value was y.

    An implementation that inherits from the protocol also gets the methods that have a body.
    """

    @property
    def estimate(self) -> Array:
        """The maximum-likelihood estimate of θ."""

    @property
    def reference_prior(self) -> str:
        """The definition of the data view's prior."""
        return "flat"

    def take(self, rows: Selection) -> Self: ...

    def describe(self) -> LikelihoodMetadata:
        """For a likelihood of one row."""

    def log_likelihood(self, theta: Array) -> Array:
        """log p(y | θ)."""

    def compute_tails(self, theta: Array) -> tuple[Array, Array]:
        """P(Y ≤ y | θ) and P(Y ≥ y | θ)."""

    def get_sampling_range(self, theta: Array) -> tuple[Array | float, Array | float, Array]:
        """The bounds of θ's support, and the approximate SD of the estimate given `theta`."""

    def get_data_view(self) -> Mixture:
        """The posterior under the reference prior."""

    def update_components(self, components: Family) -> Components:
        """The posterior under each of a prior's components."""

    def log_marginal_likelihood(self, components: Family) -> Array:
        """log p(y) under each of a prior's components, with shape (components, rows)."""

    def predictive_tails(self, components: Family) -> tuple[Array, Array]:
        """P(Y ≤ y) and P(Y ≥ y) under each of a prior's components."""

    def compute_component_shares(self, components: Family) -> Array:
        """The data's weight in the mean of each component that `update_components` returns."""

    def update(self, prior: Mixture) -> Mixture[Components]:
        """The posterior under a continuous prior."""
        if prior.component_count == 1:
            return Mixture(prior.log_weights, self.update_components(prior.components))
        return self.update_with_marginal(prior)[0]

    def update_with_marginal(self, prior: Mixture) -> tuple[Mixture[Components], Array]:
        """The posterior, and the log marginal likelihood."""
        log_joint = prior.log_weights + self.log_marginal_likelihood(prior.components)
        log_marginal = logsumexp(log_joint)
        components = self.update_components(prior.components)
        return Mixture.from_log_weights(log_joint, components, log_marginal), log_marginal

    def get_posterior(self, prior: Prior) -> ContinuousDistribution:
        """The posterior under a prior that may have a point mass."""
        if prior.null_probability is None:
            return self.update(prior.mixture)
        continuous, log_marginal = self.update_with_marginal(prior.mixture)
        log_bayes_factor = log_marginal - self.log_likelihood(NULL_VALUE)
        null_log_odds = logit(prior.null_probability)
        return PointMassMixture(
            np.where(np.isinf(null_log_odds), null_log_odds, null_log_odds - log_bayes_factor),
            continuous,
        )

    def compute_mixture_tails(self, prior: Mixture) -> tuple[Array, Array]:
        """P(Y ≤ y) and P(Y ≥ y) under the prior predictive distribution."""
        lower_tails, upper_tails = self.predictive_tails(prior.components)
        return prior.average(lower_tails), prior.average(upper_tails)

    def compute_data_share(self, prior: Mixture, posterior: Mixture[Components]) -> Array:
        """The components' shares, averaged with their posterior weights."""
        return posterior.average(self.compute_component_shares(prior.components))

    def log_relative_likelihood(self, theta: Array) -> Array:
        """log p(y | θ) − log p(y | estimate)."""
        return self.log_likelihood(theta) - self.log_likelihood(self.estimate)

    def compute_p_value(self, claim: Claim) -> Array:
        """Of the test whose alternative is the claim.

        For `within` it is the larger of two one-sided p-values; for `beyond`, twice the smaller.
        """
        if not (claim.is_two_sided_region or claim.is_either_side):
            lower_tail, upper_tail = self.compute_tails(claim.boundary)
            return np.where(claim.side > 0, upper_tail, lower_tail)
        threshold = np.full(1, claim.threshold)
        at_upper = self.compute_tails(threshold)
        at_lower = self.compute_tails(-threshold) if claim.threshold else at_upper
        if claim.is_two_sided_region:
            return np.maximum(at_lower[1], at_upper[0])
        return np.minimum(2 * np.minimum(at_lower[0], at_upper[1]), 1)
