"""The results that are specific to two arms, to a design and to a meta-analysis."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from priorlens.results.details import Curves
from priorlens.results.inputs import PriorMetadata
from priorlens.results.likelihoods import BinomialMetadata, LikelihoodMetadata
from priorlens.results.prior_part import PriorPart

MIN_STUDIES_FOR_FLAT_PRIOR = 5  # with fewer, θ has no finite variance in the data view
_MAX_LISTED_POINTS = 30
_MAX_PLOTTED_STUDIES = 50


@dataclass(frozen=True)
class TwoArmMetadata(LikelihoodMetadata):
    kind = "two_arms"
    measure: str  # odds_ratio, risk_ratio or risk_difference
    treatment: BinomialMetadata
    control: BinomialMetadata
    has_sample_estimate: bool  # false where an empty cell makes the sample ratio 0, ∞ or 0/0
    tipping_events: float | None = None  # the nearest treatment count that flips the claim
    # The data view's mean, on the user's scale, if it is visibly not the sample estimate.
    reference_mean: float | None = None
    null_control_risk: float | None = None  # at which `false_claim_rate` is computed


@dataclass(frozen=True)
class TwoArmsSummary:
    """The extension `two_arms`."""

    measure: str
    treatment_sizes: tuple[int, int]  # the smallest and the largest, over the rows
    control_sizes: tuple[int, int]
    undefined_count: int  # rows without a sample estimate
    is_sparse: bool  # so many rows have a small cell that normal approximations mislead


@dataclass(frozen=True)
class Interval:
    """A point estimate with an equal-tailed interval, on the scale that the user reads."""

    estimate: float
    lower: float
    upper: float


@dataclass(frozen=True)
class ArmResult:
    """One arm's risk in one row. The estimates are means."""

    counts: BinomialMetadata | None  # None before the trial is run
    prior: Interval
    data: Interval | None
    posterior: Interval | None  # None also if the contrast has a prior of its own
    parts: tuple[PriorPart, ...]
    effective_sample_size: float | None
    conflict_p: float | None  # of the informative part
    is_in_conflict: bool
    is_informative: bool  # worth more than the two observations of Beta(1, 1)
    densities: Curves  # "prior", "data" and "posterior", where they exist


@dataclass(frozen=True)
class ArmPriorsSummary:
    """The extension `arm_priors`. Arms are keyed "treatment" and "control"."""

    priors: Mapping[str, PriorMetadata]
    rows: Mapping[int, Mapping[str, ArmResult]]
    has_contrast_prior: bool

    @property
    def informative_arms(self) -> set[str]:
        arms = (pair for row in self.rows.values() for pair in row.items())
        return {name for name, arm in arms if arm.is_informative}


@dataclass(frozen=True)
class OperatingPoint:
    """The probability of making the claim. None where the treatment risk would leave [0, 1]."""

    control_risk: float | None
    effect: float  # on the scale that the user reads
    is_claim_true: bool  # if so the probabilities are power, and otherwise type I error rates
    with_prior: float | None
    without_prior: float | None


@dataclass(frozen=True)
class OperatingCharacteristics:
    likelihood: LikelihoodMetadata
    points: tuple[OperatingPoint, ...]
    null_points: tuple[OperatingPoint, ...]  # at the claim's threshold, for each control risk
    # Each has "posterior" and "data". For two arms there is one for each effect, over the control
    # risk; otherwise one, keyed None, over θ on the working scale.
    curves: Mapping[float | None, Curves]

    @property
    def null_effects(self) -> tuple[float, ...]:
        return tuple(dict.fromkeys(point.effect for point in self.null_points))

    @property
    def power_points(self) -> dict[float, list[OperatingPoint]]:
        """The points at which the claim is true, by effect."""
        groups: dict[float, list[OperatingPoint]] = {}
        for point in self.points:
            if point.is_claim_true and point.with_prior is not None:
                groups.setdefault(point.effect, []).append(point)
        return groups

    @property
    def listed_points(self) -> list[OperatingPoint]:
        """Evenly spaced points, in order of effect, that fit a printed table."""
        ordered = sorted(self.points, key=lambda point: (point.effect, point.control_risk or 0))
        return ordered[:: math.ceil(len(ordered) / _MAX_LISTED_POINTS)]

    @property
    def worst_null_point(self) -> OperatingPoint | None:
        return max(self.null_points, key=lambda point: point.with_prior or 0.0, default=None)

    @property
    def unlisted_peak(self) -> tuple[float, float] | None:
        """A plotted control risk, and its type I error rate, if that is well above the worst."""
        worst = self.worst_null_point
        if worst is None or (curves := self.curves.get(worst.effect)) is None:
            return None
        index = np.nanargmax(curves.y["posterior"])
        rate = float(curves.y["posterior"][index])
        is_higher = rate > 1.2 * (worst.with_prior or 0.0) + 0.005
        return (float(curves.x[index]), rate) if is_higher else None

    @property
    def worst_rate_without_prior(self) -> float:
        return max((point.without_prior or 0.0 for point in self.null_points), default=0.0)


@dataclass(frozen=True)
class DesignSummary:
    """The extension `design`."""

    rows: Mapping[int, OperatingCharacteristics]
    is_planned: bool  # there are no data yet
    is_specified: bool  # the spec has `design`
    are_risks_specified: bool
    borrows: bool  # an arm has an informative prior


@dataclass(frozen=True)
class MetaAnalysisMetadata(LikelihoodMetadata):
    kind = "meta_analysis"
    study_count: int
    between_sd_scale: float | None  # None for the flat prior


@dataclass(frozen=True)
class StudyResult:
    name: str
    interval: Interval
    weight: float  # its share of the precision, at the posterior median between-study SD
    counts: TwoArmMetadata | None = None


@dataclass(frozen=True)
class MetaAnalysisSummary:
    """The extension `meta_analysis`. The between-study SD is on the working scale."""

    studies: tuple[StudyResult, ...]
    excluded: tuple[tuple[str, str], ...]  # each study that was left out, with the reason
    between_sd_scale: float | None
    between_sd: Interval  # the estimate is the posterior median
    between_sd_without_prior: Interval
    between_sd_densities: Curves  # "posterior", "data", and "prior" if it is proper
    prediction: Interval  # a new study's true effect; the estimate is the median
    prediction_without_prior: Interval
    prediction_probability: float | None  # that a new study's true effect lies in the claim
    scale_sensitivity: Curves | None  # the claim's probability, "posterior" and "data"
    tipping_scale: float | None  # the nearest `between_sd_scale` at which the claim flips
    tipping_scale_without_prior: float | None

    @property
    def has_few_studies(self) -> bool:
        return len(self.studies) < MIN_STUDIES_FOR_FLAT_PRIOR

    @property
    def participant_count(self) -> float:
        """0 unless the studies are counts."""
        counts = (study.counts for study in self.studies if study.counts)
        return sum(arms.treatment.trials + arms.control.trials for arms in counts)

    @property
    def plotted_studies(self) -> list[StudyResult]:
        """Those of greatest weight that fit on a page, in the table's order."""
        indices = sorted(range(len(self.studies)), key=lambda index: -self.studies[index].weight)
        return [self.studies[index] for index in sorted(indices[:_MAX_PLOTTED_STUDIES])]
