"""The normalised product of two Student t densities: a posterior where one of them is a t."""

from dataclasses import dataclass

import numpy as np

from priorlens.core.distributions.family import Components, Family
from priorlens.core.distributions.student_t import LocationScaleT
from priorlens.core.numerics import precision_ratio
from priorlens.core.numerics.precision_ratio import NORMAL_DF, Factors, integrate
from priorlens.core.numerics.rows import Array
from priorlens.core.numerics.special import order_tails


@dataclass(frozen=True, eq=False, repr=False)
class TProduct(Components):
    """`first` is the likelihood. `second` is the prior, and is flat where its scale is infinite."""

    first: LocationScaleT
    second: LocationScaleT

    @classmethod
    def from_factors(cls, first: Family, second: Family) -> TProduct:
        return cls(LocationScaleT.require(first), LocationScaleT.require(second))

    def _standardize(self, x: Array, side: Array | int = 1) -> tuple[Factors, Array, Array]:
        """The factors about `x`, reflected by `side`; their unit; whether `first` is heavy."""
        first, second = self.first, self.second
        first_df, second_df = (np.where(f.df < NORMAL_DF, f.df, np.inf) for f in (first, second))
        if (is_flat := np.isinf(second.scale)).any():
            second_df = np.where(is_flat, np.inf, second_df)
        is_first_heavy = first_df <= second_df

        def order_by_df(of_first: Array, of_second: Array) -> tuple[Array, Array]:
            if is_first_heavy.all():
                return of_first, of_second
            if not is_first_heavy.any():
                return of_second, of_first
            return np.where(is_first_heavy, of_first, of_second), np.where(
                is_first_heavy, of_second, of_first
            )

        heavy_df, light_df = order_by_df(first_df, second_df)
        heavy_mean, light_mean = order_by_df(first.mean, second.mean)
        unit, light_scale = order_by_df(first.scale, second.scale)
        signed_unit = side * unit
        factors = Factors(
            heavy_df / 2,
            light_df / 2,
            (light_scale / unit) ** 2,
            (light_mean - heavy_mean) / signed_unit,
            (heavy_mean - x) / signed_unit,
            (light_mean - x) / signed_unit,
        )
        return factors, unit, is_first_heavy

    def compute_marginal(self) -> tuple[Array, Array]:
        """`compute_log_normalizer` and `compute_first_share`, in one pass."""
        factors, unit, is_first_heavy = self._standardize(self.first.mean)
        log_normalizer, heavy_share = integrate(precision_ratio.sum_mass_and_share, factors)
        return (
            np.where(np.isinf(self.second.scale), -np.inf, log_normalizer - np.log(unit)),
            np.where(is_first_heavy, heavy_share, 1 - heavy_share),
        )

    def compute_log_normalizer(self) -> Array:
        """log ∫ first · second, which is the log marginal likelihood."""
        return self.compute_marginal()[0]

    def compute_first_share(self) -> Array:
        """The weight of `first.mean` in the mean; the rest is that of `second.mean`."""
        return self.compute_marginal()[1]

    def compute_difference_tails(self) -> tuple[Array, Array]:
        """The prior predictive's cdf and sf at `first.mean`."""
        factors = self._standardize(self.first.mean)[0]
        factors = factors._replace(heavy_offset=np.zeros(1), light_offset=np.zeros(1))
        smaller = integrate(precision_ratio.sum_difference_tail, factors, "tail")[0]
        return order_tails(smaller, self.first.mean < self.second.mean)

    def compute_moments(self) -> tuple[Array, Array]:
        centre = self.get_link_mode_and_sd()[0]
        factors, unit, _ = self._standardize(centre)
        offset, variance = integrate(precision_ratio.sum_moments, factors, "variance")
        is_flat, (flat_mean, flat_sd) = np.isinf(self.second.scale), self.first.compute_moments()
        return (
            np.where(is_flat, flat_mean, centre + unit * offset),
            np.where(is_flat, flat_sd, unit * np.sqrt(variance)),
        )

    def tail_probability(self, x: Array, side: Array | int) -> Array:
        return integrate(precision_ratio.sum_sf, self._standardize(x, side)[0])[0]

    def logcdf_and_logsf(self, x: Array) -> tuple[Array, Array]:
        logcdf, logsf = integrate(precision_ratio.sum_log_tails, self._standardize(x)[0], "tail")
        return logcdf, logsf

    def logpdf(self, x: Array) -> Array:
        log_ratio = self.second.logpdf(x) - self.compute_log_normalizer()
        return self.first.logpdf(x) + np.where(np.isinf(self.second.scale), 0, log_ratio)

    def get_link_mode_and_sd(self) -> tuple[Array, Array]:
        """One reweighting of the normal approximation, which discounts an outlying t."""
        first, second = self.first, self.second
        squared_z = (first.mean - second.mean) ** 2 / (first.scale**2 + second.scale**2)
        first_scale, second_scale = (
            factor.scale * np.sqrt(1 + (squared_z + 1) / (factor.df + 1))
            for factor in (first, second)
        )
        first_share = 1 / (1 + (first_scale / second_scale) ** 2)
        second_share = 1 / (1 + (second_scale / first_scale) ** 2)
        return first_share * first.mean + second_share * second.mean, first_scale * np.sqrt(
            first_share
        )
