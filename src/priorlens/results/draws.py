"""Results that only a fitted model has."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from priorlens.results.details import Array
from priorlens.results.likelihoods import LikelihoodMetadata

SENSITIVITY_THRESHOLD = 0.05  # priorsense's default
MIN_ADVISED_ESS = 400  # Vehtari et al. 2021
_MAX_DISPLAYED_TERMS = 4
_REFIT_ADVICE = "refit under weak priors and give that as `reference`"


class DataViewMethod(StrEnum):
    """How the result without the prior was obtained, or why it was not."""

    REWEIGHTED = "reweighted"
    REFIT = "refit"
    NO_LOG_PRIOR = "no_log_prior"
    UNRELIABLE = "unreliable"


class DrawsExclusion(StrEnum):
    """Why a parameter is not assessed, as the `reason` column gives it."""

    CONSTANT = "the parameter has the same value in every draw"
    NOT_CONVERGED = "the chains have not converged"
    DEGENERATE_WEIGHTS = "`.log_weight` leaves too few effective draws"
    REFIT_NOT_CONVERGED = "the refit has not converged"
    NO_LOG_PRIOR = f"the draws hold no log prior; {_REFIT_ADVICE}"
    UNRELIABLE = f"reweighting the draws is not reliable; {_REFIT_ADVICE}"
    UNRESOLVED = f"too few effective draws settle the verdict; {_REFIT_ADVICE}"
    REFIT_UNRESOLVED = "too few effective draws settle the verdict; run the refit for longer"


@dataclass(frozen=True)
class DrawsMetadata(LikelihoodMetadata):
    kind = "draws"
    resolutions: Mapping[str, float]  # by view: the smallest probability that its draws can show


@dataclass(frozen=True)
class SamplerSummary:
    chain_count: int
    draw_count: int  # in all chains
    warmup_count: int
    divergence_count: int | None  # None if the files do not record divergences
    max_rhat: float | None  # None if every parameter is constant
    weighted_size: float | None  # the effective size of `.log_weight`, if the draws have it


@dataclass(frozen=True)
class DataViewSummary:
    method: DataViewMethod
    pareto_k: float | None = None
    effective_size: float | None = None  # of the weights that remove the prior
    refit: SamplerSummary | None = None


@dataclass(frozen=True)
class ParameterDiagnostics:
    index: int  # in the analysis's table
    name: str
    exclusion: DrawsExclusion | None
    rhat: float
    bulk_ess: float
    tail_ess: float
    prior_sensitivities: Mapping[str, float]  # by term of the log prior
    combined_sensitivity: float | None  # to the sum of the terms
    likelihood_sensitivity: float | None

    @property
    def influential_terms(self) -> list[str]:
        sensitivities = self.prior_sensitivities.items()
        return [term for term, value in sensitivities if value >= SENSITIVITY_THRESHOLD]

    @property
    def diagnosis(self) -> str | None:
        """As priorsense's, but `cancelling` if the terms matter singly and not together."""
        if self.combined_sensitivity is None or self.exclusion == DrawsExclusion.NOT_CONVERGED:
            return None
        if self.combined_sensitivity < SENSITIVITY_THRESHOLD:
            return "cancelling" if self.influential_terms else "insensitive"
        if self.likelihood_sensitivity is None:
            return "sensitive"
        return (
            "conflict" if self.likelihood_sensitivity >= SENSITIVITY_THRESHOLD else "strong_prior"
        )


@dataclass(frozen=True)
class PredictiveStatistic:
    statistic: str  # mean, sd, minimum or maximum
    observed: float
    replicated_lower: float
    replicated_median: float
    replicated_upper: float
    probability_at_least: float  # that a replicate's statistic is at least the observed one
    probability_at_most: float
    is_extreme: bool  # either probability is under half of 1 − `interval`

    @property
    def decimal_places(self) -> int:
        """Two significant figures of the half-width of the replicates' interval."""
        half_width = (self.replicated_upper - self.replicated_lower) / 2
        return max(1 - math.floor(math.log10(half_width or abs(self.observed) or 1)), 0)


@dataclass(frozen=True)
class PredictiveCheck:
    name: str  # of the replicated variable
    observation_count: int
    resolution: float  # the smallest probability that the draws can show
    statistics: tuple[PredictiveStatistic, ...]
    grid: Array
    observed_ecdf: Array
    replicated_ecdfs: tuple[Array, Array, Array]  # pointwise: lower, median and upper

    @property
    def extreme_statistics(self) -> list[PredictiveStatistic]:
        return [statistic for statistic in self.statistics if statistic.is_extreme]


@dataclass(frozen=True)
class DrawsSummary:
    sampler: SamplerSummary
    data_view: DataViewSummary
    prior_terms: tuple[str, ...]  # of the log prior
    terms_name_parameters: bool  # as in ArviZ's log_prior group
    prior_draw_count: int | None
    exclusion_counts: Mapping[DrawsExclusion, int]  # over all parameters
    converged_names: frozenset[str]
    # Of the parameters whose chains have converged; the names are most sensitive first.
    unassessed_supported_count: int  # not assessed, but their posterior meets the criterion
    sensitive_names: tuple[str, ...]  # to the whole prior
    conflicting_names: tuple[str, ...]
    parameters: tuple[ParameterDiagnostics, ...]  # the detailed ones that are not constant
    predictive_checks: tuple[PredictiveCheck, ...]
    sensitivity_threshold: float = SENSITIVITY_THRESHOLD

    @property
    def converged_count(self) -> int:
        return len(self.converged_names)

    @property
    def has_data_view(self) -> bool:
        return self.data_view.method in (DataViewMethod.REWEIGHTED, DataViewMethod.REFIT)

    @property
    def unresolved_count(self) -> int:
        return self.count_excluded("UNRESOLVED") + self.count_excluded("REFIT_UNRESOLVED")

    def count_excluded(self, name: str) -> int:
        """`name` is that of a DrawsExclusion."""
        return self.exclusion_counts.get(DrawsExclusion[name], 0)

    @property
    def has_likelihood(self) -> bool:
        return any(entry.likelihood_sensitivity is not None for entry in self.parameters)

    @property
    def displayed_terms(self) -> list[str]:
        """The terms of the log prior with the highest sensitivities, in their original order."""

        def get_max_sensitivity(term: str) -> float:
            return max((entry.prior_sensitivities[term] for entry in self.parameters), default=0)

        ranked = sorted(self.prior_terms, key=get_max_sensitivity, reverse=True)
        return [term for term in self.prior_terms if term in ranked[:_MAX_DISPLAYED_TERMS]]

    @property
    def influence(self) -> dict[str, list[str]]:
        """For each influential term, the detailed parameters by decreasing sensitivity to it."""
        return {
            term: [
                entry.name for entry in sorted(affected, key=lambda e: -e.prior_sensitivities[term])
            ]
            for term in self.prior_terms
            if (affected := [entry for entry in self.parameters if term in entry.influential_terms])
        }

    @property
    def poorly_sampled_names(self) -> list[str]:
        """Detailed parameters that have converged, but with few effective draws."""
        return [
            entry.name
            for entry in self.parameters
            if min(entry.bulk_ess, entry.tail_ess) < MIN_ADVISED_ESS
            and entry.exclusion != DrawsExclusion.NOT_CONVERGED
        ]
