"""The distribution of the contrast between two independent beta mixtures."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import betaln, expit

from priorlens.core.distributions.beta import Beta
from priorlens.core.distributions.mixture import Mixture
from priorlens.core.numerics.quadrature import Integral, integrate_exp
from priorlens.core.numerics.rows import Array, RowArrays, Selection, logsumexp, stack_components
from priorlens.core.numerics.special import beta_binomial_tails, beta_logcdf
from priorlens.core.two_arms.arm_priors import ArmPriors
from priorlens.core.two_arms.distribution import ContrastDistribution
from priorlens.core.two_arms.kernel import MAX_NUISANCE
from priorlens.core.two_arms.measures import MAX_LOG_RATIO, Cells, Measure

_CONTROL_SCORES = np.array([-13, -6.2, 0, 6.2, 13])[:, None]
_TREATMENT_SCORES = np.array([-5.0, 0, 5])[:, None]
_DENSITY_SCORES = np.array([-40, -13, -6.2, 6.2, 13, 40])[:, None]
_LOG_UNDERFLOW = -600.0
_VALUES_PER_BATCH = 1 << 14


def _get_shapes(mixture: Mixture) -> tuple[Array, Array]:
    components = Beta.require(mixture.components)
    return components.alpha, components.beta


def _compute_log_tail(
    mixture: Mixture, log_risk: Array, log_complement: Array, side: Array
) -> Array:
    """Log probability above the risk (side +1) or below it. `log_complement` is log(1 − risk)."""
    alpha, beta = _get_shapes(mixture)
    is_upper = side > 0
    first, second = np.where(is_upper, beta, alpha), np.where(is_upper, alpha, beta)
    x = np.exp(np.where(is_upper, log_complement, log_risk))
    return logsumexp(mixture.log_weights + beta_logcdf(first, second, x))


@dataclass(frozen=True, eq=False, repr=False)
class ComponentPairs(RowArrays):
    """Each treatment component with each control component, as (pairs, rows) arrays."""

    log_coefficients: Array  # the pair's weight over its two beta functions
    shapes: Cells

    @classmethod
    def from_arms(cls, arms: ArmPriors) -> ComponentPairs:
        treatment, control = arms.mixtures
        indices = np.indices((treatment.component_count, control.component_count)).reshape(2, -1)
        log_coefficients, shapes = np.zeros(1), []
        for mixture, index in zip(arms.mixtures, indices, strict=True):
            alpha, beta = _get_shapes(mixture)
            log_coefficients = log_coefficients + (mixture.log_weights - betaln(alpha, beta))[index]
            shapes += [alpha[index], beta[index]]
        return cls(log_coefficients, Cells(*shapes))

    def flatten(self, contrast: Array) -> tuple[Array, Cells]:
        """The contrast and the shapes, broadcast against each other to one dimension."""
        flat_contrast, *shapes = map(np.ravel, np.broadcast_arrays(contrast, *self.shapes))
        return flat_contrast, Cells(*shapes)

    def combine(self, log_integrals: Array) -> Array:
        """The weighted sum over pairs of flat unnormalised integrals, in logs."""
        return logsumexp(
            self.log_coefficients + log_integrals.reshape(len(self.log_coefficients), -1)
        )

    def compute_log_density(self, measure: Measure, contrast: Array) -> Array:
        kernel, mode_odds = measure.build_density_kernel(*self.flatten(contrast))
        return self.combine(kernel.integrate(mode_odds))


@dataclass(frozen=True, eq=False, repr=False)
class IndependentContrast(ContrastDistribution):
    arms: ArmPriors
    measure: Measure
    max_contrast = MAX_LOG_RATIO

    @cached_property
    def pairs(self) -> ComponentPairs:
        return ComponentPairs.from_arms(self.arms)

    def take(self, rows: Selection) -> IndependentContrast:
        return IndependentContrast(self.arms.take(rows), self.measure)

    @property
    def batch_size(self) -> int:
        """The number of values of `logpdf` to compute at once."""
        treatment, control = self.arms.mixtures
        return max(
            _VALUES_PER_BATCH // (2 * treatment.component_count * control.component_count), 16
        )

    def compute_moments(self) -> tuple[Array, Array]:
        return self._moments

    @cached_property
    def _moments(self) -> tuple[Array, Array]:
        arm_means, total_variance = [], np.zeros(1)
        for mixture in self.arms.mixtures:
            means, variances = self.measure.compute_arm_moments(Beta.require(mixture.components))
            arm_means.append(mean := mixture.average(means))
            total_variance = total_variance + mixture.average(variances + (means - mean) ** 2)
        return arm_means[0] - arm_means[1], np.sqrt(total_variance)

    def logpdf(self, x: Array, rows: Array | None = None) -> Array:
        if not self.arms.specified:
            return self.measure.compute_log_uniform_density(x)
        pairs = self.pairs if rows is None else self.pairs.take(rows)
        return pairs.compute_log_density(self.measure, x)

    @cached_property
    def _density_integral(self) -> Integral | None:
        """For one bounded density in each arm: it gives many values of `cdf` at little cost."""
        shapes = self.pairs.shapes
        if len(shapes.first_events) > 1 or any((shape < 1).any() for shape in shapes):
            return None
        measure, (mean, sd) = self.measure, self._moments

        def log_integrand(link: Array, rows: Array) -> Array:
            contrast = measure.from_link(link)
            return self.logpdf(contrast, rows) + measure.compute_log_link_slope(contrast)

        points = stack_components([mean + _DENSITY_SCORES * sd, mean[None], np.zeros((1, 1))])
        return integrate_exp(log_integrand, measure.to_link(points))

    def cdf(self, x: Array, rows: Array | None = None) -> Array:
        if rows is None:
            return np.exp(self.compute_log_tails(x)[0])
        if self._density_integral:
            return self._density_integral.cdf(self.measure.to_link(x), rows)
        return self.take(rows).cdf(x)

    def compute_log_tails(self, x: Array) -> tuple[Array, Array]:
        x, side = np.broadcast_arrays(x, np.where(x > self._moments[0], 1, -1))
        outer = np.full(len(x), -np.inf) if x.any() else self._sum_tail_at_zero(side)
        if len(rows := np.flatnonzero(outer < _LOG_UNDERFLOW)):
            outer[rows] = np.minimum(self.take(rows)._integrate_tail(x[rows], side[rows]), 0)
        inner = np.log1p(-np.exp(outer))
        return np.where(side > 0, inner, outer), np.where(side > 0, outer, inner)

    def _sum_tail_at_zero(self, side: Array) -> Array:
        """With integer treatment shapes the tail is a beta-binomial one; otherwise −∞ is returned.

        A small trial's probability can equal the claim's level exactly, which only a sum shows.
        """
        alpha, beta, control_alpha, control_beta = self.pairs.shapes
        if len(alpha) > 1 or (alpha % 1).any() or (beta % 1).any():
            return np.full(len(side), -np.inf)
        count, first, second = np.where(
            side > 0,
            np.broadcast_arrays(beta, control_beta, control_alpha, side)[:3],
            np.broadcast_arrays(alpha, control_alpha, control_beta, side)[:3],
        )
        return np.log(beta_binomial_tails(count, alpha + beta - 1, first, second)[1][0])

    def _compute_breakpoints(self, contrast: Array) -> Array:
        blocks = [np.array([[-MAX_NUISANCE], [MAX_NUISANCE]])]
        all_scores = _TREATMENT_SCORES, _CONTROL_SCORES
        for prior, scores in zip(self.arms.priors, all_scores, strict=True):
            for part in prior.part_slices:
                mean, sd = prior.mixture.select_components(part).compute_moments()
                logits = np.log(mean / (1 - mean)) + scores * sd / (mean * (1 - mean))
                is_treatment = scores is _TREATMENT_SCORES
                blocks.append(self.measure.compute_nuisance(contrast, expit(logits), is_treatment))
        return stack_components(blocks)

    def _integrate_tail(self, contrast: Array, side: Array) -> Array:
        """The control risk's density times the treatment risk's tail, along θ = contrast."""
        measure, (treatment, control) = self.measure, self.arms.mixtures
        unnormalised = Mixture(
            control.log_weights - betaln(*_get_shapes(control)), control.components
        )

        def log_integrand(nuisance: Array, rows: Array) -> Array:
            cells = measure.compute_log_cells(contrast[rows], nuisance)
            log_risk, log_complement, log_control_risk, log_control_complement = cells
            selected = unnormalised.take(rows)
            alpha, beta = _get_shapes(selected)
            log_kernels = (alpha - 1) * log_control_risk + (beta - 1) * log_control_complement
            return (
                logsumexp(selected.log_weights + log_kernels)
                + measure.compute_log_risk_slope(cells, nuisance, contrast[rows])
                + _compute_log_tail(treatment.take(rows), log_risk, log_complement, side[rows])
            )

        batch_size = max(
            _VALUES_PER_BATCH // (treatment.component_count + control.component_count), 64
        )
        breakpoints = self._compute_breakpoints(contrast)
        total = integrate_exp(log_integrand, breakpoints, batch_size=batch_size).log_value
        # Past an end of the curve, no treatment risk can put θ on the other side.
        log_risk, log_complement, *control_logs = measure.compute_log_cells(
            contrast, -side * MAX_NUISANCE
        )
        log_control_risk, log_control_complement = control_logs
        remainder = _compute_log_tail(control, log_control_risk, log_control_complement, -side)
        return np.logaddexp(
            total, remainder + _compute_log_tail(treatment, log_risk, log_complement, side)
        )
