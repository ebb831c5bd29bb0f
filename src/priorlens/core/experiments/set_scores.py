"""Per-sample scores of gene sets, from a matrix of shape (genes, samples)."""

import numpy as np

from priorlens.core.numerics.rows import Array

MIN_MEAN_COUNT = 10


def compute_size_factors(counts: Array) -> Array:
    """DESeq2's median of ratios. At least one gene must be positive in every sample."""
    log_counts = np.log(counts[(counts > 0).all(axis=1)])
    return np.exp(np.median(log_counts - log_counts.mean(axis=1, keepdims=True), axis=0))


def transform_counts(counts: Array) -> Array:
    """log2(normalised count + 1), and NaN for genes whose mean is under `MIN_MEAN_COUNT`."""
    normalized = counts / compute_size_factors(counts)
    observed_count = (~np.isnan(normalized)).sum(axis=1, keepdims=True)
    is_expressed = np.nansum(normalized, axis=1, keepdims=True) >= MIN_MEAN_COUNT * observed_count
    return np.where(is_expressed, np.log2(normalized + 1), np.nan)


def compute_set_scores(
    values: Array, set_indices: Array, gene_indices: Array, set_count: int
) -> Array:
    """Each sample's mean over each set's members, of shape (sets, samples).

    Genes are averaged as deviations from their own means, which changes nothing in a complete
    matrix. Otherwise a missing value would shift the score by that gene's baseline.
    """
    is_observed = ~np.isnan(values)
    baseline = np.nansum(values, axis=1) / np.maximum(is_observed.sum(axis=1), 1)

    def average_members(gene_values: Array, is_included: Array) -> Array:
        weights = is_included[gene_indices]
        totals = np.bincount(
            set_indices, np.where(weights, gene_values[gene_indices], 0), set_count
        )
        with np.errstate(invalid="ignore"):
            return totals / np.bincount(set_indices, weights, set_count)

    deviations = [average_members(sample - baseline, ~np.isnan(sample)) for sample in values.T]
    return (
        np.stack(deviations, axis=1) + average_members(baseline, is_observed.any(axis=1))[:, None]
    )
