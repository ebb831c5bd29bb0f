"""Priors that were fitted to a table: as its prior, or to diagnose a stated one."""

import math
from dataclasses import dataclass
from enum import StrEnum

from priorlens.results.details import Array


@dataclass(frozen=True)
class ZeroCentredFit:
    """A point mass at no effect, and zero-mean normals."""

    row_count: int
    null_probability: float
    weights: tuple[float, ...]  # of the normals; with `null_probability` they sum to 1
    sds: tuple[float, ...]

    @property
    def effect_sd(self) -> float:
        """The SD of the continuous part, which must have some weight."""
        variance = sum(weight * sd**2 for weight, sd in zip(self.weights, self.sds, strict=True))
        return math.sqrt(variance / sum(self.weights))


@dataclass(frozen=True)
class CentredFit:
    """Priors centred on `slope` times another study's estimates."""

    row_count: int
    slope: float
    slope_se: float
    residual_sd: float  # for a row of typical spread
    is_spread_proportional: bool  # to the other study's SD, not common to all rows
    is_integrated: bool  # one normal with integrated hyperparameters, not a plug-in mixture
    is_slope_positive: bool  # by constraint, for a claim in the direction of the other study


@dataclass(frozen=True)
class CentreBins:
    """The median estimate in bins of the stated priors' centres, on the working scale."""

    centres: Array
    estimates: Array
    standard_errors: Array
    is_binned: bool  # if not, each element is one row


@dataclass(frozen=True)
class TailCurves:
    """The prior probability of an effect beyond each magnitude, averaged over the rows."""

    magnitudes: Array
    fitted: Array
    stated: Array | None = None


@dataclass(frozen=True)
class AdaptivePrior:
    """`zero_centred` beside `centred` is for the rows that the other study lacks."""

    zero_centred: ZeroCentredFit | None = None
    centred: CentredFit | None = None
    slope_interval: tuple[float, float] | None = None
    centre_bins: CentreBins | None = None
    tails: TailCurves | None = None

    @property
    def is_unrelated(self) -> bool:
        """Whether the slope's interval includes 0."""
        interval = self.slope_interval
        return interval is not None and interval[0] <= 0 <= interval[1]


class CentreFault(StrEnum):
    TOO_FAR = "too-far"  # from no effect
    TOO_CLOSE = "too-close"
    UNRELATED = "unrelated"
    OPPOSITE = "opposite"


class SpreadFault(StrEnum):
    TOO_NARROW = "too-narrow"
    TOO_WIDE = "too-wide"
    NO_SPREAD = "no-spread"  # sampling error explains all of the variation about the centres


@dataclass(frozen=True)
class PriorDiagnosis:
    fit: AdaptivePrior
    centre_fault: CentreFault | None
    spread_fault: SpreadFault | None
    spread_factor: float  # the best-fitting multiple of the stated spread
    # Of the selected rows with a stated prior: supported, and supported under the fitted prior too.
    supported_count: int
    retained_count: int
    # The share of estimates inside the central prior predictive interval of each level.
    levels: Array
    stated_coverage: Array
    fitted_coverage: Array

    @property
    def has_fault(self) -> bool:
        return bool(self.centre_fault or self.spread_fault)

    @property
    def is_only_too_wide(self) -> bool:
        """A weakly informative prior is so by design, and is not said to fit poorly."""
        is_wide = self.spread_fault in (SpreadFault.TOO_WIDE, SpreadFault.NO_SPREAD)
        return is_wide and self.centre_fault is None

    @property
    def loses_claims(self) -> bool:
        """Whether the fitted prior removes enough claims to undermine the result."""
        return self.retained_count < 0.9 * self.supported_count
