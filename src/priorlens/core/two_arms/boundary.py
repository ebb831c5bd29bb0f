"""Which pairs of counts would make a claim.

At a fixed control count, the claim is made on one interval of treatment counts. Its ends are found
by a search over integers, so a design costs a few posteriors for each control count.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from priorlens.core.claim import Claim
from priorlens.core.distributions.distribution import Distribution
from priorlens.core.likelihoods.binomial import Binomial
from priorlens.core.numerics.rows import Array, select_rows
from priorlens.core.two_arms.likelihood import TwoArmBinomial

# update(hypothetical counts, the row indices of their priors)
type Update = Callable[[TwoArmBinomial, Array], Distribution]

_SATURATED_MARGIN = 2.5  # in normal scores; beyond it the margin is not linear in the count
_TIE_MARGIN = 1e-9
_MAX_SECANT_STEPS = 6
_CELLS_PER_BATCH = 4096
_ANCHOR_SCORES = np.array([0.0, -1.3, 1.3, -2.7, 2.7])
_INTERPOLATION_ERROR = 0.03  # in counts, added to the estimated error
_ROOT_TOLERANCE = 0.25
_COUNT_TOLERANCE = 0.5
_NEGLIGIBLE_MASS = 5e-6


class Outcomes(NamedTuple):
    """A flat list of control counts, each with the row that it belongs to."""

    rows: Array
    control_events: Array

    def select(self, index: Array) -> Outcomes:
        return Outcomes(self.rows[index], self.control_events[index])


@dataclass(frozen=True)
class BoundarySearch:
    """Finds one end of the claim's interval.

    Counts are oriented by `direction`: they are the treatment arm's events (+1) or its
    non-events (−1), so that the claim starts to hold as the count rises.
    """

    likelihood: TwoArmBinomial
    update: Update
    claim: Claim
    direction: Array

    def get_trials(self, rows: Array) -> Array:
        return np.broadcast_to(select_rows(self.likelihood.treatment.trials, rows), rows.shape)

    def orient(self, count: Array, rows: Array) -> Array:
        """Converts events to oriented counts, and the reverse."""
        return np.where(select_rows(self.direction, rows) > 0, count, self.get_trials(rows) - count)

    def _evaluate(self, count: Array, outcomes: Outcomes, claim: Claim) -> Array:
        margins = np.empty(len(count))
        for start in range(0, len(count), _CELLS_PER_BATCH):
            batch = slice(start, start + _CELLS_PER_BATCH)
            rows, events = outcomes.rows[batch], outcomes.control_events[batch]
            likelihood = self.likelihood.take(rows).with_events(
                self.orient(count[batch], rows), events
            )
            probability = self.update(likelihood, rows).probability(claim.take(rows))
            margins[batch] = claim.compute_margin(probability)
        return margins - _TIE_MARGIN

    def _compute_margin(self, count: Array, outcomes: Outcomes) -> Array:
        """Positive from the boundary on. For `within`, infinite past the probability's peak."""
        margin = self._evaluate(count, outcomes, self.claim)
        if self.claim.is_two_sided_region and len(
            index := np.flatnonzero((margin <= 0) & (count > 0))
        ):
            failing = outcomes.select(index)
            is_past_peak = self._evaluate(count[index] - 1, failing, self.claim) > margin[index]
            # Far from the peak the probability is flat, so the side of 0 decides.
            beyond_zero = Claim.from_kind("above", 0.0, 0.5).with_side(self.direction)
            is_past_zero = self._evaluate(count[index], failing, beyond_zero) > 0
            is_flat = margin[index] < -2 * _SATURATED_MARGIN
            margin[index[np.where(is_flat, is_past_zero, is_past_peak)]] = np.inf
        return margin

    def approximate(self, outcomes: Outcomes) -> tuple[Array, Array]:
        """A normal approximation without priors: the root, and the counts per normal score."""
        rows = outcomes.rows
        measure, trials = self.likelihood.measure, self.get_trials(rows)
        control_trials = select_rows(self.likelihood.control.trials, rows)
        control_risk = (outcomes.control_events + 0.5) / (control_trials + 1)
        threshold = (
            -self.direction * self.claim.threshold
            if self.claim.is_two_sided_region
            else self.claim.boundary
        )
        risk = measure.shift_risk(control_risk, select_rows(threshold, rows))
        risk = np.clip(risk, 0.5 / (trials + 1), 1 - 0.5 / (trials + 1))
        slope = measure.compute_risk_derivative(risk) / measure.compute_risk_derivative(
            control_risk
        )
        control_variance = slope**2 * control_risk * (1 - control_risk) / control_trials
        step = trials * np.sqrt(risk * (1 - risk) / trials + control_variance)
        score = -self.claim.compute_margin(np.full(1, 0.5))
        return self.orient(trials * risk, rows) + score * step, step

    def _search(self, outcomes: Outcomes, secant: _Secant, tolerance: Array) -> Array:
        """The least count that makes the claim, or trials + 1: secant steps, then bisection.

        A root predicted within `tolerance` of a count is taken to lie before the next count.
        """
        trials = self.get_trials(outcomes.rows)
        low, high = np.full(len(trials), -1.0), trials + 1.0
        active, iteration = np.arange(len(trials)), 0
        while len(active):
            count = np.clip(np.round(secant.guess[active]), low[active] + 1, high[active] - 1)
            margin = self._compute_margin(count, outcomes.select(active))
            high[active[margin > 0]], low[active[margin <= 0]] = (
                count[margin > 0],
                count[margin <= 0],
            )
            guess = secant.advance(active, count, margin)
            is_near = np.abs(guess - count) < tolerance[active]
            high[active[is_near]] = count[is_near] + (margin[is_near] <= 0)
            low[active[is_near]] = high[active[is_near]] - 1
            is_bracketed = (low[active] >= 0) & (high[active] <= trials[active])
            is_outside = (guess < low[active]) | (guess > high[active])
            iteration += 1
            bisected = active[(is_bracketed & is_outside) | (iteration > _MAX_SECANT_STEPS)]
            secant.guess[bisected] = (low[bisected] + high[bisected]) / 2
            active = active[high[active] - low[active] > 1]
        return high

    def find_counts(self, outcomes: Outcomes) -> Array:
        return self._search(
            outcomes, _Secant(*self.approximate(outcomes)), np.zeros(len(outcomes.rows))
        )

    def _find_roots(self, outcomes: Outcomes, secant: _Secant) -> Array:
        """Fractional counts at which the margin is 0; NaN where none is found in the range."""
        trials, roots = self.get_trials(outcomes.rows), np.full(len(outcomes.rows), np.nan)
        active = np.flatnonzero(np.isfinite(secant.guess))
        for _ in range(_MAX_SECANT_STEPS):
            if not len(active):
                break
            count = np.clip(secant.guess[active], 0, trials[active])
            margin = self._compute_margin(count, outcomes.select(active))
            guess = secant.advance(active, count, margin)
            is_near = np.abs(guess - count) < np.maximum(
                _ROOT_TOLERANCE, 2e-3 * secant.step[active]
            )
            has_converged = is_near & secant.is_calibrated[active]
            roots[active[has_converged]] = guess[has_converged]
            # A second count measures the slope, if it lies far enough from the first.
            secant.guess[active[is_near]] += np.where(margin[is_near] > 0, -1, 1) * _ROOT_TOLERANCE
            is_out_of_range = np.clip(secant.guess[active], 0, trials[active]) == count
            active = active[~has_converged & ~is_out_of_range]
        return roots

    def _find_anchor_roots(self, anchors: Array) -> tuple[Array, Array]:
        """The roots, and each row's true step over its approximate one at the central anchor.

        They are found from the centre outwards, since each corrects the guess at the next.
        """
        rows = np.arange(anchors.shape[1])
        all_anchors = Outcomes(np.tile(rows, len(anchors)), anchors.ravel())
        guesses, steps = (array.reshape(anchors.shape) for array in self.approximate(all_anchors))
        roots, secant = np.empty(anchors.shape), _Secant(guesses[0], steps[0])
        roots[0] = self._find_roots(Outcomes(rows, anchors[0]), secant)
        step_ratios = np.where(np.isnan(roots[0]), np.nan, secant.step / steps[0])
        for start in range(1, len(anchors), 2):
            pair = slice(start, start + 2)
            outcomes = Outcomes(np.tile(rows, 2), anchors[pair].ravel())
            correction = _interpolate(anchors[:start], (roots - guesses)[:start], outcomes)[0]
            secant = _Secant(
                guesses[pair].ravel() + correction,
                (steps[pair] * step_ratios).ravel(),
                self._is_predictable(step_ratios)[outcomes.rows],
            )
            roots[pair] = self._find_roots(outcomes, secant).reshape(2, -1)
        return roots, step_ratios

    def _is_predictable(self, step_ratios: Array) -> Array:
        """Whether the approximation gives the margin's slope: not under a strong prior."""
        return (np.abs(np.log(step_ratios)) < 0.3) & (not self.claim.is_two_sided_region)

    def interpolate_counts(
        self, outcomes: Outcomes, masses: Array, control_risk: Array, treatment_risk: Array
    ) -> Array:
        """The counts from a quartic through five roots a row. Uncertain ones are searched for.

        `masses` are the outcomes' probabilities. An uncertain count of negligible mass is kept.
        """
        control_trials, rows = self.likelihood.control.trials, outcomes.rows
        sd = np.sqrt(control_trials * control_risk * (1 - control_risk))
        anchors = control_trials * control_risk + _ANCHOR_SCORES[:, None] * sd
        is_smooth = (anchors[-2] >= 0) & (anchors[-1] <= control_trials) & (sd > 1)
        anchors[1:, ~is_smooth] = np.nan
        roots, step_ratios = self._find_anchor_roots(anchors)
        root, error = _interpolate(anchors, roots, outcomes)
        guess, step = self.approximate(outcomes)
        guess, trials = np.where(np.isnan(root), guess, root), self.get_trials(rows)
        error = np.where(np.isnan(root), np.inf, error + _INTERPOLATION_ERROR)
        treatment = Binomial(self.orient(np.clip(np.round(guess), 0, trials), rows), trials)
        treatment_mass = np.where(
            error < 1, np.exp(treatment.log_likelihood(treatment_risk[rows])), 1
        )
        is_uncertain = (np.abs(guess - np.round(guess)) < error) & (
            masses * treatment_mass > _NEGLIGIBLE_MASS
        )
        counts, index = np.clip(np.ceil(guess), 0, trials + 1), np.flatnonzero(is_uncertain)
        secant = _Secant(guess[index], (step * np.nan_to_num(step_ratios, nan=1)[rows])[index])
        # Within half a count of a known root, or of a predictable one, one margin suffices.
        tolerance = np.where(
            error < 0.25, np.inf, _COUNT_TOLERANCE * self._is_predictable(step_ratios)[rows]
        )
        counts[index] = self._search(outcomes.select(index), secant, tolerance[index])
        return counts


class _Secant:
    """The state of a secant search in many rows. `step` is the counts per normal score."""

    def __init__(self, guess: Array, step: Array, is_calibrated: Array | bool = False) -> None:
        self.guess, self.step = guess.copy(), step.copy()
        self.is_calibrated = np.full(len(guess), is_calibrated)  # `step` has been measured
        self._count, self._margin = np.full((2, len(guess)), np.nan)

    def advance(self, index: Array, count: Array, margin: Array) -> Array:
        """Records the margins at these counts, and returns the next guesses."""
        slope = (count - self._count[index]) / (margin - self._margin[index])
        is_linear = np.maximum(np.abs(margin), np.abs(self._margin[index])) < _SATURATED_MARGIN
        widened = self.step[index] * np.where(np.isnan(self._count[index]), 1, 2)
        is_measured = is_linear & (slope > 0) & (slope < np.inf)
        self.step[index] = np.where(is_measured, slope, widened)
        self.is_calibrated[index] = is_measured | (
            self.is_calibrated[index] & np.isnan(self._count[index])
        )
        self._count[index], self._margin[index] = count, margin
        distance = np.clip(margin, -2 * _SATURATED_MARGIN, 2 * _SATURATED_MARGIN)
        self.guess[index] = count - distance * self.step[index]
        return self.guess[index]


def _interpolate(nodes: Array, values: Array, outcomes: Outcomes) -> tuple[Array, Array]:
    """Newton's interpolating polynomial for each row, and the size of its last term."""
    differences, total, basis = values, np.zeros(1), np.ones(1)
    for order in range(len(nodes)):
        term = differences[0][outcomes.rows] * basis
        total = total + term
        basis = basis * (outcomes.control_events - nodes[order][outcomes.rows])
        differences = np.diff(differences, axis=0) / (
            nodes[order + 1 :] - nodes[: len(nodes) - order - 1]
        )
    return total, np.abs(term)
