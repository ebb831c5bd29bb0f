"""The normal family. An infinite SD is the flat reference prior."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri

from priorlens.core.distributions.family import Family
from priorlens.core.numerics.rows import Array
from priorlens.core.numerics.special import order_log_tails

_LOG_SQRT_TWO_PI = 0.5 * np.log(2 * np.pi)


@dataclass(frozen=True, eq=False, repr=False)
class Normal(Family):
    mean: Array
    sd: Array
    name = "normal"

    def compute_moments(self) -> tuple[Array, Array]:
        return self.mean, self.sd

    def tail_probability(self, x: Array, side: Array | int) -> Array:
        return ndtr(side * (self.mean - x) / self.sd)

    def logcdf_and_logsf(self, x: Array) -> tuple[Array, Array]:
        score = (x - self.mean) / self.sd
        return order_log_tails(log_ndtr(-np.abs(score)), score < 0)

    def ppf(self, probability: Array | float) -> Array:
        return self.mean + self.sd * ndtri(probability)

    def logpdf(self, x: Array) -> Array:
        return -0.5 * ((x - self.mean) / self.sd) ** 2 - np.log(self.sd) - _LOG_SQRT_TWO_PI

    def apply_power(self, weight: Array) -> Normal:
        return Normal(self.mean, self.sd / np.sqrt(weight))

    def shift_mean(self, mean: Array, target: Array) -> Normal:
        return Normal(self.mean - mean + target, self.sd)

    @classmethod
    def build_vague(cls, mean: Array, sd: Array) -> Normal:
        return cls(mean, sd)

    def compute_sample_size(self) -> Array:
        return self.sd**-2.0

    def get_link_mode_and_sd(self) -> tuple[Array, Array]:
        return self.compute_moments()

    def compute_link_terms(self, link: Array) -> tuple[Array, Array, Array]:
        return self.logpdf(link), (self.mean - link) / self.sd**2, np.zeros(1)
