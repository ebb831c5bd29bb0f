"""The difference between two groups' means: Welch's t and the paired t."""

from typing import NamedTuple

import numpy as np

from priorlens.core.numerics.rows import Array


class Contrast(NamedTuple):
    """Treatment minus control, one element a row. NaN where it cannot be estimated."""

    estimate: Array
    se: Array
    df: Array


class GroupSummary(NamedTuple):
    mean: Array
    sd: Array
    size: Array


def summarize_groups(values: Array, indices: Array, row_count: int) -> GroupSummary:
    """The mean, sample SD and count of the `values` that have each index."""
    size = np.bincount(indices, minlength=row_count).astype(float)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.bincount(indices, values, row_count) / size
        squares = np.bincount(indices, (values - mean[indices]) ** 2, row_count)
        return GroupSummary(mean, np.sqrt(squares / np.maximum(size - 1, 0)), size)


def compute_welch_contrast(treatment: GroupSummary, control: GroupSummary) -> Contrast:
    """Unequal variances, with the Welch-Satterthwaite degrees of freedom."""
    with np.errstate(invalid="ignore", divide="ignore"):
        treatment_variance = treatment.sd**2 / treatment.size
        variance = treatment_variance + control.sd**2 / control.size
        share = treatment_variance / variance
        df = 1 / (share**2 / (treatment.size - 1) + (1 - share) ** 2 / (control.size - 1))
    return Contrast(treatment.mean - control.mean, np.sqrt(variance), df)


def compute_paired_contrast(differences: GroupSummary) -> Contrast:
    with np.errstate(invalid="ignore", divide="ignore"):
        se = differences.sd / np.sqrt(differences.size)
    return Contrast(differences.mean, se, differences.size - 1)
