"""The beta family, whose reference prior is Beta(½, ½)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, betaincinv, betaln, btdtria, expit, log_expit, xlog1py, xlogy

from priorlens.core.distributions.family import Family
from priorlens.core.numerics import roots
from priorlens.core.numerics.rows import Array
from priorlens.core.numerics.special import beta_logcdf


@dataclass(frozen=True, eq=False, repr=False)
class Beta(Family):
    alpha: Array
    beta: Array
    name = "beta"

    @classmethod
    def from_size(cls, mean: Array, size: Array) -> Beta:
        return cls(mean * size, (1 - mean) * size)

    @classmethod
    def from_interval(cls, lower: Array, upper: Array, level: float) -> Beta:
        """The beta with this equal-tailed interval."""
        tail = (1 - level) / 2
        lower, upper = np.broadcast_arrays(lower, upper)

        def compute_residual(log_beta: Array, rows: Array) -> Array:
            beta = np.exp(log_beta)
            return betainc(btdtria(tail, beta, lower[rows]), beta, upper[rows]) - (1 - tail)

        midpoint = (lower + upper) / 2
        initial_beta = 16 * midpoint * (1 - midpoint) ** 2 / (upper - lower) ** 2
        beta = np.exp(roots.find_increasing_root(compute_residual, np.log(initial_beta), 0.3))
        return cls(btdtria(tail, beta, lower), beta)

    def compute_moments(self) -> tuple[Array, Array]:
        size = self.alpha + self.beta
        return self.alpha / size, np.sqrt(self.alpha * self.beta / (size + 1)) / size

    def tail_probability(self, x: Array, side: Array | int) -> Array:
        is_upper = np.asarray(side) > 0
        alpha, beta = (
            np.where(is_upper, self.beta, self.alpha),
            np.where(is_upper, self.alpha, self.beta),
        )
        return betainc(alpha, beta, np.where(is_upper, 1 - x, x))

    def logcdf_and_logsf(self, x: Array) -> tuple[Array, Array]:
        return beta_logcdf(self.alpha, self.beta, x), beta_logcdf(self.beta, self.alpha, 1 - x)

    def ppf(self, probability: Array | float) -> Array:
        return betaincinv(self.alpha, self.beta, probability)

    def logpdf(self, x: Array) -> Array:
        kernel = xlogy(self.alpha - 1, x) + xlog1py(self.beta - 1, -x)
        return kernel - betaln(self.alpha, self.beta)

    def apply_power(self, weight: Array) -> Beta:
        reference = (1 - weight) / 2
        return Beta(weight * self.alpha + reference, weight * self.beta + reference)

    def shift_mean(self, mean: Array, target: Array) -> Beta:
        size = self.alpha + self.beta
        lowered, raised = self.alpha * target / mean, size - self.beta * (1 - target) / (1 - mean)
        alpha = np.where(target < mean, lowered, raised)
        return Beta(alpha, size - alpha)

    @classmethod
    def build_vague(cls, mean: Array, sd: Array) -> Beta:
        return cls(np.ones(1), np.ones(1))

    def compute_sample_size(self) -> Array:
        return self.alpha + self.beta

    @staticmethod
    def invert_link(link: Array) -> Array:
        return expit(link)

    def get_link_mode_and_sd(self) -> tuple[Array, Array]:
        return np.log(self.alpha / self.beta), np.sqrt(1 / self.alpha + 1 / self.beta)

    def link_logpdf(self, link: Array) -> Array:
        log_kernel = self.alpha * log_expit(link) + self.beta * log_expit(-link)
        return log_kernel - betaln(self.alpha, self.beta)

    def compute_link_terms(self, link: Array) -> tuple[Array, Array, Array]:
        slope = self.alpha * expit(-link) - self.beta * expit(link)
        return self.link_logpdf(link), slope, log_expit(link) + log_expit(-link)
