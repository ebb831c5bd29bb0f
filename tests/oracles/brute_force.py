"""Bayes' rule by plain integration of prior times likelihood, sharing no code with priorlens."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special
from scipy.optimize import brentq

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)
_TAIL_OFFSETS = np.geomspace(13, 1e10, 40)
_PANEL_OFFSETS = np.concatenate([-_TAIL_OFFSETS, np.arange(-12, 12.1, 0.75), _TAIL_OFFSETS])


class Part(NamedTuple):
    """Normal or t (mean, scale), beta (alpha, beta) or gamma (shape, rate)."""

    weight: float
    kind: str
    a: float
    b: float
    df: float | None = None

    def logpdf(self, u):
        """Of u, which is θ, its logit or its log."""
        _, kind, a, b, df = self
        if kind == "normal":
            return -0.5 * ((u - a) / b) ** 2 - np.log(b * np.sqrt(2 * np.pi))
        if kind == "t":
            constant = special.betaln(df / 2, 0.5) + np.log(b * np.sqrt(df))
            return -(df + 1) / 2 * np.log1p(((u - a) / b) ** 2 / df) - constant
        if kind == "beta":
            return -a * np.logaddexp(0, -u) - b * np.logaddexp(0, u) - special.betaln(a, b)
        return a * (u + np.log(b)) - b * np.exp(np.minimum(u, 200)) - special.gammaln(a)

    def get_panel_bounds(self):
        _, kind, a, b, _ = self
        if kind in ("normal", "t"):
            return a + b * _PANEL_OFFSETS
        spread = np.sqrt(1 / a + (kind == "beta") / b)
        return np.log(a / b) + min(spread, 1) * _PANEL_OFFSETS

    def apply_power(self, w):
        if self.kind in ("normal", "t"):
            return self._replace(b=self.b / np.sqrt(w))
        reference = (1 - w) / 2
        return self._replace(
            a=w * self.a + reference, b=w * self.b + reference * (self.kind == "beta")
        )

    def compute_moments(self):
        """A t's scale stands for its SD."""
        _, kind, a, b, _ = self
        if kind == "beta":
            return a / (a + b), np.sqrt(a * b / (a + b + 1)) / (a + b)
        return (a / b, np.sqrt(a) / b) if kind == "gamma" else (a, b)


def compute_centre_and_scale(parts):
    weights, (means, sds) = (
        [p.weight for p in parts],
        np.transpose([p.compute_moments() for p in parts]),
    )
    centre = np.dot(weights, means)
    return centre, np.sqrt(np.dot(weights, sds**2 + (means - centre) ** 2))


def add_vague_part(parts, share):
    centre, scale = compute_centre_and_scale(parts)
    vague = {
        "beta": Part(share, "beta", 1, 1),
        "gamma": Part(share, "gamma", 0.5, 0.5 / centre) if centre else None,
    }.get(parts[0].kind, Part(share, "normal", centre, 10 * scale))
    return (*(part._replace(weight=part.weight * (1 - share)) for part in parts), vague)


@dataclass(frozen=True)
class BruteForcePosterior:
    """`size` is the SE, the trials or the exposure. With no parts, the prior is the reference."""

    model: str
    parts: tuple[Part, ...]
    observation: float
    size: float
    region: tuple[float, float]
    use_data: bool = True
    df: float | None = None  # of a t likelihood
    null_probability: float = 0.0  # of a point mass at 0

    def apply_link(self, theta):
        with np.errstate(divide="ignore"):
            if self.model == "proportion":
                return special.logit(np.clip(theta, 0, 1))
            return np.log(np.maximum(theta, 0)) if self.model == "rate" else np.asarray(theta)

    def invert_link(self, u):
        if self.model == "proportion":
            return special.expit(u)
        return np.exp(np.minimum(u, 200)) if self.model == "rate" else u

    def log_likelihood(self, u):
        y, n = self.observation, self.size
        if self.df:
            return -(self.df + 1) / 2 * np.log1p(((y - u) / n) ** 2 / self.df)
        if self.model == "effect":
            return -0.5 * ((y - u) / n) ** 2
        if self.model == "proportion":
            return -y * np.logaddexp(0, -u) - (n - y) * np.logaddexp(0, u)
        return y * u - n * self.invert_link(u)

    def compute_tails(self, y, theta):
        """P(Y ≤ y) and P(Y ≥ y) given θ."""
        n = self.size
        if self.df:
            return special.stdtr(self.df, (y - theta) / n), special.stdtr(self.df, (theta - y) / n)
        if self.model == "effect":
            return special.ndtr((y - theta) / n), special.ndtr((theta - y) / n)
        if self.model == "proportion":
            n = int(n)
            return special.bdtr(y, n, theta), special.bdtrc(y - 1, n, theta)
        upper = special.pdtrc(y - 1, n * theta) if y else np.ones_like(theta)
        return special.pdtr(y, n * theta), upper

    @cached_property
    def grid(self):
        y, n = self.observation, self.size
        data = {
            "effect": Part(1, "normal", y, n),
            "proportion": Part(1, "beta", y + 0.5, n - y + 0.5),
            "rate": Part(1, "gamma", y + 0.5, n),
        }[self.model]
        breaks = [part.get_panel_bounds() for part in (*self.parts, data)]
        # In a conflict the posterior lies between the prior and the data.
        centres = [np.median(entry) for entry in breaks]
        between = np.linspace(min(centres), max(centres), 80)
        breaks = np.unique(
            np.concatenate([*breaks, between, self.apply_link(np.array(self.region))])
        )
        breaks = breaks[np.isfinite(breaks)]
        half = np.diff(breaks)[:, None] / 2
        u = (breaks[:-1, None] + half * (1 + _NODES)).ravel()
        if self.parts:
            logs = np.logaddexp.reduce([np.log(p.weight) + p.logpdf(u) for p in self.parts])
        elif self.model == "proportion":
            logs = Part(1, "beta", 0.5, 0.5).logpdf(u)
        else:
            logs = u / 2 if self.model == "rate" else np.zeros(len(u))
        logs = logs + np.log((half * _WEIGHTS).ravel())
        if self.null_probability:
            u = np.append(u, 0)
            logs = np.append(logs + np.log1p(-self.null_probability), np.log(self.null_probability))
        if self.use_data:
            logs = logs + self.log_likelihood(u)
        mass = np.exp(logs - logs.max())
        return u, mass / mass.sum()

    def with_changes(self, **changes):
        return replace(self, **changes)

    def get_posterior_at_weight(self, w):
        parts = tuple(part.apply_power(w) for part in self.parts) if w else ()
        return self.with_changes(parts=parts, null_probability=0)

    def compute_log_bayes_factor(self):
        u, mass = self.with_changes(use_data=False, null_probability=0).grid
        return special.logsumexp(self.log_likelihood(u), b=mass) - self.log_likelihood(0)

    def compute_masses(self):
        u, mass = self.grid
        low, high = self.apply_link(np.array(self.region))
        inside = (u > low) & (u < high)
        return mass[inside].sum(), mass[~inside].sum()

    def probability(self):
        return self.compute_masses()[0]

    def log_odds(self):
        inside, outside = self.compute_masses()
        return np.log(max(inside, 1e-300)) - np.log(max(outside, 1e-300))

    def cdf(self, x):
        return self.with_changes(region=(-np.inf, x)).probability()

    def compute_moments(self):
        u, mass = self.grid
        mean = mass @ self.invert_link(u)
        return mean, np.sqrt(mass @ (self.invert_link(u) - mean) ** 2)

    def compute_predictive_p(self):
        u, mass = self.with_changes(use_data=False).grid
        tails = self.compute_tails(self.observation, self.invert_link(u))
        return min(1, 2 * min(mass @ tail for tail in tails))

    def log_likelihood_ratio(self):
        boundaries = self.apply_link(np.array(self.region))
        estimate = self.observation / (1 if self.model == "effect" else self.size)
        best = (
            self.apply_link(estimate)
            if self.model == "effect"
            else self.apply_link(estimate).clip(-60, 60)
        )
        at_boundary = self.log_likelihood(boundaries[np.isfinite(boundaries)]).max()
        return (1 if boundaries[0] < best < boundaries[1] else -1) * (
            self.log_likelihood(best) - at_boundary
        )

    def compute_t_claim_rate(self, level, theta, node_count=40):
        """Averages over the SE's estimate, whose square is size² · χ²(df) / df."""
        x = (np.arange(node_count) + 0.5) / node_count
        # The substitution puts more nodes in both tails.
        ses = self.size * np.sqrt(special.chdtri(self.df, x * x * (3 - 2 * x)) / self.df)
        rates = [
            self.with_changes(size=se).compute_claim_rate(level, theta, self.size) for se in ses
        ]
        return np.average(rates, weights=x * (1 - x))

    def compute_claim_rate(self, level, theta, true_se=None):
        """Enumerates the observations that θ could give."""

        def margin(y):
            return self.with_changes(observation=y).log_odds() - special.logit(level)

        if self.model == "effect":
            sd = true_se or self.size
            candidates = theta + sd * np.linspace(-7, 7, 57)
            holds = np.array([margin(y) > 0 for y in candidates])
            flips = [brentq(margin, *candidates[i : i + 2]) for i in np.flatnonzero(np.diff(holds))]
            ends = np.array([-np.inf, *flips, np.inf])
            return np.diff(special.ndtr((ends - theta) / sd))[int(not holds[0]) :: 2].sum()
        expected = theta * self.size
        max_count = self.size if self.model == "proportion" else expected + 7 * expected**0.5 + 12
        counts = np.arange(int(max_count) + 1)
        probabilities = np.diff(
            [self.compute_tails(count, theta)[0] for count in counts], prepend=0
        )
        return sum(
            p for y, p in zip(counts, probabilities, strict=True) if p > 1e-11 and margin(y) > 0
        )
