"""The probability of making a claim under true risks, summed over every pair of counts."""

from dataclasses import dataclass

import numpy as np

from priorlens.core.claim import Claim
from priorlens.core.likelihoods.binomial import Binomial
from priorlens.core.numerics.rows import Array, select_rows
from priorlens.core.two_arms.boundary import BoundarySearch, Outcomes, Update
from priorlens.core.two_arms.likelihood import TwoArmBinomial

_EXACT_RADIUS = 7.5  # in SDs of the control count; the counts beyond have a mass under 1e-12
_TABLE_RADIUS = 4.6
_MAX_CONTROL_COUNTS = 400  # for each row of a table; above it they are taken at a stride


def _get_count_range(trials: Array, risk: Array, radius: float) -> tuple[Array, Array]:
    """The counts within `radius` SDs of the mean, widened to allow for skewness."""
    distance = radius * np.sqrt(trials * risk * (1 - risk)) + radius**2 / 6
    low, high = np.ceil(trials * risk - distance), np.floor(trials * risk + distance)
    return np.maximum(low, 0), np.minimum(high, trials)


@dataclass(frozen=True)
class Enumeration:
    likelihood: TwoArmBinomial
    update: Update
    is_smooth: bool  # the boundary is nearly a polynomial in the control count

    def _build_searches(self, claim: Claim) -> list[BoundarySearch]:
        directions = (np.ones(1), -np.ones(1)) if claim.is_two_sided_region else (claim.side,)
        return [BoundarySearch(self.likelihood, self.update, claim, sign) for sign in directions]

    def _to_interval(
        self, searches: list[BoundarySearch], counts: list[Array], rows: Array
    ) -> tuple[Array, Array]:
        """The least and the greatest treatment count that make the claim."""
        low, high = np.zeros(len(rows)), searches[0].get_trials(rows)
        for search, count in zip(searches, counts, strict=True):
            is_upward, events = select_rows(search.direction, rows) > 0, search.orient(count, rows)
            low, high = np.where(is_upward, events, low), np.where(is_upward, high, events)
        return low, high

    def find_intervals(self, claim: Claim, outcomes: Outcomes) -> tuple[Array, Array]:
        searches = self._build_searches(claim)
        counts = [search.find_counts(outcomes) for search in searches]
        return self._to_interval(searches, counts, outcomes.rows)

    def find_tipping_events(self, claim: Claim) -> Array:
        """The nearest treatment count that flips the claim, at the observed control count."""
        rows = np.arange(self.likelihood.row_count)
        treatment = self.likelihood.treatment
        control_events = np.broadcast_to(self.likelihood.control.observation, rows.shape)
        low, high = self.find_intervals(claim, Outcomes(rows, control_events))
        events = treatment.observation
        holds = (low <= events) & (events <= high)
        candidates = np.where(holds, [low - 1, high + 1], [low, high])
        exists = (candidates >= 0) & (candidates <= treatment.trials) & (low <= high)
        candidates = np.where(exists, candidates, np.inf)
        nearest = candidates[np.abs(candidates - events).argmin(axis=0), rows]
        return np.where(np.isfinite(nearest), nearest, np.nan)

    def compute_claim_probabilities(
        self, claim: Claim, treatment_risks: Array, control_risks: Array
    ) -> Array:
        """For one row, at each pair of true risks. Both sides count for `beyond`."""
        treatment, control = self.likelihood.treatment, self.likelihood.control
        distinct_risks = np.unique(control_risks)
        ranges = zip(*_get_count_range(control.trials, distinct_risks, _EXACT_RADIUS), strict=True)
        counts = [np.arange(low, high + 1) for low, high in ranges]
        events = np.unique(np.concatenate(counts))
        outcomes = Outcomes(np.zeros(len(events), int), events)
        probabilities = np.zeros(len(control_risks))
        for side in (1, -1) if claim.is_either_side else (claim.side,):
            low, high = self.find_intervals(claim.with_side(side), outcomes)
            for risk, control_events in zip(distinct_risks, counts, strict=True):
                index, selected = np.searchsorted(events, control_events), control_risks == risk
                masses = np.exp(control.with_observation(control_events).log_likelihood(risk))
                risks = treatment_risks[selected, None]
                conditional = treatment.compute_interval_probability(
                    low[index] - 1, high[index] + 1, risks
                )
                probabilities[selected] += conditional @ masses
        return np.minimum(probabilities, 1)

    def compute_false_claim_rate(self, claim: Claim) -> Array:
        """For each row, with θ at the threshold and the risks that then fit the counts best."""
        if claim.is_two_sided_region:
            rates = (self._compute_rate(claim, sign * claim.boundary) for sign in (1, -1))
            return np.maximum(*rates)
        rate = self._compute_rate(claim, claim.boundary)
        if claim.is_either_side and claim.threshold == 0:
            rate = rate + self._compute_rate(claim.with_side(-claim.side), claim.boundary)
        return np.minimum(rate, 1)

    def _compute_rate(self, claim: Claim, contrast: Array) -> Array:
        treatment_risk, _, control_risk, _ = self.likelihood.fit_cell_probabilities(contrast)
        treatment, control = self.likelihood.treatment, self.likelihood.control
        first, last = _get_count_range(control.trials, control_risk, _TABLE_RADIUS)
        strides = np.ceil((last - first + 1) / _MAX_CONTROL_COUNTS) // 2 * 2 + 1
        sizes = ((last - first) // strides + 1).astype(int)
        rows = np.repeat(np.arange(len(sizes)), sizes)
        offsets = np.arange(len(rows)) - (sizes.cumsum() - sizes)[rows]
        outcomes = Outcomes(rows, first[rows] + offsets * strides[rows])
        arm = Binomial(outcomes.control_events, select_rows(control.trials, rows))
        masses = np.exp(arm.log_likelihood(control_risk[rows])) * strides[rows]
        searches = self._build_searches(claim)
        counts = [
            search.interpolate_counts(outcomes, masses, control_risk, treatment_risk)
            if self.is_smooth
            else search.find_counts(outcomes)
            for search in searches
        ]
        low, high = self._to_interval(searches, counts, rows)
        conditional = treatment.take(rows).compute_interval_probability(
            low - 1, high + 1, treatment_risk[rows]
        )
        return np.bincount(rows, masses * conditional)
