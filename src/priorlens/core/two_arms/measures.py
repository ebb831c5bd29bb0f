"""The three contrasts θ between a treatment risk and a control risk.

At a given θ one arm has the higher risk and the other the lower, and a nuisance parameter λ on
the real line fixes both. Everything is written in terms of |θ|, so the arms are symmetric.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.special import digamma, expit, log_expit, logit, zeta

from priorlens.core.distributions.beta import Beta
from priorlens.core.numerics.rows import Array, RowArrays
from priorlens.core.two_arms.kernel import MAX_NUISANCE, Factor, Kernel

MAX_LOG_RATIO = 200.0  # the likelihood is held constant beyond this
_MIN_DISTANCE = 1e-15  # some kernels are singular at θ = 0


@dataclass(frozen=True, eq=False, repr=False)
class Cells(RowArrays):
    """One value for each cell of the 2 × 2 table: a count, a shape or a log probability."""

    first_events: Array
    first_non_events: Array
    second_events: Array
    second_non_events: Array

    def __iter__(self) -> Iterator[Array]:
        return iter(vars(self).values())

    def swap_arms(self, condition: Array) -> Cells:
        swapped = (
            self.second_events,
            self.second_non_events,
            self.first_events,
            self.first_non_events,
        )
        return Cells(*(np.where(condition, *pair) for pair in zip(swapped, self, strict=True)))


class Measure(ABC):
    """Public methods take the treatment arm first; private ones the higher risk first."""

    name: ClassVar[str]
    is_ratio: ClassVar[bool] = True
    is_smooth_at_zero: ClassVar[bool] = False  # the density of θ under uniform risks
    max_link: ClassVar[float] = np.inf
    # Subtracted from beta shapes, these give the powers of a density in (θ, λ).
    _SHAPE_OFFSETS: ClassVar[tuple[int, int, int, int]]

    @abstractmethod
    def transform_risk(self, risk: Array) -> Array:
        """The scale on which θ is the difference between the arms."""

    @abstractmethod
    def shift_risk(self, control_risk: Array, contrast: Array) -> Array:
        """The treatment risk, which can fall outside [0, 1]."""

    @abstractmethod
    def compute_risk_derivative(self, risk: Array) -> Array:
        """d risk / d transform_risk."""

    @abstractmethod
    def compute_arm_moments(self, risk: Beta) -> tuple[Array, Array]:
        """Mean and variance of transform_risk."""

    @abstractmethod
    def compute_log_uniform_density(self, contrast: Array) -> Array:
        """The density of θ when both risks are uniform."""

    @abstractmethod
    def compute_log_risk_slope(self, log_cells: Cells, nuisance: Array, contrast: Array) -> Array:
        """log(d control risk / dλ)."""

    @abstractmethod
    def _build_kernel(self, distance: Array, powers: Cells) -> Kernel: ...

    @abstractmethod
    def _compute_nuisance(self, distance: Array, higher_risk: Array) -> Array: ...

    def to_link(self, contrast: Array) -> Array:
        """θ on the real line, where it is integrated."""
        return contrast

    def from_link(self, link: Array) -> Array:
        return link

    def compute_log_link_slope(self, contrast: Array) -> Array | float:
        return 0.0

    def _get_distance(self, contrast: Array) -> Array:
        return np.clip(np.abs(contrast), _MIN_DISTANCE, MAX_LOG_RATIO)

    def build_kernel(self, contrast: Array, powers: Cells) -> Kernel:
        """The product of the four cell probabilities to these powers, as a function of λ."""
        return self._build_kernel(self._get_distance(contrast), powers.swap_arms(contrast < 0))

    def build_density_kernel(self, contrast: Array, shapes: Cells) -> tuple[Kernel, Array]:
        """Two unnormalised beta densities in the coordinates (θ, λ), and exp(λ) at the mode."""
        distance, ordered = self._get_distance(contrast), shapes.swap_arms(contrast < 0)
        pairs = zip(ordered, self._SHAPE_OFFSETS, strict=True)
        powers = Cells(*(shape - offset if offset else shape for shape, offset in pairs))
        return self._add_mode(self._build_kernel(distance, powers), distance, powers)

    def _add_mode(self, kernel: Kernel, distance: Array, powers: Cells) -> tuple[Kernel, Array]:
        """With two factors the gradient's numerator is a quadratic with one positive root."""
        first, second = kernel.factors
        square = -second.slope * (kernel.power + first.exponent + second.exponent)
        linear = kernel.power + first.exponent + second.slope * (kernel.power + second.exponent)
        total = np.abs(linear) + np.sqrt(linear**2 + 4 * square * kernel.power)
        return kernel, np.where(linear > 0, total / (2 * square), 2 * kernel.power / total)

    def compute_log_cells(self, contrast: Array, nuisance: Array) -> Cells:
        """The log probability of each cell."""
        distance = self._get_distance(contrast)
        logs = (
            np.minimum(self._build_kernel(distance, Cells(*unit)).compute_log(nuisance), 0)
            for unit in np.eye(4)
        )
        return Cells(*logs).swap_arms(contrast < 0)

    def compute_nuisance(self, contrast: Array, risk: Array, is_treatment: bool) -> Array:
        """λ at which one arm has this risk, clipped where no λ does."""
        distance = self._get_distance(contrast)
        is_higher = (contrast >= 0) == is_treatment
        higher_risk = np.clip(np.where(is_higher, risk, self.shift_risk(risk, distance)), 0, 1)
        return np.clip(self._compute_nuisance(distance, higher_risk), -MAX_NUISANCE, MAX_NUISANCE)


class OddsRatio(Measure):
    """λ is the logit of the higher risk."""

    name = "odds_ratio"
    is_smooth_at_zero = True
    _SHAPE_OFFSETS = (0, 0, 0, 0)

    def transform_risk(self, risk: Array) -> Array:
        return logit(risk)

    def shift_risk(self, control_risk: Array, contrast: Array) -> Array:
        return expit(logit(control_risk) + contrast)

    def compute_risk_derivative(self, risk: Array) -> Array:
        return risk * (1 - risk)

    def compute_arm_moments(self, risk: Beta) -> tuple[Array, Array]:
        return digamma(risk.alpha) - digamma(risk.beta), zeta(2, risk.alpha) + zeta(2, risk.beta)

    def compute_log_uniform_density(self, contrast: Array) -> Array:
        distance = np.maximum(self._get_distance(contrast), 1e-3)  # the formula cancels at 0
        gap = -np.expm1(-distance)
        return np.log((distance * (2 - gap) - 2 * gap) / (gap * gap * gap)) - distance

    def compute_log_risk_slope(self, log_cells: Cells, nuisance: Array, contrast: Array) -> Array:
        return log_cells.second_events + log_cells.second_non_events

    def _build_kernel(self, distance: Array, powers: Cells) -> Kernel:
        higher_events, higher_non_events, lower_events, lower_non_events = powers
        factors = (
            Factor(-(higher_events + higher_non_events), 1.0, 1.0),
            Factor(-(lower_events + lower_non_events), 1.0, np.exp(-distance)),
        )
        return Kernel(-distance * lower_events, higher_events + lower_events, factors)

    def _compute_nuisance(self, distance: Array, higher_risk: Array) -> Array:
        return logit(higher_risk)


class RiskRatio(Measure):
    """λ is the logit of the higher risk."""

    name = "risk_ratio"
    _SHAPE_OFFSETS = (0, 0, 0, 1)

    def transform_risk(self, risk: Array) -> Array:
        return np.log(risk)

    def shift_risk(self, control_risk: Array, contrast: Array) -> Array:
        return control_risk * np.exp(contrast)

    def compute_risk_derivative(self, risk: Array) -> Array:
        return risk

    def compute_arm_moments(self, risk: Beta) -> tuple[Array, Array]:
        size = risk.alpha + risk.beta
        return digamma(risk.alpha) - digamma(size), zeta(2, risk.alpha) - zeta(2, size)

    def compute_log_uniform_density(self, contrast: Array) -> Array:
        return -self._get_distance(contrast) - np.log(2)

    def compute_log_risk_slope(self, log_cells: Cells, nuisance: Array, contrast: Array) -> Array:
        return log_cells.second_events + log_expit(-nuisance)

    def _build_kernel(self, distance: Array, powers: Cells) -> Kernel:
        higher_events, higher_non_events, lower_events, lower_non_events = powers
        events = higher_events + lower_events
        factors = (
            Factor(-(events + higher_non_events + lower_non_events), 1.0, 1.0),
            Factor(lower_non_events, 1.0, -np.expm1(-distance)),
        )
        return Kernel(-distance * lower_events, events, factors)

    def _compute_nuisance(self, distance: Array, higher_risk: Array) -> Array:
        return logit(higher_risk)


class RiskDifference(Measure):
    """λ is the logit of the lower risk over its greatest possible value, 1 − |θ|."""

    name = "risk_difference"
    is_ratio = False
    max_link = 14.0
    _SHAPE_OFFSETS = (1, 0, 0, 1)

    def transform_risk(self, risk: Array) -> Array:
        return risk

    def shift_risk(self, control_risk: Array, contrast: Array) -> Array:
        return control_risk + contrast

    def compute_risk_derivative(self, risk: Array) -> Array:
        return np.ones_like(risk)

    def compute_arm_moments(self, risk: Beta) -> tuple[Array, Array]:
        mean, sd = risk.compute_moments()
        return mean, sd**2

    def compute_log_uniform_density(self, contrast: Array) -> Array:
        return np.log(1 - self._get_distance(contrast))

    def compute_log_risk_slope(self, log_cells: Cells, nuisance: Array, contrast: Array) -> Array:
        return np.log(1 - self._get_distance(contrast)) + log_expit(nuisance) + log_expit(-nuisance)

    def to_link(self, contrast: Array) -> Array:
        return np.clip(np.arctanh(np.clip(contrast, -1, 1)), -self.max_link, self.max_link)

    def from_link(self, link: Array) -> Array:
        return np.tanh(link)

    def compute_log_link_slope(self, contrast: Array) -> Array:
        return np.log((1 - contrast) * (1 + contrast))

    def _get_distance(self, contrast: Array) -> Array:
        return np.clip(np.abs(contrast), _MIN_DISTANCE, 1 - _MIN_DISTANCE)

    def _build_kernel(self, distance: Array, powers: Cells) -> Kernel:
        higher_events, higher_non_events, lower_events, lower_non_events = powers
        factors = (
            Factor(
                -(higher_events + higher_non_events + lower_events + lower_non_events), 1.0, 1.0
            ),
            Factor(higher_events, distance, 1.0),
            Factor(lower_non_events, 1.0, distance),
        )
        constant = (lower_events + higher_non_events) * np.log(1 - distance)
        return Kernel(constant, lower_events, factors)

    def _add_mode(self, kernel: Kernel, distance: Array, powers: Cells) -> tuple[Kernel, Array]:
        """The lower risk is the middle root of a cubic. Newton steps restore its lost digits."""
        higher_events, higher_non_events, lower_events, lower_non_events = (
            np.maximum(power, 0) for power in powers
        )
        lower_trials = lower_events + lower_non_events
        trials = lower_trials + higher_events + higher_non_events
        events = lower_events + higher_events
        shift = ((trials + lower_trials) * distance - trials - events) / (3 * trials)
        linear = (
            (lower_trials * distance - trials - 2 * lower_events) * distance + events
        ) / trials
        constant = lower_events * distance * (1 - distance) / trials
        radius = np.sqrt(np.maximum(shift * shift - linear / 3, 1e-200))
        cosine = (shift * (shift * shift - linear / 2) + constant / 2) / (radius * radius * radius)
        risk = 2 * radius * np.cos((np.pi + np.arccos(np.clip(cosine, -1, 1))) / 3) - shift
        share = np.clip(risk / (1 - distance), 1e-12, 1 - 1e-12)
        odds = share / (1 - share)
        rows = np.flatnonzero(np.minimum(share, 1 - share) * (1 - distance) < 1e-6)
        if len(rows):
            imprecise = kernel.take(rows)
            for _ in range(30):
                gradient, curvature = imprecise.compute_derivatives(odds[rows])
                step = np.clip(gradient / np.maximum(curvature, 1e-12), -2, 2)
                odds[rows] *= np.exp(step)
                if np.abs(step).max() < 1e-3:
                    break
        return replace(kernel, constant=kernel.constant - np.log(1 - distance)), odds

    def _compute_nuisance(self, distance: Array, higher_risk: Array) -> Array:
        return logit(np.clip((higher_risk - distance) / (1 - distance), 0, 1))


MEASURES: dict[str, Measure] = {
    measure.name: measure for measure in (OddsRatio(), RiskRatio(), RiskDifference())
}
