"""A likelihood with a conjugate family, under which a mixture updates in closed form."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from priorlens.core.likelihoods.likelihood import Likelihood
from priorlens.core.numerics.rows import Array, RowArrays

INTEGER_TOLERANCE = 1e-7  # a real bound this close to an integer is that integer


@dataclass(frozen=True, eq=False, repr=False)
class Conjugate(RowArrays, Likelihood):
    """A count may be fractional in `update`, so that a root search can run over it."""

    observation: Array
    is_discrete: ClassVar[bool] = True

    @property
    def estimate(self) -> Array:
        return self.observation / self.size

    def with_observation(self, observation: Array) -> Self:
        return replace(self, observation=observation)

    def compute_tails(self, theta: Array) -> tuple[Array, Array]:
        return (
            self.compute_lower_tail(self.observation, theta),
            self.compute_upper_tail(self.observation, theta),
        )

    def get_sampling_range(self, theta: Array) -> tuple[Array | float, Array | float, Array]:
        lowest, highest, sd = self.with_observation(theta * self.size).get_observation_range()
        return lowest / self.size, highest / self.size, sd / self.size

    def compute_interval_probability(self, low: Array, high: Array, theta: Array) -> Array:
        """P(low < Y < high | θ); for a count, the difference of the two smaller tails."""
        low = np.floor(low + INTEGER_TOLERANCE) + 1
        high = np.ceil(high - INTEGER_TOLERANCE) - 1
        upper_tail, lower_tail = self.compute_upper_tail, self.compute_lower_tail
        from_above = upper_tail(low, theta) - upper_tail(high + 1, theta)
        from_below = lower_tail(high, theta) - lower_tail(low - 1, theta)
        return np.maximum(np.where(low > theta * self.size, from_above, from_below), 0)

    @property
    @abstractmethod
    def size(self) -> Array:
        """E[Y] / θ."""

    @abstractmethod
    def get_observation_range(self) -> tuple[Array | float, Array | float, Array]:
        """The bounds of Y's support, and Y's approximate SD."""

    @abstractmethod
    def compute_upper_tail(self, outcome: Array, theta: Array) -> Array:
        """P(Y ≥ outcome | θ)."""

    @abstractmethod
    def compute_lower_tail(self, outcome: Array, theta: Array) -> Array:
        """P(Y ≤ outcome | θ)."""
