"""The interfaces of a mixture's components."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

from priorlens.core.numerics.rows import Array, RowArrays, to_scalar


@dataclass(frozen=True, eq=False, repr=False)
class Components(RowArrays, ABC):
    """An array of distributions. The link function (identity, logit or log) maps onto ℝ."""

    @abstractmethod
    def compute_moments(self) -> tuple[Array, Array]:
        """Mean and SD. A mean that does not exist is NaN, and such an SD is inf."""

    @abstractmethod
    def tail_probability(self, x: Array, side: Array | int) -> Array:
        """sf(x) where `side` is +1, and cdf(x) where it is −1."""

    @abstractmethod
    def logcdf_and_logsf(self, x: Array) -> tuple[Array, Array]: ...

    @abstractmethod
    def logpdf(self, x: Array) -> Array: ...

    @abstractmethod
    def get_link_mode_and_sd(self) -> tuple[Array, Array]:
        """The approximate mode and SD on the link scale."""

    @staticmethod
    def invert_link(link: Array) -> Array:
        return link


@dataclass(frozen=True, eq=False, repr=False)
class Family(Components):
    """A parametric family that a prior can have. Its fields are its parameters."""

    name: ClassVar[str]

    @classmethod
    def require(cls, family: Family) -> Self:
        """`family` as an instance of this class."""
        if not isinstance(family, cls):
            raise TypeError(f"expected {cls.name} components, got {family.name}")
        return family

    def get_parameters(self) -> dict[str, float]:
        """For one component of one row."""
        return {name: to_scalar(value) for name, value in vars(self).items()}

    def compute_centre_and_scale(self) -> tuple[Array, Array]:
        """Mean and SD; for a t, its location and scale."""
        return self.compute_moments()

    @abstractmethod
    def ppf(self, probability: Array | float) -> Array: ...

    @abstractmethod
    def apply_power(self, weight: Array) -> Self:
        """The power prior with exponent `weight`. Weight 0 gives the reference prior."""

    @abstractmethod
    def shift_mean(self, mean: Array, target: Array) -> Self:
        """Transforms the components of a mixture so that its `mean` becomes `target`."""

    @classmethod
    @abstractmethod
    def build_vague(cls, mean: Array, sd: Array) -> Family:
        """The default vague part of a robust prior. Only a location-scale family uses `sd`."""

    @abstractmethod
    def compute_sample_size(self) -> Array:
        """The effective sample size; for a location-scale family, in observations of SD 1."""

    @abstractmethod
    def compute_link_terms(self, link: Array) -> tuple[Array, Array, Array]:
        """On the link scale: logpdf, its derivative, and one observation's log information."""
