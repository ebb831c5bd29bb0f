"""Alternate reads as evidence of a variant: a fraction uniform above the noise, or noise alone."""

from dataclasses import dataclass, replace

import numpy as np

from priorlens.core.distributions.beta import Beta
from priorlens.core.likelihoods.evidence import Evidence
from priorlens.core.numerics import roots
from priorlens.core.numerics.rows import Array, to_scalar
from priorlens.core.numerics.special import beta_binomial_logpmf, beta_binomial_tails, beta_logcdf
from priorlens.results.likelihoods import ReadsMetadata


def estimate_noise(locus: Array, alt_reads: Array, depth: Array, locus_count: int) -> Beta:
    """Each locus's noise, by the method of moments, from normals that have reads there."""

    def sum_by_locus(values: Array | None) -> Array:
        return np.bincount(locus, values, minlength=locus_count)

    sample_count, reads, depths = sum_by_locus(None), sum_by_locus(alt_reads), sum_by_locus(depth)
    mean = (reads + 0.5) / (depths + 1)
    residuals = alt_reads - depth * (reads / depths)[locus]
    chi_square = sum_by_locus(residuals**2 / depth) / (mean * (1 - mean))
    denominator = depths - sum_by_locus(depth**2) / depths - sample_count + 1
    overdispersion = np.where(
        (sample_count > 1) & (denominator > 0),
        np.maximum((chi_square - sample_count + 1) / denominator, 0),
        0,
    )
    return Beta.from_size(mean, 1 / np.minimum(0.5, 1 / (depths + 2) + overdispersion) - 1)


@dataclass(frozen=True, eq=False, repr=False)
class Reads(Evidence):
    alt_reads: Array
    depth: Array
    noise: Beta

    def _compute_binomial_logcdf(self, reads: Array) -> Array:
        """log P(Binomial(n + 1, m) ≤ reads)."""
        return beta_logcdf(self.depth + 1 - reads, reads + 1, 1 - self.noise.compute_moments()[0])

    def compute_log_ratio_terms(self) -> list[Array]:
        width = (self.depth + 1) * (1 - self.noise.compute_moments()[0])
        noise = beta_binomial_logpmf(self.alt_reads, self.depth, self.noise.alpha, self.noise.beta)
        return [self._compute_binomial_logcdf(self.alt_reads) - np.log(width) - noise]

    def _compute_noise_upper_tail(self, reads: Array) -> Array:
        """P(Y ≥ reads) under the noise."""
        count = np.minimum(reads, self.depth)
        tails = beta_binomial_tails(count, self.depth, self.noise.alpha, self.noise.beta)
        return np.where(reads > self.depth, 0.0, tails[1])

    def _compute_variant_lower_tail(self, reads: Array) -> Array:
        """P(Y < reads) for a variant: E (reads − B)⁺ / ((n + 1)(1 − m)), B ~ Binomial(n + 1, m)."""
        mean, count = self.noise.compute_moments()[0], np.maximum(reads, 1)
        cdf = np.exp(self._compute_binomial_logcdf(count - 1))
        reduced_depth = replace(self, depth=self.depth - 1)
        reduced_cdf = np.where(
            count > 1, np.exp(reduced_depth._compute_binomial_logcdf(np.maximum(count - 2, 0))), 0
        )
        excess = count * cdf - (self.depth + 1) * mean * reduced_cdf
        return np.where(reads > 0, excess / ((self.depth + 1) * (1 - mean)), 0.0)

    def compute_false_claim_rate(self, side: int, critical_log_ratio: Array) -> Array:
        shape = np.broadcast_shapes(
            self.depth.shape, critical_log_ratio.shape, self.noise.alpha.shape
        )
        depth, threshold = (
            np.broadcast_to(self.depth, shape),
            np.broadcast_to(side * critical_log_ratio, shape),
        )
        zeros = np.zeros(shape)

        def compute_log_ratio(reads: Array, rows: Array) -> Array:
            return replace(self.take(rows), alt_reads=reads).compute_log_ratio()

        # The ratio rises with the reads, and can fall again only if the noise has a mode near 1.
        is_monotone = (self.noise.beta >= 1) & (self.noise.alpha <= self.noise.beta)
        peak = roots.find_first_integer(
            lambda reads, rows: compute_log_ratio(reads + 1, rows) < compute_log_ratio(reads, rows),
            np.where(is_monotone, depth, zeros),
            depth - 1,
        )
        start = roots.find_first_integer(
            lambda reads, rows: compute_log_ratio(reads, rows) > threshold[rows], zeros, peak
        )
        end = roots.find_first_integer(
            lambda reads, rows: compute_log_ratio(reads, rows) <= threshold[rows], peak + 1, depth
        )
        if side > 0:
            return np.maximum(
                self._compute_noise_upper_tail(start) - self._compute_noise_upper_tail(end), 0
            )
        return np.clip(
            self._compute_variant_lower_tail(start) + (1 - self._compute_variant_lower_tail(end)),
            0,
            1,
        )

    def compute_null_p_value(self) -> Array:
        return self._compute_noise_upper_tail(self.alt_reads)

    def describe(self) -> ReadsMetadata:
        noise = self.noise
        values = self.alt_reads, self.depth, noise.alpha, noise.beta, noise.compute_moments()[0]
        return ReadsMetadata(*map(to_scalar, values))
