"""Computes the diagnostics of one detailed row."""

from dataclasses import replace

from priorlens.binding.segments import find_row_segment
from priorlens.core import verdict
from priorlens.core.assessment import compute_support
from priorlens.core.claim import Claim
from priorlens.core.posteriors.study import Study
from priorlens.core.tipping_df import find_tipping_df
from priorlens.evaluation.analysis_result import AnalysisResult
from priorlens.evaluation.plot_data import StudyPlots
from priorlens.evaluation.sensitivity import RowSensitivity
from priorlens.results.alternative import REFERENCE_PRIOR, STATED_PRIOR
from priorlens.results.details import RowDetail
from priorlens.results.likelihoods import NormalMetadata
from priorlens.results.rules import PriorSource, Rules


def build_row_detail(
    analysis: AnalysisResult, row: int, reason: str, sensitivity: RowSensitivity, rules: Rules
) -> RowDetail:
    bound = analysis.bound
    detail = RowDetail(row, analysis.table.row(row, named=True), reason)
    if (segment := find_row_segment(bound.segments, row)) is None:
        return detail
    study, claim = segment.study, analysis.get_claim(segment.rows)
    in_depth = reason in ("single", "highlight")
    location = analysis.spec.location
    plots = StudyPlots(study, claim, in_depth, rules.interval, bound.ratio_scale, location)
    detail = replace(
        detail,
        plots=plots,
        diagnostics=study.compute_detail(claim, rules, in_depth),
        uses_fallback_prior=segment.source == PriorSource.FALLBACK,
        sensitivity=tuple(sensitivity.priors),
        alternatives=tuple(
            result
            for result in sensitivity.priors
            if result.alternative not in (STATED_PRIOR, REFERENCE_PRIOR)
            and result.threshold == sensitivity.priors[0].threshold
        ),
        assumptions=tuple(sensitivity.assumptions),
    )
    if claim is None:
        return detail
    likelihood = detail.diagnostics.likelihood
    if not bound.is_table and type(likelihood) is NormalMetadata:  # not its t subclass
        tipping_df = find_tipping_df(likelihood.estimate, likelihood.se, claim, rules)
        detail = replace(detail, tipping_df=tipping_df)
    return _add_support(detail, study, claim, rules)


def _add_support(detail: RowDetail, study: Study, claim: Claim, rules: Rules) -> RowDetail:
    support = compute_support(study, study.get_views(), claim)
    is_borderline = verdict.flag_borderline_views(support, claim, rules)
    return replace(
        detail,
        supported_by_data=bool(claim.is_supported(support.data).all()),
        data_support_complement=bool(
            support.get_complement().is_data_sufficient(claim, rules).all()
        ),
        borderline_view=next((view for view, flag in is_borderline.items() if flag.all()), None),
    )
