"""The normal random-effects model: estimateᵢ ~ Normal(θ, seᵢ² + τ²), with τ integrated out.

Given τ the likelihood of θ is normal, so over a grid of τ it is a mixture of normals. The grid is
the midpoint rule in u, where τ = unit · sinh(u). The integrand is even in u, so the rule converges
geometrically at τ = 0 too.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from priorlens.core.claim import Claim
from priorlens.core.distributions.mixture import Mixture
from priorlens.core.distributions.normal import Normal
from priorlens.core.distributions.point_mass import NULL_VALUE, PointMassMixture
from priorlens.core.distributions.prior import Prior
from priorlens.core.likelihoods.gaussian import Gaussian
from priorlens.core.likelihoods.normal_mixture import NormalMixtureLikelihood
from priorlens.core.numerics import roots
from priorlens.core.numerics.quadrature import Integral, integrate_exp
from priorlens.core.numerics.rows import Array, Columns, to_scalar
from priorlens.core.posteriors.continuous import ContinuousStudy
from priorlens.core.posteriors.study import Views
from priorlens.results.rules import Rules
from priorlens.results.trials import MetaAnalysisMetadata

_MAX_STEP = 0.2
_MAX_STEPS = 1500  # on each side of the posterior mean of u
_LOG_WEIGHT_RANGE = 3000.0  # nodes this improbable matter only under a prior in extreme conflict
_VALUES_PER_BATCH = 1 << 16


class Conditional(NamedTuple):
    """At each τ: its unnormalised log posterior under a flat prior on θ, and θ's likelihood."""

    log_weights: Array
    likelihood: Gaussian


@dataclass(frozen=True, eq=False, repr=False)
class MetaAnalysisLikelihood(NormalMixtureLikelihood):
    metadata: MetaAnalysisMetadata

    def describe(self) -> MetaAnalysisMetadata:
        return self.metadata


def _compute_log_marginal(likelihood: Gaussian, prior: Prior | None) -> Array:
    """0 under a flat prior."""
    if prior is None or not prior.is_proper.all():
        return np.zeros(1)
    log_marginal = likelihood.update_with_marginal(prior.mixture)[1]
    if prior.null_probability is None:
        return log_marginal
    at_null = np.log(prior.null_probability) + likelihood.log_likelihood(NULL_VALUE)
    return np.logaddexp(at_null, np.log1p(-prior.null_probability) + log_marginal)


@dataclass(frozen=True, eq=False, repr=False)
class RandomEffects:
    estimates: Array
    standard_errors: Array
    scale: float | None  # of τ's half-normal prior; None for the flat one

    @cached_property
    def unit(self) -> float:
        """A τ below which nothing depends on τ."""
        return min(float(self.standard_errors.min()), self.scale or np.inf) / 2

    @cached_property
    def max_position(self) -> float:
        spread = max(np.ptp(self.estimates), self.standard_errors.max())
        if self.scale:
            return float(
                np.arcsinh(max(12 * self.scale, 30 * np.sqrt(self.scale * spread)) / self.unit)
            )
        # The variance of θ has a tail like τ^(4 − studies).
        spread_factor = max(1e3, np.exp(14 / (len(self.estimates) - 4)))
        return float(np.arcsinh(spread_factor * spread / self.unit))

    def compute_log_prior(self, between_sd: Array) -> Array:
        if self.scale is None:
            return np.zeros_like(between_sd)
        return np.log(2) + Normal(np.zeros(1), np.full(1, self.scale)).logpdf(between_sd)

    def condition(self, positions: Array) -> Conditional:
        between_sds, centre = (
            self.unit * np.sinh(positions),
            self.estimates[self.standard_errors.argmin()],
        )
        deviations, parts = self.estimates - centre, []
        batch_count = len(positions) * len(deviations) // _VALUES_PER_BATCH + 1
        for batch in np.array_split(between_sds, batch_count):
            precisions = 1 / (self.standard_errors**2 + batch[:, None] ** 2)
            total = precisions.sum(axis=1)
            mean = (precisions * deviations).sum(axis=1) / total
            deviance = (precisions * (deviations - mean[:, None]) ** 2 - np.log(precisions)).sum(
                axis=1
            )
            parts.append([-0.5 * (deviance + np.log(total)), centre + mean, total**-0.5])
        log_likelihood, mean, se = np.concatenate(parts, axis=1)
        log_prior = self.compute_log_prior(between_sds) + np.log(np.cosh(positions))
        return Conditional(log_likelihood + log_prior, Gaussian(mean, se))

    def integrate_between_sd(self, prior: Prior | None) -> Integral:
        """The posterior of u, under this prior on θ or under the flat one."""

        def log_integrand(positions: Array, rows: Array) -> Array:
            log_weights, likelihood = self.condition(positions)
            return log_weights + _compute_log_marginal(likelihood, prior)

        return integrate_exp(log_integrand, np.linspace(0, self.max_position, 17)[:, None], 1e-6)

    def find_between_sd_quantiles(self, posterior: Integral, probabilities: Array) -> Array:
        def compute_excess(positions: Array, index: Array) -> Array:
            return posterior.cdf(positions) - probabilities[index]

        index = np.arange(len(probabilities))
        bounds = np.zeros(len(index)), np.full(len(index), self.max_position)
        return self.unit * np.sinh(roots.find_bracketed_root(compute_excess, index, *bounds))

    def compute_between_sd_density(self, prior: Prior | None, between_sds: Array) -> Array:
        positions = np.arcsinh(between_sds / self.unit)
        log_density, likelihood = self.condition(positions)
        log_density = log_density + _compute_log_marginal(likelihood, prior)
        log_total = self.integrate_between_sd(prior).log_value
        return np.exp(log_density - log_total) / (self.unit * np.cosh(positions))

    @cached_property
    def positions(self) -> Array:
        """The nodes. Their step is at most the posterior SD of u, whatever θ's prior."""
        centre, variance = map(
            to_scalar, self.integrate_between_sd(None).compute_moments(np.asarray)
        )
        step = min(_MAX_STEP, 0.8 * variance**0.5, (2 * len(self.estimates) + 8) ** -0.5)
        first = max(centre - _MAX_STEPS * step, 0)
        last = min(centre + _MAX_STEPS * step, self.max_position)
        positions = step * (np.arange(first // step, last // step + 1) + 0.5)
        log_weights = self.condition(positions).log_weights
        return positions[log_weights > log_weights.max() - _LOG_WEIGHT_RANGE]

    @cached_property
    def data_view(self) -> Mixture:
        log_weights, likelihood = self.condition(self.positions)
        components = Normal(likelihood.observation[:, None], likelihood.se[:, None])
        return Mixture.from_log_weights(log_weights[:, None], components)

    def _find_mode(self) -> Array:
        view = self.data_view
        low, high = (to_scalar(view.ppf(probability)) for probability in (0.02, 0.98))
        for _ in range(7):
            grid = np.linspace(low, high, 33)
            best = int(np.clip(view.logpdf(grid).argmax(), 1, len(grid) - 2))
            low, high = grid[best - 1], grid[best + 1]
        return np.array([(low + high) / 2])

    def build_likelihood(self) -> MetaAnalysisLikelihood:
        mode, components = self._find_mode(), Normal.require(self.data_view.components)
        errors = Mixture(self.data_view.log_weights, Normal(mode - components.mean, components.sd))
        return MetaAnalysisLikelihood(
            mode, errors, MetaAnalysisMetadata(len(self.estimates), self.scale)
        )

    def predict(self, prior: Prior | None) -> Mixture:
        """The distribution of a new study's true effect.

        Under a Student t prior, θ's posterior at each τ is replaced by a normal of its moments.
        """
        log_weights, likelihood = self.condition(self.positions)
        log_weights = log_weights + _compute_log_marginal(likelihood, prior)
        between_sds, blocks = self.unit * np.sinh(self.positions), []
        posterior: object = likelihood.get_posterior(prior) if prior else likelihood.get_data_view()
        if isinstance(posterior, PointMassMixture):
            blocks.append(
                (log_weights + np.log(posterior.null_probability), NULL_VALUE, between_sds)
            )
            log_weights = log_weights + np.log(posterior.continuous_weight)
            posterior = posterior.continuous
        assert isinstance(posterior, Mixture)
        means, sds = posterior.components.compute_moments()
        blocks.append((log_weights + posterior.log_weights, means, np.hypot(sds, between_sds)))
        flat = [np.reshape(np.broadcast_arrays(*block), (3, -1, 1)) for block in blocks]
        log_weights, means, sds = np.concatenate(flat, axis=1)
        return Mixture.from_log_weights(log_weights, Normal(means, sds))


@dataclass(frozen=True, eq=False, repr=False)
class MetaAnalysisStudy(ContinuousStudy):
    model: RandomEffects

    @classmethod
    def from_model(cls, model: RandomEffects, prior: Prior) -> MetaAnalysisStudy:
        return cls(model.build_likelihood(), prior, model)

    def with_scale(self, scale: float) -> MetaAnalysisStudy:
        return self.from_model(replace(self.model, scale=scale), self.prior)

    def compute_columns(self, views: Views, claim: Claim | None, rules: Rules) -> Columns:
        posterior = self.model.integrate_between_sd(self.prior)
        return super().compute_columns(views, claim, rules) | {
            "data_estimate": self.model.data_view.compute_moments()[0],
            "between_sd": self.model.find_between_sd_quantiles(posterior, np.full(1, 0.5)),
        }
