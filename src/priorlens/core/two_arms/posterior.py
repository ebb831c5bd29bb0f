"""The distribution of a contrast that has a prior of its own.

The arms' priors imply a density g(θ), and after the counts a density h(θ). With θ's prior set to
π and the risks' conditional distribution left as it is, the posterior is π · h / g. A part of π
at weight w contributes π^w · h / g^w, which is the data view at w = 0.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from priorlens.core.distributions.distribution import Summary
from priorlens.core.distributions.mixture import Mixture
from priorlens.core.distributions.normal import Normal
from priorlens.core.distributions.prior import Prior
from priorlens.core.distributions.student_t import LocationScaleT
from priorlens.core.numerics.quadrature import Integral, LogIntegrand, integrate_exp
from priorlens.core.numerics.rows import Array, Selection, logsumexp, select_rows, stack_components
from priorlens.core.two_arms.distribution import ContrastDistribution
from priorlens.core.two_arms.independent import IndependentContrast
from priorlens.core.two_arms.measures import MAX_LOG_RATIO, Measure, RiskRatio

_SCORES = np.array([-13, -6.3, 0, 6.3, 13])[:, None]
_BULK_SCORES = np.array([-6.2, 6.2])[:, None]
_MAX_END_DENSITY = 4e-5  # times the range; the mass beyond is then under 1e-6
_NORMAL_RADIUS, _HEAVY_TAIL_RADIUS = 13.0, 1e8  # in SDs, or in a Student t's scales
_ROUNDING_ERROR = 1e-9  # in SDs: a symmetric distribution's mean is then exactly 0
_MIN_DIRECT_TAIL = 1e-3


@dataclass(frozen=True, eq=False, repr=False)
class PriorTerm:
    """One part of θ's prior, as the factor π / g^power that multiplies h."""

    mixture: Mixture
    power: Array
    implied: IndependentContrast

    def compute_log_factor(self, contrast: Array, rows: Array) -> Array:
        power = select_rows(self.power, rows)
        log_prior = np.where(power > 0, self.mixture.take(rows).logpdf(contrast), 0.0)
        return log_prior - power * self.implied.logpdf(contrast, rows)

    @property
    def is_single_normal(self) -> bool:
        return isinstance(self.mixture.components, Normal) and self.mixture.component_count == 1

    def _compute_product_points(self, mean: Array, sd: Array, scores: Array) -> Array:
        """Points of the product of the narrowest component and a normal of this mean and SD."""
        centres, scales = np.broadcast_arrays(*self.mixture.components.get_link_mode_and_sd())
        narrowest = scales.argmin(axis=0)[None]
        centre, scale = (
            np.take_along_axis(value, narrowest, axis=0) for value in (centres, scales)
        )
        share = 1 / (1 + (sd / scale) ** 2)
        return centre + share * (mean - centre) + scores * sd * np.sqrt(share)

    def compute_breakpoints(self, mean: Array, sd: Array) -> Array:
        """On the link scale, for this term times a density with about this mean and SD."""
        centres, scales = self.mixture.components.get_link_mode_and_sd()
        is_normal = isinstance(self.mixture.components, Normal)
        radius = scales * (_NORMAL_RADIUS if is_normal else _HEAVY_TAIL_RADIUS)
        radius = np.where(np.isfinite(radius), radius, MAX_LOG_RATIO)
        blocks = [
            np.minimum((centres - radius).min(axis=0), mean - _NORMAL_RADIUS * sd)[None],
            np.maximum((centres + radius).max(axis=0), mean + _NORMAL_RADIUS * sd)[None],
            np.zeros((1, 1)),  # the densities of a risk ratio and a risk difference have a kink
            self._compute_product_points(mean, sd, _SCORES),
        ]
        if not self.is_single_normal:
            blocks.append(mean + _SCORES * sd)  # heavy tails allow a second mode, at the data
        return self.implied.measure.to_link(stack_components(blocks)) + 0 * self.power

    def build_log_integrand(self, density: IndependentContrast) -> LogIntegrand:
        measure = density.measure

        def log_integrand(link: Array, rows: Array) -> Array:
            contrast = measure.from_link(link)
            log_density = density.logpdf(contrast, rows) + measure.compute_log_link_slope(contrast)
            return log_density + self.compute_log_factor(contrast, rows)

        return log_integrand

    def integrate(self, density: IndependentContrast) -> Integral:
        """Under a normal prior, the approximate range of the bulk is tried first."""
        mean, sd = density.compute_moments()
        integrand, batch_size = self.build_log_integrand(density), density.batch_size
        if not self.is_single_normal:
            return integrate_exp(
                integrand, self.compute_breakpoints(mean, sd), batch_size=batch_size
            )
        ends = (
            density.measure.to_link(self._compute_product_points(mean, sd, _BULK_SCORES))
            + 0 * self.power
        )
        is_smooth = density.measure.is_smooth_at_zero and not self.implied.arms.specified
        breakpoints = ends if is_smooth else np.vstack([ends, np.clip(0, *ends)])
        integral = integrate_exp(integrand, breakpoints, batch_size=batch_size)
        is_complete = integral.compute_end_density() * (ends[1] - ends[0]) < _MAX_END_DENSITY
        if not len(rows := np.flatnonzero(~(is_complete & np.isfinite(integral.log_value)))):
            return integral
        breakpoints = self.compute_breakpoints(mean, sd)[:, rows]
        complete = integrate_exp(
            lambda link, index: integrand(link, rows[index]), breakpoints, batch_size=batch_size
        )
        return integral.replace_rows(rows, complete)

    def compute_log_normalizer(self) -> Array:
        """The term's log integral against g, and so its prior mass."""
        if not (self.power == 1).all():
            return self.integrate(self.implied).log_value
        return self.compute_log_support_mass()

    def compute_log_support_mass(self) -> Array:
        """A risk difference's prior is truncated to (−1, 1)."""
        if self.implied.measure.is_ratio:
            return np.zeros(1)
        mass = self.mixture.cdf(np.ones(1)) - self.mixture.cdf(-np.ones(1))
        return np.log(np.fmax(mass, 1e-300))


@dataclass(frozen=True, eq=False, repr=False)
class ContrastPrior:
    """The continuous part of θ's prior, with the arms' priors that set the nuisance parameter's."""

    prior: Prior
    implied: IndependentContrast

    @cached_property
    def terms(self) -> list[PriorTerm]:
        return [
            PriorTerm(self.prior.mixture.select_components(components), part.power, self.implied)
            for part, components in zip(self.prior.parts, self.prior.part_slices, strict=True)
        ]

    @cached_property
    def log_weights(self) -> Array:
        """Each part's weight after truncation, as (parts, rows)."""
        pairs = zip(self.prior.get_part_weights(), self.terms, strict=True)
        logs = _stack([np.log(weight) + term.compute_log_support_mass() for weight, term in pairs])
        return logs - logsumexp(logs)

    @cached_property
    def log_coefficients(self) -> Array:
        """The multiple of each term in the normalised prior, as (parts, rows)."""
        return self.log_weights - _stack([term.compute_log_normalizer() for term in self.terms])


def _stack(arrays: Sequence[Array]) -> Array:
    return np.stack(np.broadcast_arrays(*arrays))


class ContrastPosterior(ContrastDistribution):
    """With `density` equal to the prior's implied one, this is the normalised prior itself."""

    def __init__(self, prior: ContrastPrior, density: IndependentContrast) -> None:
        self.prior, self.density = prior, density
        self.measure: Measure = density.measure
        self._integrals = [term.integrate(density) for term in prior.terms]
        self._log_integrals = _stack([integral.log_value for integral in self._integrals])
        self.row_count = self._log_integrals.shape[1]

    def take(self, rows: Selection) -> ContrastPosterior:
        prior = ContrastPrior(self.prior.prior.take(rows), self.prior.implied.take(rows))
        return ContrastPosterior(prior, self.density.take(rows))

    @property
    def log_marginal(self) -> Array:
        """The log marginal likelihood, less that under the arms' priors alone."""
        return logsumexp(self.prior.log_coefficients + self._log_integrals)

    @property
    def log_bayes_factor(self) -> Array:
        """Against no effect, where the likelihood is h(0) / g(0) on the same scale."""
        zero = np.zeros(self.row_count)
        return self.log_marginal - self.density.logpdf(zero) + self.prior.implied.logpdf(zero)

    @cached_property
    def log_part_weights(self) -> Array:
        if len(self._integrals) == 1:
            return np.zeros((1, 1))
        return self.prior.log_coefficients + self._log_integrals - self.log_marginal

    def _average(self, values: Sequence[Array] | Array) -> Array:
        return (np.exp(self.log_part_weights) * values).sum(axis=0)

    def compute_moments(self) -> tuple[Array, Array]:
        moments = [integral.compute_moments(self.measure.from_link) for integral in self._integrals]
        means, variances = (_stack(values) for values in zip(*moments, strict=True))
        mean = self._average(means)
        sd = np.sqrt(self._average(variances + (means - mean) ** 2))
        return np.where(np.abs(mean) < _ROUNDING_ERROR * sd, 0.0, mean), sd

    def summary(self, interval: float) -> Summary:
        """An empty cell leaves one tail of a ratio to the prior, whose moments may not exist."""
        summary = super().summary(interval)
        for term in self.prior.terms:
            if self.measure.is_ratio and isinstance(term.mixture.components, LocationScaleT):
                is_heavy = self._has_empty_cell() & (term.power == 1)
                df = np.where(is_heavy, term.mixture.components.df.min(axis=0), np.inf)
                summary = summary._replace(
                    mean=np.where(df > 1, summary.mean, np.nan),
                    sd=np.where(df > 2, summary.sd, np.nan),
                )
        return summary

    def _has_empty_cell(self) -> Array:
        pairs = zip(self.density.pairs.shapes, self.prior.implied.pairs.shapes, strict=True)
        is_empty = _stack([(after == before).all(axis=0) for after, before in pairs])
        # Only a lack of events leaves a risk ratio unbounded.
        return is_empty[:: 2 if isinstance(self.measure, RiskRatio) else 1].any(axis=0)

    def logpdf(self, x: Array) -> Array:
        x, rows = np.broadcast_arrays(x, np.arange(self.row_count))
        factors = _stack([term.compute_log_factor(x, rows) for term in self.prior.terms])
        log_factor = logsumexp(self.log_part_weights - self._log_integrals + factors)
        return log_factor + self.density.logpdf(x, rows)

    def cdf(self, x: Array, rows: Array | None = None) -> Array:
        link = self.measure.to_link(x)
        weights = np.exp(
            self.log_part_weights if rows is None else select_rows(self.log_part_weights, rows)
        )
        return np.minimum(
            (weights * [part.cdf(link, rows) for part in self._integrals]).sum(axis=0), 1
        )

    def compute_log_tails(self, x: Array) -> tuple[Array, Array]:
        below = self.cdf(x)
        x, rows = np.broadcast_arrays(x, np.arange(self.row_count))
        is_upper = below > 0.5
        outer = np.log(np.where(is_upper, 1 - below, below))
        if len(small := np.flatnonzero(outer < np.log(_MIN_DIRECT_TAIL))):
            outer[small] = self._integrate_tail(x[small], is_upper[small], rows[small])
        inner = np.log1p(-np.exp(outer))
        return np.where(is_upper, inner, outer), np.where(is_upper, outer, inner)

    def _integrate_tail(self, x: Array, is_upper: Array, rows: Array) -> Array:
        """A tail integrated on its own, so that the tolerance is relative to it."""
        measure, (mean, sd) = self.measure, self.density.compute_moments()
        link = measure.to_link(x)
        outward = np.where(is_upper, 1, -1)
        far_link = measure.to_link(x + outward * _NORMAL_RADIUS * select_rows(sd, rows))
        tails = []
        for term in self.prior.terms:
            points = select_rows(term.compute_breakpoints(mean, sd), rows)
            points = stack_components([points, link[None], far_link[None]])
            points = np.where(outward * (points - link) > 0, points, link)
            integrand = term.build_log_integrand(self.density)
            tail = integrate_exp(
                lambda link, index, integrand=integrand: integrand(link, rows[index]),  # type: ignore[misc]
                points,
                batch_size=self.density.batch_size,
            )
            tails.append(tail.log_value)
        return logsumexp(select_rows(self.log_part_weights - self._log_integrals, rows) + tails)
