"""Two binomial arms by dense grids over the contrast and the control risk.

It shares no code and no coordinates with `priorlens.core.two_arms`.
"""

from itertools import pairwise

import numpy as np
from scipy import stats
from scipy.special import betaln, expit, log_expit, logit, logsumexp, xlog1py, xlogy

UNIFORM = ((1.0, 1.0, 1.0),)  # an arm's prior is a list of (weight, alpha, beta)
NODES, WEIGHTS = np.polynomial.legendre.leggauss(96)


def shift_risk(measure, control_risk, contrast):
    if measure == "odds_ratio":
        return expit(logit(control_risk) + contrast)
    return control_risk * np.exp(contrast) if measure == "risk_ratio" else control_risk + contrast


def _find_bulk(log_function, low, high, zoom_count=4):
    """Narrows each (low, high) to where the function is within exp(−25) of its maximum."""
    for _ in range(zoom_count):
        grid = np.linspace(low, high, 41)
        values = np.nan_to_num(log_function(grid), nan=-np.inf, neginf=-1e300)
        is_large = values > values.max(axis=0) - 25
        first, last = is_large.argmax(axis=0), 40 - is_large[::-1].argmax(axis=0)
        step = (high - low) / 40
        low, high = low + step * np.maximum(first - 1, 0), low + step * np.minimum(last + 1, 40)
    return low, high


def _log_arm(risk, prior, events, trials):
    terms = [
        np.log(weight)
        - betaln(alpha, beta)
        + xlogy(alpha - 1 + events, risk)
        + xlog1py(beta - 1 + trials - events, -risk)
        for weight, alpha, beta in prior
    ]
    return np.logaddexp.reduce(terms)


def integrate_control_risk(measure, contrast, counts, arms=(UNIFORM, UNIFORM)):
    """log ∫ priors × likelihood × |d treatment risk / d contrast| d control risk."""
    lowest = np.maximum(-contrast, 0) * (measure == "risk_difference")
    highest = {
        "odds_ratio": 1 + 0 * contrast,
        "risk_ratio": np.minimum(np.exp(-contrast), 1),
        "risk_difference": np.minimum(1 - contrast, 1),
    }[measure]

    def log_integrand(position):
        control_risk = lowest + (highest - lowest) * expit(position)
        risk = shift_risk(measure, control_risk, contrast)
        slope = {"odds_ratio": risk * (1 - risk), "risk_ratio": risk, "risk_difference": 1}[measure]
        values = (
            _log_arm(risk, arms[0], *counts[:2])
            + _log_arm(control_risk, arms[1], *counts[2:])
            + np.log(slope * (highest - lowest))
            + log_expit(position)
            + log_expit(-position)
        )
        return np.where(np.isfinite(values), values, -np.inf)

    low, high = _find_bulk(log_integrand, 0 * contrast - 50, 0 * contrast + 34)
    # A mixture can put a narrow peak on a wide base.
    positions = np.linspace(low, high, 120 * max(map(len, arms)))
    return logsumexp(log_integrand(positions), 0) + np.log(positions[1] - positions[0])


class GridPosterior:
    """`parts` lists (weight, frozen scipy distribution); None leaves the arms independent."""

    @np.errstate(all="ignore")
    def __init__(self, measure, counts, parts, breakpoints=(), arms=(UNIFORM, UNIFORM), power=1):
        limit = 1 - 1e-9 if measure == "risk_difference" else 22.0
        grids, log_masses = [], []
        for weight, part in parts or [(1, None)]:

            def log_density(contrast, part=part):
                flat = contrast.ravel()
                values = integrate_control_risk(measure, flat, counts, arms)
                if part:
                    implied = integrate_control_risk(measure, flat, (0, 0, 0, 0), arms)
                    values = values + power * (part.logpdf(flat) - implied)
                return values.reshape(contrast.shape)

            low, high = _find_bulk(log_density, -limit, limit)
            for start, end in pairwise(np.unique(np.clip([low, 0, *breakpoints, high], low, high))):
                grids.append((start + end) / 2 + (end - start) / 2 * NODES)
                log_masses.append(
                    log_density(grids[-1]) + np.log(weight * WEIGHTS * (end - start) / 2)
                )
        self.grid, log_masses = np.concatenate(grids), np.concatenate(log_masses)
        self.log_total = logsumexp(log_masses)
        self.masses = np.exp(log_masses - self.log_total)
        self.mean = self.masses @ self.grid
        self.sd = np.sqrt(self.masses @ (self.grid - self.mean) ** 2)

    def cdf(self, breakpoint):
        return self.masses[self.grid < breakpoint].sum()


def compute_claim_probability(decisions, treatment_risk, control_risk):
    """`decisions[t, c]` says whether those counts make the claim."""
    treatment, control = (
        stats.binom.pmf(np.arange(size), size - 1, risk)
        for size, risk in zip(decisions.shape, (treatment_risk, control_risk), strict=True)
    )
    return treatment @ decisions @ control
