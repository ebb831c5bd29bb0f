"""The gamma family, whose reference prior is Gamma(½, 0)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammainc, gammaincinv, gammaln, xlogy

from priorlens.core.distributions.family import Family
from priorlens.core.numerics import roots
from priorlens.core.numerics.rows import Array
from priorlens.core.numerics.special import gamma_logcdf_and_logsf


@dataclass(frozen=True, eq=False, repr=False)
class Gamma(Family):
    shape: Array
    rate: Array
    name = "gamma"

    @classmethod
    def from_interval(cls, lower: Array, upper: Array, level: float) -> Gamma:
        """The gamma with this equal-tailed interval."""
        tail = (1 - level) / 2
        ratio = upper / lower

        def compute_residual(log_shape: Array, rows: Array) -> Array:
            shape = np.exp(log_shape)
            return gammainc(shape, gammaincinv(shape, tail) * ratio[rows]) - (1 - tail)

        shape = np.exp(
            roots.find_increasing_root(compute_residual, 2 * np.log(4 / np.log(ratio)), 0.3)
        )
        return cls(shape, gammaincinv(shape, tail) / lower)

    def compute_moments(self) -> tuple[Array, Array]:
        return self.shape / self.rate, np.sqrt(self.shape) / self.rate

    def tail_probability(self, x: Array, side: Array | int) -> Array:
        cdf = gammainc(self.shape, self.rate * x)
        return np.where(np.asarray(side) > 0, 1 - cdf, cdf)

    def logcdf_and_logsf(self, x: Array) -> tuple[Array, Array]:
        return gamma_logcdf_and_logsf(self.shape, self.rate * x)

    def ppf(self, probability: Array | float) -> Array:
        return gammaincinv(self.shape, probability) / self.rate

    def logpdf(self, x: Array) -> Array:
        kernel = xlogy(self.shape - 1, x) - self.rate * x
        return kernel + self.shape * np.log(self.rate) - gammaln(self.shape)

    def apply_power(self, weight: Array) -> Gamma:
        return Gamma(weight * self.shape + (1 - weight) / 2, weight * self.rate)

    def shift_mean(self, mean: Array, target: Array) -> Gamma:
        return Gamma(self.shape, self.rate * mean / target)

    @classmethod
    def build_vague(cls, mean: Array, sd: Array) -> Gamma:
        return cls(np.full(1, 0.5), 0.5 / mean)

    def compute_sample_size(self) -> Array:
        return self.rate

    @staticmethod
    def invert_link(link: Array) -> Array:
        return np.exp(link)

    def get_link_mode_and_sd(self) -> tuple[Array, Array]:
        return np.log(self.shape / self.rate), self.shape**-0.5

    def compute_link_terms(self, link: Array) -> tuple[Array, Array, Array]:
        scaled = self.rate * np.exp(np.minimum(link, 300))
        log_density = self.shape * (link + np.log(self.rate)) - scaled - gammaln(self.shape)
        return log_density, self.shape - scaled, link
