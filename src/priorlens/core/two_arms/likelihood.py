"""The likelihood of the contrast between two arms' counts."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import kl_div, ndtr

from priorlens.core.claim import Claim
from priorlens.core.likelihoods.binomial import Binomial
from priorlens.core.likelihoods.gaussian import Gaussian
from priorlens.core.numerics.rows import Array, RowArrays, to_scalar
from priorlens.core.numerics.special import beta_binomial_tails
from priorlens.core.two_arms.kernel import MAX_NUISANCE
from priorlens.core.two_arms.measures import Cells, Measure
from priorlens.results.trials import TwoArmMetadata

_BISECTION_STEPS = 52


@dataclass(frozen=True, eq=False, repr=False)
class TwoArmBinomial(RowArrays):
    """Independent binomial counts in a treatment arm and a control arm."""

    treatment: Binomial
    control: Binomial
    measure: Measure

    @property
    def cells(self) -> Cells:
        return Cells(
            self.treatment.observation,
            self.treatment.trials - self.treatment.observation,
            self.control.observation,
            self.control.trials - self.control.observation,
        )

    @property
    def row_count(self) -> int:
        return np.broadcast(*self.cells).size

    @property
    def smallest_cell(self) -> Array:
        return np.minimum.reduce(np.broadcast_arrays(*self.cells))

    @property
    def estimate(self) -> Array:
        """The sample contrast. With an empty cell, a log ratio can be infinite or NaN."""
        transform = self.measure.transform_risk
        return transform(self.treatment.estimate) - transform(self.control.estimate)

    def with_events(self, treatment_events: Array, control_events: Array) -> TwoArmBinomial:
        return replace(
            self,
            treatment=self.treatment.with_observation(treatment_events),
            control=self.control.with_observation(control_events),
        )

    def approximate_as_normal(self) -> Gaussian:
        """The estimate with its delta-method SE, after adding ½ to each cell if one is empty.

        A risk difference keeps its sample estimate: only its SE uses the addition.
        """
        correction = 0.5 * (self.smallest_cell == 0)
        values, variance = [], np.zeros(1)
        for arm in (self.treatment, self.control):
            trials = arm.trials + 2 * correction
            risk = (arm.observation + correction) / trials
            values.append(self.measure.transform_risk(risk))
            slope = self.measure.compute_risk_derivative(risk)
            variance = variance + risk * (1 - risk) / trials / slope**2
        estimate = values[0] - values[1] if self.measure.is_ratio else self.estimate
        return Gaussian(estimate, np.sqrt(variance))

    def fit_cell_probabilities(self, contrast: Array) -> Cells:
        """The maximum likelihood cell probabilities under the constraint θ = contrast."""
        kernel = self.measure.build_kernel(contrast, self.cells)
        nuisance, step = np.zeros(np.broadcast(contrast, *self.cells).size), MAX_NUISANCE
        for _ in range(_BISECTION_STEPS):
            step /= 2
            nuisance += np.where(kernel.compute_derivatives(np.exp(nuisance))[0] > 0, step, -step)
        return Cells(*map(np.exp, self.measure.compute_log_cells(contrast, nuisance)))

    def _compute_expected_counts(self, contrast: Array) -> list[Array]:
        trials = (self.treatment.trials,) * 2 + (self.control.trials,) * 2
        probabilities = self.fit_cell_probabilities(contrast)
        return [size * probability for size, probability in zip(trials, probabilities, strict=True)]

    def log_relative_likelihood(self, contrast: Array) -> Array:
        """The profile log likelihood, less its maximum."""
        pairs = zip(self.cells, self._compute_expected_counts(contrast), strict=True)
        return -sum((kl_div(count, expected) for count, expected in pairs), np.zeros(1))

    def compute_tails(self, contrast: Array) -> tuple[Array, Array]:
        """One-sided p-values against θ = contrast: for a smaller θ, and for a larger one.

        They are Fisher's exact ones at no effect, and the score test's elsewhere.
        """
        if not contrast.any():
            events, non_events, control_events, control_non_events = self.cells
            return (
                self._compute_fisher_tail(non_events, control_non_events),
                self._compute_fisher_tail(events, control_events),
            )
        pairs = zip(self.cells, self._compute_expected_counts(contrast), strict=True)
        statistic = sum(((count - expected) ** 2 / expected for count, expected in pairs), 0.0)
        score = np.sqrt(statistic) * np.nan_to_num(np.sign(self.estimate - contrast))
        return ndtr(score), ndtr(-score)

    def _compute_fisher_tail(self, count: Array, control_count: Array) -> Array:
        """The hypergeometric upper tail, which equals a beta-binomial one."""
        remainder = self.control.trials - control_count
        tails = beta_binomial_tails(
            count, self.treatment.trials, control_count + 1, np.maximum(remainder, 1)
        )
        return np.where(remainder == 0, 1.0, tails[1])

    def compute_p_value(self, claim: Claim) -> Array:
        threshold = np.array([claim.threshold])
        if claim.is_two_sided_region:
            return np.maximum(self.compute_tails(-threshold)[1], self.compute_tails(threshold)[0])
        lower, upper = self.compute_tails(threshold)
        if claim.is_either_side:
            lower = self.compute_tails(-threshold)[0] if claim.threshold else lower
            return np.minimum(2 * np.minimum(lower, upper), 1)
        return np.where(claim.side > 0, upper, lower)

    def describe(self) -> TwoArmMetadata:
        return TwoArmMetadata(
            self.measure.name,
            self.treatment.describe(),
            self.control.describe(),
            has_sample_estimate=bool(np.isfinite(to_scalar(self.estimate))),
        )
