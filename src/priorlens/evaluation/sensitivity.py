"""The results by prior and threshold of the detailed rows, and the `sensitivity` table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle

import numpy as np
import polars as pl
from scipy.special import expit

from priorlens.binding.bound_analysis import Segment
from priorlens.binding.segments import restrict_segments
from priorlens.core.claim import Claim
from priorlens.core.distributions.distribution import Distribution
from priorlens.core.distributions.odds import Odds
from priorlens.core.distributions.prior import Prior
from priorlens.core.numerics.rows import Array, to_scalar
from priorlens.evaluation.analysis_result import AnalysisResult
from priorlens.evaluation.chunks import MISSING_CODE
from priorlens.evaluation.prior_definitions import PriorValues, define_prior, format_prior_name
from priorlens.evaluation.results_by_prior import summarize_posterior
from priorlens.evaluation.results_table import convert_threshold, format_claim
from priorlens.results.alternative import (
    REFERENCE_PRIOR,
    STATED_PRIOR,
    Alternative,
    AlternativeResult,
)
from priorlens.results.prior_part import PriorPart
from priorlens.results.rules import Rules
from priorlens.results.tables import TABLE_DTYPES


@dataclass
class RowSensitivity:
    """Ordered by prior, each at the claim's threshold and then at `other_thresholds`."""

    priors: list[AlternativeResult] = field(default_factory=list)
    assumptions: list[AlternativeResult] = field(default_factory=list)  # at the claim's threshold


def compute_sensitivity(
    analysis: AnalysisResult, rows: Sequence[int], rules: Rules
) -> dict[int, RowSensitivity]:
    builder = _SensitivityBuilder(analysis, rules, {row: RowSensitivity() for row in rows})
    sorted_rows = np.sort(np.array(rows, int))
    # Under `side: prior` a row can lack a side, and so a claim.
    has_side = analysis.side[sorted_rows] != MISSING_CODE
    for subset in (sorted_rows[has_side], sorted_rows[~has_side]):
        if len(subset):
            builder.add_rows(subset)
    return builder.results


@dataclass(frozen=True)
class _SensitivityBuilder:
    analysis: AnalysisResult
    rules: Rules
    results: dict[int, RowSensitivity]

    def add_rows(self, rows: Array) -> None:
        bound = self.analysis.bound
        segments = list(restrict_segments(bound.segments, rows))
        for segment in segments:
            self._add_specified_prior(STATED_PRIOR, segment)
            self._add_reference_prior(segment)
        for alternative, others in bound.alternatives.items():
            for segment in restrict_segments(others, rows):
                self._add_specified_prior(alternative, segment)
        for segment in segments:
            self._add_generated_priors(segment)
        for alternative, others in bound.assumptions.items():
            for segment in restrict_segments(others, rows):
                self._add_assumption(alternative, segment)

    def _add_specified_prior(self, alternative: Alternative, segment: Segment) -> None:
        prior, _, posterior = segment.study.get_views()
        for index, results in self._summarize(alternative, posterior, segment.rows):
            study = segment.study.take(np.array([index]))
            probability = _get_probability(prior, index)
            values = PriorValues(study.get_prior_parts(), probability, study.get_arm_prior_parts())
            self._add_prior(segment.rows[index], results, values)

    def _add_reference_prior(self, segment: Segment) -> None:
        if (data_view := segment.study.get_views().data) is None:
            return
        study, rows = segment.study, segment.rows
        flags = [
            claim and study.flag_unresolved(claim) for claim in _list_claims(self.analysis, rows)
        ]
        for index, results in self._summarize(REFERENCE_PRIOR, data_view, rows):
            if not self.analysis.is_usable[rows[index]]:
                continue
            for result, is_unresolved in zip(results, flags, strict=True):
                if isinstance(is_unresolved, np.ndarray) and is_unresolved[index]:
                    result = replace(result, probability=None, holds=None)
                self.results[rows[index]].priors.append(
                    replace(result, definition=study.reference_prior)
                )

    def _add_generated_priors(self, segment: Segment) -> None:
        claim = self.analysis.get_claim(segment.rows)
        for alternative, generated in segment.study.get_alternative_posteriors(claim).items():
            exists, prior = (
                np.broadcast_to(generated.exists, len(segment.rows)),
                generated.prior,
            )
            if not exists.any():
                continue
            for index, results in self._summarize(alternative, generated.posterior, segment.rows):
                if exists[index]:
                    values = PriorValues(
                        _describe_parts(prior, index), _get_probability(prior, index)
                    )
                    self._add_prior(segment.rows[index], results, values)

    def _add_assumption(self, alternative: Alternative, segment: Segment) -> None:
        posterior = segment.study.get_views().posterior
        for index, results in self._summarize(alternative, posterior, segment.rows):
            self.results[segment.rows[index]].assumptions.append(results[0])

    def _add_prior(self, row: int, results: list[AlternativeResult], values: PriorValues) -> None:
        definition = define_prior(results[0].alternative, values, self.analysis.bound)
        self.results[row].priors += [
            replace(
                result,
                definition=definition,
                parts=values.parts,
                prior_probability=values.probability,
            )
            for result in results
        ]

    def _summarize(
        self, alternative: Alternative, posterior: Distribution, rows: Array
    ) -> Iterator[tuple[int, list[AlternativeResult]]]:
        """For each index into `rows`, one result for each threshold."""
        analysis, bound = self.analysis, self.analysis.bound
        claims = _list_claims(analysis, rows)
        by_claim = summarize_posterior(
            posterior, claims, len(rows), self.rules.interval, bound.ratio_scale
        )
        for index, row in enumerate(rows):
            results = []
            for claim, by_row in zip(claims, by_claim, strict=True):
                values = by_row[index]
                if not analysis.is_usable[row]:
                    values["holds"] = None
                if claim and claim.kind not in ("present", "absent"):
                    boundary = to_scalar(claim.take(np.array([index])).boundary)
                    values["threshold"] = convert_threshold(claim.threshold, bound.ratio_scale)
                    values["boundary"] = convert_threshold(boundary, bound.ratio_scale)
                results.append(AlternativeResult(alternative, **values))
            yield index, results


def _list_claims(analysis: AnalysisResult, rows: Array) -> list[Claim | None]:
    if (claim := analysis.get_claim(rows)) is None:
        return [None]
    thresholds = dict.fromkeys((claim.threshold, *analysis.bound.other_thresholds))
    return [replace(claim, threshold=threshold) for threshold in thresholds]


def _describe_parts(prior: Distribution | None, index: int) -> tuple[PriorPart, ...]:
    return prior.take(np.array([index])).describe_parts() if isinstance(prior, Prior) else ()


def _get_probability(prior: Distribution | None, index: int) -> float | None:
    if not isinstance(prior, Odds):
        return None
    return to_scalar(expit(prior.take(np.array([index])).present))


def build_sensitivity_table(
    analysis: AnalysisResult, sensitivity: Mapping[int, RowSensitivity]
) -> pl.DataFrame:
    bound, records = analysis.bound, []
    for row, results in sensitivity.items():
        claims = [
            claim and format_claim(claim, analysis.side[row], bound.ratio_scale)
            for claim in _list_claims(analysis, np.array([row]))
        ]
        records += [
            (
                analysis.name,
                bound.items[row],
                format_prior_name(result.alternative),
                result.definition,
                result.threshold,
                result.mean,
                result.lower,
                result.upper,
                result.probability,
                result.holds,
                claim,
            )
            for result, claim in zip(results.priors, cycle(claims), strict=False)
        ]
    return pl.DataFrame(records, TABLE_DTYPES["sensitivity"], orient="row")
