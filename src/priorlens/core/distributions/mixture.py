"""A weighted sum of components of one family. A simple prior has one component."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from priorlens.core.claim import Claim, to_probit
from priorlens.core.distributions.distribution import Summary
from priorlens.core.distributions.family import Components, Family
from priorlens.core.numerics import roots
from priorlens.core.numerics.rows import Array, RowArrays, logsumexp, stack_components


@dataclass(frozen=True, eq=False, repr=False)
class Mixture[C: Components = Family](RowArrays):
    """Arrays are (components, rows), and each row's weights sum to 1."""

    log_weights: Array
    components: C

    @staticmethod
    def from_family(family: Family) -> Mixture:
        parameters = (np.atleast_2d(value) for value in vars(family).values())
        return Mixture(np.zeros((1, 1)), type(family)(*parameters))

    @staticmethod
    def from_log_weights[D: Components](
        log_weights: Array, components: D, total: Array | None = None
    ) -> Mixture[D]:
        """Normalises `log_weights`, whose logsumexp is `total`."""
        total = logsumexp(log_weights) if total is None else total
        # Improper components have no marginal likelihood, but all give the same posterior.
        equal = -np.log(len(log_weights))
        return Mixture(np.where(np.isfinite(total), log_weights - total, equal), components)

    @staticmethod
    def concatenate(weights: list[Array], mixtures: list[Mixture]) -> Mixture:
        pairs = zip(weights, mixtures, strict=True)
        log_weights = stack_components(
            [np.log(weight) + mixture.log_weights for weight, mixture in pairs]
        )
        # Normals mixed with a t are converted to t's, which have one more parameter.
        families = [mixture.components for mixture in mixtures]
        family = type(max(families, key=lambda components: len(vars(components))))
        parameters = zip(*(vars(family.require(block)).values() for block in families), strict=True)
        return Mixture(
            log_weights, family(*(stack_components(list(blocks)) for blocks in parameters))
        )

    @property
    def component_count(self) -> int:
        return len(self.log_weights)

    def select_components(self, components: slice) -> Mixture[C]:
        family = type(self.components)(*(v[components] for v in vars(self.components).values()))
        return Mixture.from_log_weights(self.log_weights[components], family)

    def apply_power(self: Mixture, weight: Array) -> Mixture:
        return Mixture(self.log_weights, self.components.apply_power(weight))

    def average(self, values: Array) -> Array:
        return (
            values[0]
            if self.component_count == 1
            else (np.exp(self.log_weights) * values).sum(axis=0)
        )

    def select_dominant(self, values: Array) -> Array:
        """Each row's value for the component with the largest weight."""
        log_weights, values = np.broadcast_arrays(self.log_weights, values)
        return np.take_along_axis(values, log_weights.argmax(axis=0)[None], axis=0)[0]

    def compute_moments(self) -> tuple[Array, Array]:
        means, sds = self.components.compute_moments()
        if self.component_count == 1:
            return means[0], sds[0]
        mean = self.average(means)
        return mean, np.sqrt(self.average(sds**2 + (means - mean) ** 2))

    def logpdf(self, x: Array) -> Array:
        return logsumexp(self.log_weights + self.components.logpdf(x))

    def cdf(self, x: Array) -> Array:
        return self.average(self.components.tail_probability(x, -1))

    def probability(self, claim: Claim) -> Array:
        tail = self.components.tail_probability
        if claim.is_two_sided_region:
            by_component = tail(claim.boundary, -1) - tail(-claim.boundary, -1)
        else:
            by_component = tail(claim.boundary, claim.side)
        return np.minimum(self.average(by_component), 1)  # rounding can take the sum past 1

    def log_odds(self, claim: Claim) -> Array:
        below, above = self.components.logcdf_and_logsf(claim.boundary)
        if not claim.is_two_sided_region:
            weights = self.log_weights
            return claim.side * (logsumexp(weights + above) - logsumexp(weights + below))
        below_lower, above_lower = self.components.logcdf_and_logsf(-claim.boundary)
        # The mass between the boundaries is the difference of the two smaller tails.
        use_cdf = below < above_lower
        larger, smaller = (
            np.where(use_cdf, below, above_lower),
            np.where(use_cdf, below_lower, above),
        )
        inside = larger + np.log(-np.expm1(np.fmin(smaller - larger, 0)))
        outside = np.logaddexp(below_lower, above)
        return logsumexp(self.log_weights + inside) - logsumexp(self.log_weights + outside)

    def ppf(self, probability: Array | float) -> Array:
        if isinstance(self.components, Family) and self.component_count == 1:
            return self.components.ppf(probability)[0]
        return self._search_ppf(probability, *self._get_link_centre_and_sd())

    def summary(self, interval: float) -> Summary:
        tail = (1 - interval) / 2
        return Summary(*self.compute_moments(), self.ppf(tail), self.ppf(1 - tail))

    def _get_link_centre_and_sd(self) -> tuple[Array, Array]:
        """The weighted mean mode, and an SD that is robust to wide, low-weight components."""
        modes, sds = self.components.get_link_mode_and_sd()
        if self.component_count == 1:
            return modes[0], sds[0]
        centre = self.average(modes)
        return centre, self.average(sds + np.abs(modes - centre))

    def _search_ppf(self, probability: Array | float, centre: Array, sd: Array) -> Array:
        target, centre, sd = np.broadcast_arrays(ndtri(probability), centre, sd)
        rows = np.flatnonzero(np.isfinite(centre + sd))
        invert_link = self.components.invert_link

        def compute_residual(link: Array, active: Array) -> Array:
            return to_probit(self.take(rows[active]).cdf(invert_link(link))) - target[rows[active]]

        quantiles = np.full(len(centre), np.nan)
        links = roots.find_increasing_root(
            compute_residual,
            (centre + sd * target)[rows],
            sd[rows],
            tolerance=roots.PROBIT_TOLERANCE,
        )
        quantiles[rows] = invert_link(links)
        return quantiles
