"""The Student t family with a location and a scale. Infinite `df` gives a normal."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr, stdtrit

from priorlens.core.distributions.family import Family
from priorlens.core.distributions.normal import Normal
from priorlens.core.numerics.rows import Array
from priorlens.core.numerics.special import compute_t_log_constant, order_log_tails, t_logsf

_MAX_DF = 1e15  # replaces infinity in formulas that need a finite value


@dataclass(frozen=True, eq=False, repr=False)
class LocationScaleT(Family):
    mean: Array
    scale: Array
    df: Array
    name = "t"

    @classmethod
    def require(cls, family: Family) -> LocationScaleT:
        if isinstance(family, Normal):
            return cls(family.mean, family.sd, np.full((*family.sd.shape[:-1], 1), np.inf))
        return super().require(family)

    @property
    def finite_df(self) -> Array:
        return np.minimum(self.df, _MAX_DF)

    def compute_moments(self) -> tuple[Array, Array]:
        sd = self.scale / np.sqrt(np.maximum(1 - 2 / self.df, 0))
        return np.where(self.df > 1, self.mean, np.nan), sd

    def compute_centre_and_scale(self) -> tuple[Array, Array]:
        return self.mean, self.scale

    def tail_probability(self, x: Array, side: Array | int) -> Array:
        return stdtr(self.df, side * (self.mean - x) / self.scale)

    def logcdf_and_logsf(self, x: Array) -> tuple[Array, Array]:
        t = (x - self.mean) / self.scale
        return order_log_tails(t_logsf(np.abs(t), self.finite_df), t < 0)

    def ppf(self, probability: Array | float) -> Array:
        return self.mean + self.scale * stdtrit(self.df, probability)

    def log_kernel(self, x: Array) -> Array:
        """logpdf(x) − logpdf(mean)."""
        df = self.finite_df
        return -(df + 1) / 2 * np.log1p(((x - self.mean) / self.scale) ** 2 / df)

    def logpdf(self, x: Array) -> Array:
        return self.log_kernel(x) + compute_t_log_constant(self.finite_df) - np.log(self.scale)

    def apply_power(self, weight: Array) -> LocationScaleT:
        return replace(self, scale=self.scale / np.sqrt(weight))

    def shift_mean(self, mean: Array, target: Array) -> LocationScaleT:
        return replace(self, mean=self.mean - mean + target)

    @classmethod
    def build_vague(cls, mean: Array, sd: Array) -> Normal:
        return Normal(mean, sd)

    def compute_sample_size(self) -> Array:
        return (1 - 2 / (self.df + 3)) / self.scale**2

    def get_link_mode_and_sd(self) -> tuple[Array, Array]:
        return self.mean, self.scale

    def compute_link_terms(self, link: Array) -> tuple[Array, Array, Array]:
        offset = self.mean - link
        slope = (1 + 1 / self.df) * offset / (self.scale**2 + offset**2 / self.df)
        return self.logpdf(link), slope, np.zeros(1)
