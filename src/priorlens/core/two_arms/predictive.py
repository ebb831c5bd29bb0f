"""The prior predictive distribution of the treatment count, given the control count."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from priorlens.core.diagnostics.conflict import combine_part_tails
from priorlens.core.distributions.normal import Normal
from priorlens.core.distributions.point_mass import NULL_VALUE
from priorlens.core.distributions.prior import Prior
from priorlens.core.likelihoods.binomial import Binomial
from priorlens.core.numerics.quadrature import integrate_exp
from priorlens.core.numerics.rows import Array, logsumexp, select_rows, stack_components
from priorlens.core.numerics.special import beta_logcdf
from priorlens.core.two_arms.independent import IndependentContrast
from priorlens.core.two_arms.kernel import RULES
from priorlens.core.two_arms.likelihood import TwoArmBinomial
from priorlens.core.two_arms.measures import Cells
from priorlens.core.two_arms.posterior import ContrastPrior, PriorTerm

_TOLERANCE = 2e-3
_MAX_SHARPNESS = (1.5, 6.0, 30.0, 120.0)  # that each of the finer rules resolves
_MIN_SCORE = -15.0


class Tails(NamedTuple):
    """Under one part of θ's prior. Both tails include the observed count."""

    lower: Array
    upper: Array
    log_mass: Array  # unnormalised, given the control count


class ConditionalPredictive:
    def __init__(self, likelihood: TwoArmBinomial, implied: IndependentContrast) -> None:
        self.likelihood, self.measure = likelihood, likelihood.measure
        self.implied, self.rows = implied, np.arange(likelihood.row_count)
        control_only = replace(likelihood, treatment=Binomial(np.zeros(1), np.zeros(1)))
        self.before = IndependentContrast(implied.arms.update(control_only), self.measure)
        self.after = IndependentContrast(implied.arms.update(likelihood), self.measure)
        treatment_prior = implied.arms.mixtures[0]
        self.log_implied_pmf = logsumexp(
            treatment_prior.log_weights
            + likelihood.treatment.log_marginal_likelihood(treatment_prior.components)
        )

    def compute_p_value(self, prior: Prior, level: float) -> Array:
        """Two-sided, at the observed count. `level` is as in `combine_part_tails`."""
        contrast_prior = ContrastPrior(prior, self.implied)
        parts = [self._compute_part_tails(term) for term in contrast_prior.terms]
        log_weights = list(contrast_prior.log_coefficients)
        if prior.null_probability is not None:
            log_weights = [weight + np.log1p(-prior.null_probability) for weight in log_weights]
            log_weights.append(np.log(prior.null_probability) - self.implied.logpdf(NULL_VALUE))
            parts.append(self._compute_null_tails())
        lower_tails, upper_tails, log_masses = zip(*parts, strict=True)
        log_joint = np.stack(
            [weight + mass for weight, mass in zip(log_weights, log_masses, strict=True)]
        )
        return combine_part_tails(
            list(np.exp(log_joint - logsumexp(log_joint))), lower_tails, upper_tails, level
        )

    def _compute_part_tails(self, term: PriorTerm) -> Tails:
        before, after = term.integrate(self.before), term.integrate(self.after)
        estimate = self.measure.to_link(self.after.compute_moments()[0])
        side = np.where(before.cdf(estimate) > 0.5, 1, -1) + 0 * self.rows
        log_outer = self._integrate_tail(term, side, self.rows)
        return self._complete_tails(side, log_outer, before.log_value, after.log_value)

    def _compute_null_tails(self) -> Tails:
        zero = np.zeros(len(self.rows))
        side = np.where(self.after.compute_moments()[0] > zero, 1, -1)
        log_outer = self._compute_log_joint_tail(zero, side, self.rows)
        return self._complete_tails(
            side, log_outer, self.before.logpdf(zero), self.after.logpdf(zero)
        )

    def _complete_tails(
        self, side: Array, log_outer: Array, log_before: Array, log_after: Array
    ) -> Tails:
        """Only the tail away from the prior's centre is integrated, since it can be very small."""
        outer = np.minimum(np.exp(log_outer - log_before), 1)
        inner = np.minimum(1 - outer + np.exp(log_after + self.log_implied_pmf - log_before), 1)
        lower, upper = np.where(side > 0, [inner, outer], [outer, inner])
        return Tails(lower, upper, np.broadcast_to(log_before, side.shape))

    def _compute_log_joint_tail(self, contrast: Array, side: Array, rows: Array) -> Array:
        """The density of θ given the control count, times the treatment count's tail given θ.

        The tail includes the observed count; side +1 is the upper one.
        """
        measure, pairs = self.measure, self.before.pairs.take(rows)
        flat_contrast, shapes = pairs.flatten(contrast)
        kernel, mode_odds = measure.build_density_kernel(flat_contrast, shapes)
        full_kernel, full_mode_odds = measure.build_density_kernel(
            *self.after.pairs.take(rows).flatten(contrast)
        )
        flat_rows = np.resize(rows, len(flat_contrast))
        is_upper = np.resize(side > 0, len(flat_contrast))
        arm = self.likelihood.treatment.take(flat_rows)
        count = np.where(is_upper, arm.observation, arm.trials - arm.observation)
        remainder = arm.trials - count + 1
        risk_kernel = measure.build_kernel(
            flat_contrast, Cells(1.0 * is_upper, 1.0 * ~is_upper, *np.zeros((2, 1)))
        )

        def log_integrand(nuisance: Array, index: Array) -> Array:
            risk = np.exp(np.minimum(risk_kernel.take(index).compute_log(nuisance), 0))
            log_tail = beta_logcdf(np.maximum(count[index], 1), remainder[index], risk)
            return kernel.take(index).compute_log(nuisance) + np.where(
                count[index] > 0, log_tail, 0
            )

        # The tail is about a normal cdf in λ, so the integrand is about a skew normal density.
        effective_count, curvature = kernel.compute_effective_count(mode_odds)
        full_curvature = full_kernel.compute_derivatives(full_mode_odds)[1]
        sharpness = full_curvature / curvature - 1  # the tail's precision over the kernel's
        correlation = np.sqrt(sharpness / (1 + sharpness)) * np.where(is_upper, 1, -1)
        score = np.log(mode_odds / full_mode_odds) * np.sqrt(curvature) / correlation
        hazard = np.exp(Normal(np.zeros(1), np.ones(1)).logpdf(score) - log_ndtr(score))
        centre = np.log(mode_odds) + correlation * hazard / np.sqrt(curvature)
        sd = np.sqrt((1 - correlation**2 * hazard * (hazard + score)) / curvature)
        remaining = np.ones(len(centre), bool)
        log_integrals = np.empty(len(centre))
        for (min_count, nodes, weights), max_sharpness in zip(
            RULES[1:], _MAX_SHARPNESS, strict=True
        ):
            is_selected = (effective_count >= min_count) & (sharpness < max_sharpness)
            index = np.flatnonzero(remaining & is_selected & (score > _MIN_SCORE) & (sd > 0))
            logs = log_integrand(centre[index] + sd[index] * nodes, index)
            log_integrals[index] = logsumexp(logs + np.log(weights)[:, None]) + np.log(sd[index])
            remaining[index] = False
        if len(fallback_index := np.flatnonzero(remaining)):
            points = kernel.take(fallback_index).compute_breakpoints(mode_odds[fallback_index])
            log_integrals[fallback_index] = integrate_exp(
                lambda nuisance, index: log_integrand(nuisance, fallback_index[index]),
                np.vstack([points, np.log(full_mode_odds[fallback_index])]),
                _TOLERANCE,
            ).log_value
        return pairs.combine(log_integrals)

    def _integrate_tail(self, term: PriorTerm, side: Array, rows: Array) -> Array:
        """The joint tail integrated over one part of θ's prior, in logs and unnormalised."""
        measure = self.measure

        def log_integrand(link: Array, index: Array) -> Array:
            contrast = measure.from_link(link)
            return (
                self._compute_log_joint_tail(contrast, side[index], rows[index])
                + term.compute_log_factor(contrast, rows[index])
                + measure.compute_log_link_slope(contrast)
            )

        breakpoints = select_rows(term.compute_breakpoints(*self.after.compute_moments()), rows)
        breakpoints = stack_components([breakpoints, np.zeros((1, len(rows)))])
        batch_size = self.after.batch_size // 2
        return integrate_exp(log_integrand, breakpoints, _TOLERANCE, batch_size).log_value
