"""A fast path for many binomial rows that share a prior of hundreds of betas.

The prior's density is evaluated once, on Gauss-Legendre panels in the log odds. A row then costs
one exponential per node, instead of one incomplete beta function per component.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.polynomial import legendre
from scipy.special import expit, log_expit, logit

from priorlens.core.claim import Claim, to_probit
from priorlens.core.distributions.beta import Beta
from priorlens.core.distributions.distribution import ContinuousDistribution, Summary
from priorlens.core.distributions.mixture import Mixture
from priorlens.core.numerics import roots
from priorlens.core.numerics.rows import Array, Selection, count_rows, select_rows

_MIN_COMPONENTS = 48
_MIN_ROWS = 24
_MAX_TRIALS = 100_000
_MAX_MASS_ERROR = 1e-6
_MIN_TAIL = 1e-2  # a smaller tail needs the exact posterior for its relative accuracy
_ORDER = 8
_NODES, _WEIGHTS = legendre.leggauss(_ORDER)
# Maps a panel's masses to the Legendre coefficients of its mass from −1 up to a position.
_TO_INTEGRAL = legendre.legint(
    np.linalg.inv(legendre.legvander(_NODES, _ORDER - 1)) / _WEIGHTS, lbnd=-1
)
_TAIL_BOUNDS = np.concatenate([np.arange(0, 10, 1.25), np.geomspace(10, 1e7, 22)])
_CENTRAL_BOUNDS = np.sinh(np.linspace(-3.5, 3.5, 21))  # in SDs of the prior


@dataclass(frozen=True, eq=False, repr=False)
class TabulatedPrior:
    bounds: Array  # of the panels
    log_odds: Array  # at the nodes, with shape (panels, nodes, 1)
    widths: Array  # the nodes' quadrature weights
    masses: Array

    @classmethod
    def from_mixture(cls, prior: Mixture, events: Array, trials: Array) -> TabulatedPrior | None:
        """Resolves the prior and each row's likelihood. None if that is slower, or inaccurate."""
        is_worthwhile = prior.component_count >= _MIN_COMPONENTS and len(events) >= _MIN_ROWS
        if not is_worthwhile or count_rows(prior) > 1 or trials.max() > _MAX_TRIALS:
            return None
        betas = Beta.require(prior.components)
        mode, sd = betas.get_link_mode_and_sd()
        # A likelihood has a constant SD in arcsin √θ.
        angles = np.linspace(0, np.pi / 2, int(1.5 * np.sqrt(trials.max())) + 3)[1:-1]
        central = (
            prior.select_dominant(mode) + prior.select_dominant(sd).clip(max=1) * _CENTRAL_BOUNDS
        )
        bounds = np.unique(
            np.concatenate([2 * np.log(np.tan(angles)), central, _TAIL_BOUNDS, -_TAIL_BOUNDS])
        )
        half_widths = np.diff(bounds)[:, None] / 2
        log_odds, widths = bounds[:-1, None] + half_widths * (1 + _NODES), half_widths * _WEIGHTS
        log_terms = prior.log_weights + betas.link_logpdf(log_odds.ravel())
        masses = widths * np.exp(np.maximum(log_terms, -300)).sum(axis=0).reshape(widths.shape)
        if abs(masses.sum() - 1) > _MAX_MASS_ERROR:
            return None
        return cls(bounds, log_odds[..., None], widths[..., None], masses[..., None])

    def compute_kernel(self, successes: Array, failures: Array) -> Array:
        """θ^successes · (1 − θ)^failures at the nodes, divided by each row's maximum."""
        log_theta = log_expit(
            np.hstack([self.log_odds.reshape(-1, 1), -self.log_odds.reshape(-1, 1)])
        )
        log_kernel = (log_theta @ np.stack([successes, failures])).reshape(
            -1, _ORDER, len(failures)
        )
        log_kernel -= log_kernel.max(axis=(0, 1))
        return np.exp(np.maximum(log_kernel, -300, out=log_kernel), out=log_kernel)

    def compute_predictive_tails(self, events: Array, trials: Array) -> tuple[Array, Array]:
        """P(Y ≥ y) is P(θ > B) for B ~ Beta(y, n − y + 1), and P(Y ≤ y) follows by symmetry."""
        masses, failures = self.masses[..., 0], trials - events
        totals = masses.sum(axis=1, keepdims=True)
        within = masses @ (legendre.legvander(_NODES, _ORDER) @ _TO_INTEGRAL).T
        cdf = (totals.cumsum(axis=0) - totals + within).clip(0, 1)
        sf = (totals[::-1].cumsum(axis=0)[::-1] - within).clip(0, 1)

        def average_tail(tail: Array, alpha: Array, beta: Array) -> Array:
            weights = self.compute_kernel(alpha, beta) * self.widths
            return np.einsum("pn,pnr->r", tail, weights) / weights.sum(axis=(0, 1))

        return (
            np.where(failures > 0, average_tail(cdf, events + 1, failures), 1),
            np.where(events > 0, average_tail(sf, events, failures + 1), 1),
        )


@dataclass(frozen=True, eq=False, repr=False)
class TabulatedPosterior:
    """Probabilities and quantiles come from the table, and the rest from the exact posterior."""

    prior: TabulatedPrior
    events: Array
    trials: Array
    compute_exact: Callable[[], ContinuousDistribution]

    @cached_property
    def _exact(self) -> ContinuousDistribution:
        return self.compute_exact()

    @cached_property
    def _masses(self) -> tuple[Array, Array]:
        """At the nodes, and cumulated up to each panel's bounds. Neither is normalised."""
        masses = self.prior.compute_kernel(self.events, self.trials - self.events)
        masses *= self.prior.masses
        return masses, np.pad(masses.sum(axis=1).cumsum(axis=0), ((1, 0), (0, 0)))

    def take(self, rows: Selection) -> TabulatedPosterior:
        events, trials = select_rows(self.events, rows), select_rows(self.trials, rows)
        return TabulatedPosterior(self.prior, events, trials, lambda: self._exact.take(rows))

    def _compute_link_cdf(self, log_odds: Array, rows: Array) -> Array:
        (masses, cumulative), bounds = self._masses, self.prior.bounds
        log_odds = np.broadcast_to(np.clip(log_odds, bounds[0], bounds[-1]), rows.shape)
        panel = np.searchsorted(bounds, log_odds).clip(1) - 1
        position = 2 * (log_odds - bounds[panel]) / (bounds[panel + 1] - bounds[panel]) - 1
        within = np.einsum(
            "rn,rn->r", legendre.legvander(position, _ORDER) @ _TO_INTEGRAL, masses[panel, :, rows]
        )
        return np.clip((cumulative[panel, rows] + within) / cumulative[-1, rows], 0, 1)

    def cdf(self, x: Array) -> Array:
        return self._compute_link_cdf(logit(x), np.arange(len(self.events)))

    def probability(self, claim: Claim) -> Array:
        cdf = self.cdf(claim.boundary)
        return np.where(claim.side > 0, 1 - cdf, cdf)

    def ppf(self, probability: Array | float) -> Array:
        cumulative, bounds = self._masses[1], self.prior.bounds
        panel = (cumulative < probability * cumulative[-1]).sum(axis=0) - 1
        target = np.broadcast_to(to_probit(np.asarray(probability)), panel.shape)
        log_odds = roots.find_bracketed_root(
            lambda log_odds, rows: to_probit(self._compute_link_cdf(log_odds, rows)) - target[rows],
            np.arange(len(panel)),
            bounds[panel],
            bounds[panel + 1],
            roots.PROBIT_TOLERANCE,
        )
        return expit(log_odds)

    def log_odds(self, claim: Claim) -> Array:
        probability = self.probability(claim)
        log_odds = logit(probability)
        if len(rows := np.flatnonzero(np.minimum(probability, 1 - probability) < _MIN_TAIL)):
            log_odds[rows] = self._exact.take(rows).log_odds(claim.take(rows))
        return log_odds

    def compute_moments(self) -> tuple[Array, Array]:
        return self._exact.compute_moments()

    def logpdf(self, x: Array) -> Array:
        return self._exact.logpdf(x)

    def summary(self, interval: float) -> Summary:
        tail = (1 - interval) / 2
        return Summary(*self.compute_moments(), self.ppf(tail), self.ppf(1 - tail))
