"""The template context of one result."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from types import SimpleNamespace
from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup

from priorlens.report.context import estimates
from priorlens.report.context.estimates import Estimate
from priorlens.report.context.outcome import Outcome
from priorlens.report.context.sensitivity import SensitivityTable, build_sensitivity_table
from priorlens.report.context.tipping import TippingPoint, find_tipping_point
from priorlens.report.filters import numbers
from priorlens.report.wording import Wording
from priorlens.results.alternative import AlternativeResult
from priorlens.results.columns import PROBABILITY_COLUMNS, SUMMARY_COLUMNS
from priorlens.results.details import RowDetail, RowDiagnostics, RowPlots
from priorlens.results.inputs import PriorMetadata
from priorlens.results.likelihoods import LikelihoodMetadata
from priorlens.results.rules import SUPPORTED_VERDICTS

if TYPE_CHECKING:
    from priorlens.report.context.analysis import AnalysisView

_MIN_INFORMATIVE_LOG_RATIO = math.log(1.2)
_PROBABILITY_TOLERANCE = 1e-12


class DataStance(StrEnum):
    """What the data show about a claim, without the prior."""

    SUFFICIENT = "sufficient"
    UNADJUSTED = "unadjusted"  # sufficient only before adjustment for multiple testing
    WEAK = "weak"  # above the probability threshold, with too low a likelihood ratio
    INSUFFICIENT = "insufficient"
    OPPOSED = "opposed"  # sufficient for the complement of the claim


@dataclass(frozen=True)
class BayesFactors:
    """Log Bayes factors with the scale of the prior halved and doubled."""

    halved: float
    doubled: float


@dataclass(eq=False, repr=False)
class ClaimView:
    """One row of the results. `view` is always "prior", "data" or "posterior"."""

    analysis: AnalysisView
    detail: RowDetail

    @cached_property
    def wording(self) -> Wording:
        return self.analysis.bind_wording(self)

    @cached_property
    def row(self) -> SimpleNamespace:
        return SimpleNamespace(**self.detail.row)

    @property
    def diagnostics(self) -> RowDiagnostics:
        return self.detail.diagnostics

    @property
    def likelihood(self) -> LikelihoodMetadata | None:
        return self.diagnostics.likelihood

    @property
    def plots(self) -> RowPlots | None:
        return self.detail.plots

    @property
    def label(self) -> Markup:
        """The phrase for the outcome."""
        return Markup(self.wording.label(self.outcome))

    @property
    def views(self) -> list[str]:
        """The views that have a result."""
        row = self.detail.row
        return [
            view
            for view, probability in PROBABILITY_COLUMNS.items()
            if any(row[column] is not None for column in (probability, *SUMMARY_COLUMNS[view]))
        ]

    @property
    def name(self) -> str:
        return self.detail.name if self.analysis.is_table else self.analysis.name

    @property
    def anchor(self) -> str:
        return f"claim-{self.analysis.number}-{self.detail.index}"

    @cached_property
    def outcome(self) -> Outcome:
        return Outcome(self.analysis.outcomes[self.detail.index])

    @property
    def is_judged(self) -> bool:
        return self.outcome not in (Outcome.ESTIMATE, Outcome.NOT_ASSESSED)

    @property
    def is_supported(self) -> bool:
        return self.row.verdict in SUPPORTED_VERDICTS

    @property
    def is_doubtful(self) -> bool:
        """The prior decides the outcome, the evidence is weak, or prior and data conflict."""
        return self.outcome.is_doubtful or bool(self.row.conflict)

    @property
    def is_opposite_supported(self) -> bool:
        """The claim is a direction, and the posterior meets the criterion for the other one."""
        is_direction = self.is_judged and self.is_at_null and self.region in ("above", "below")
        if not is_direction or self.null_prior:
            return False
        return bool(1 - self.row.posterior_probability > self.level)

    @property
    def is_conclusive(self) -> bool:
        """The evidence rules out one of two states, so that no prior can matter."""
        is_binary = self.is_judged and bool(self.diagnostics.log_odds_terms)
        return is_binary and math.isinf(self.row.log_likelihood_ratio)

    @property
    def data_stance(self) -> DataStance:
        if self.outcome in (Outcome.BOTH, Outcome.DATA_ONLY):
            return DataStance.SUFFICIENT
        if self.outcome in (Outcome.UNADJUSTED, Outcome.NEITHER_UNADJUSTED):
            return DataStance.UNADJUSTED
        if self.detail.data_support_complement:
            return DataStance.OPPOSED
        return DataStance.WEAK if self.detail.supported_by_data else DataStance.INSUFFICIENT

    @property
    def level(self) -> float | None:
        return self.analysis.claim.level if self.analysis.claim else None

    @cached_property
    def region(self) -> str | None:
        """The claim on its judged side: above, below, within, beyond, present or absent."""
        return self.row.claim.split()[0] if self.row.claim else None

    @cached_property
    def threshold(self) -> float | None:
        """The boundary of `region`; for `within` and `beyond`, the upper one."""
        claim = self.analysis.claim
        if claim is None or claim.threshold is None:
            return None
        is_mirrored = claim.kind == "beyond" and self.region == "below"
        return self.analysis.mirror(claim.threshold) if is_mirrored else claim.threshold

    @property
    def boundaries(self) -> tuple[float, ...]:
        """Every boundary of `region`, in increasing order."""
        if self.threshold is None:
            return ()
        if self.region == "within":
            return self.analysis.mirror(self.threshold), self.threshold
        return (self.threshold,)

    @property
    def is_at_null(self) -> bool:
        return self.threshold == self.analysis.null_value

    def get_probability_format(self, view: str | None = None) -> numbers.ProbabilityFormat:
        """Draws resolve no tail under their own bound; with no `view`, the coarsest applies."""
        bounds = getattr(self.likelihood, "resolutions", {})
        resolution = bounds.get(view, 0.0) if view else max(bounds.values(), default=0.0)
        return self.analysis.get_probability_format(resolution)

    def probability(self, view: str, short: bool = False) -> Markup | None:
        """The claim's probability: "over 99.99%", or with `short`, ">99.99%"."""
        if (value := self.detail.row[PROBABILITY_COLUMNS[view]]) is None:
            return None
        formatter = self.get_probability_format(view)
        return formatter.format_short(value) if short else formatter.format(value)

    @property
    def is_supported_across_interval(self) -> bool:
        """A one-sided criterion is met although the two-sided interval includes the boundary."""
        lower, upper = self.row.posterior_lower, self.row.posterior_upper
        if not self.is_supported or self.region not in ("above", "below") or None in (lower, upper):
            return False
        return bool(lower < self.threshold < upper)

    @property
    def has_equal_probabilities(self) -> bool:
        """The claim's probability prints the same with and without the prior."""
        return self.probability("data") == self.probability("posterior")

    @property
    def has_weight_curve(self) -> bool:
        """Discounting the prior changes the claim's probability enough to be plotted."""
        if not self.is_judged or self.null_prior or self.has_equal_probabilities:
            return False
        return self.plots is not None and self.plots.weight_sensitivity is not None

    def exceeds_level(self, view: str) -> bool:
        """The claim's probability in `view` is above the probability threshold."""
        if view == "posterior" and self.is_judged:
            return self.is_supported
        probability = self.detail.row[PROBABILITY_COLUMNS[view]]
        return probability is not None and bool(
            probability > (self.level or 1) + _PROBABILITY_TOLERANCE
        )

    def format_value(self, value: float, view: str = "posterior") -> Markup:
        return estimates.format_value(self, value, view)

    def format_estimate(
        self, centre: float | None, lower: float | None, upper: float | None, view: str
    ) -> Estimate | None:
        return estimates.format_estimate(self, centre, lower, upper, view)

    def estimate(self, view: str) -> Estimate | None:
        centre, _, lower, upper = (self.detail.row[column] for column in SUMMARY_COLUMNS[view])
        return self.format_estimate(centre, lower, upper, view)

    @property
    def prior_share(self) -> Markup | None:
        """The prior's share of the result: one minus `data_share`."""
        return self.format_prior_share()

    def format_prior_share(self, short: bool = False) -> Markup | None:
        if self.row.data_share is None or self.wording.prior_is_known:
            return None
        return numbers.format_whole_percent(1 - self.row.data_share, short)

    @property
    def has_proper_prior(self) -> bool:
        return self.row.prior_upper is not None and math.isfinite(self.row.prior_upper)

    @property
    def null_prior(self) -> float | None:
        """The prior probability of the point mass at no effect."""
        masses = (part.prior_weight for part in self.diagnostics.parts if part.kind == "point")
        return next(masses, None)

    @property
    def bayes_factors_by_scale(self) -> BayesFactors | None:
        if (curves := self.diagnostics.log_bayes_factors) is None:
            return None
        halved, doubled = np.interp([0.5, 2], curves.x, curves.y["log_bayes_factor"])
        return BayesFactors(halved, doubled)

    @property
    def own_prior(self) -> PriorMetadata | None:
        """The row's entry among the priors that were typed or tabulated by name."""
        priors = self.analysis.prior.rows
        return priors.get(self.row.item) or priors.get(self.row.label)

    @property
    def borderline_view(self) -> str | None:
        """For a borderline result, the view that is near its cut-off: "posterior" or "data"."""
        return self.detail.borderline_view if self.row.borderline else None

    def _find_deciding_results(
        self, results: Iterable[AlternativeResult]
    ) -> list[AlternativeResult]:
        if not self.is_judged:
            return []
        return [result for result in results if result.holds not in (None, self.is_supported)]

    @property
    def deciding_assumptions(self) -> list[AlternativeResult]:
        """The varied assumptions under which the outcome differs."""
        return self._find_deciding_results(self.detail.assumptions)

    @property
    def deciding_priors(self) -> list[AlternativeResult]:
        """The priors under which the outcome differs.

        Generated ones count only for a claim that would otherwise seem independent of the prior.
        """
        results = self._find_deciding_results(self.detail.alternatives)
        is_independent = self.outcome is Outcome.BOTH and self.analysis.is_continuous
        return [result for result in results if is_independent or result.alternative.is_specified]

    def odds(self, view: str) -> Markup:
        """Of a claim of presence or absence; for "data", the likelihood ratio."""
        prior, *evidence = self.diagnostics.log_odds_terms
        terms = {"prior": [prior], "data": evidence, "posterior": [prior, *evidence]}[view]
        return numbers.format_ratio(sum(terms))

    @property
    def is_uninformative(self) -> bool:
        """The likelihood ratio is too close to 1 to be said to favour either side."""
        return bool(abs(self.row.log_likelihood_ratio) < _MIN_INFORMATIVE_LOG_RATIO)

    @property
    def likelihood_ratio(self) -> Markup | None:
        """In favour of the claim."""
        if (log_ratio := self.row.log_likelihood_ratio) is None:
            return None
        return numbers.format_ratio(log_ratio, (1, self.analysis.rules.sufficient_likelihood_ratio))

    @property
    def presence_log_ratio(self) -> float:
        """The log likelihood ratio of presence to absence, whichever state is claimed."""
        return float(self.row.log_likelihood_ratio * (-1 if self.region == "absent" else 1))

    @property
    def presence_prior(self) -> float:
        """The prior probability of presence, whichever state is claimed."""
        probability = float(self.row.prior_probability)
        return 1 - probability if self.region == "absent" else probability

    @property
    def has_inflated_error_rate(self) -> bool:
        """A supported claim whose type I error rate is over twice the threshold's nominal rate."""
        rate = self.row.false_claim_rate
        if not self.is_supported or rate is None or self.is_conclusive:
            return False
        return bool(rate > min(2 * self.analysis.nominal_error_rate, 0.5))

    @property
    def is_predetermined(self) -> bool:
        """Every possible result of the assays gives the same outcome."""
        rate = self.row.false_claim_rate
        if rate is None or self.likelihood is None or self.likelihood.kind != "assays":
            return False
        return bool(rate > 1 - _PROBABILITY_TOLERANCE if self.is_supported else rate == 0)

    @property
    def tipping_df(self) -> int | None:
        """For a standard error taken as known, the largest df at which the data do not suffice."""
        return self.detail.tipping_df if self.row.data_df is None else None

    @property
    def tipping_events(self) -> int | None:
        """The nearest count of events that would change the outcome."""
        trials = getattr(self.likelihood, "trials", math.inf)
        size = getattr(self.likelihood, "exposure", trials)
        if math.isinf(size) or self.row.tipping_result is None:
            return None
        events = round(self.row.tipping_result * size)
        return events if 0 <= events <= trials else None

    @cached_property
    def tipping_point(self) -> TippingPoint | None:
        return find_tipping_point(self) if self.is_judged and not self.is_conclusive else None

    @property
    def has_other_thresholds(self) -> bool:
        return self.sensitivity is not None and len(self.sensitivity.thresholds) > 1

    @cached_property
    def sensitivity(self) -> SensitivityTable | None:
        return build_sensitivity_table(self)
