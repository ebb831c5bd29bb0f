"""Builds the input of the documents. `evaluate` alone does not run this."""

import numpy as np

from priorlens.binding.bound_analysis import BoundAnalysis
from priorlens.evaluation.analysis_result import AnalysisResult
from priorlens.evaluation.numerics_guard import guard_numerics
from priorlens.evaluation.pipeline import Evaluation
from priorlens.evaluation.results_table import convert_threshold, decode_labels
from priorlens.evaluation.row_details import build_row_detail
from priorlens.evaluation.sensitivity import RowSensitivity
from priorlens.evaluation.table_checks import run_table_checks
from priorlens.results.analyses import (
    AnalysisFindings,
    ClaimMetadata,
    Findings,
    TableChecks,
)
from priorlens.results.rules import (
    DATA_SUPPORTS,
    Rules,
)


def _describe_claim(bound: BoundAnalysis) -> ClaimMetadata | None:
    if (claim := bound.claim) is None:
        return None
    if claim.kind in ("present", "absent"):
        return ClaimMetadata(claim.kind, None, claim.level)
    threshold, *others = (
        convert_threshold(value, bound.ratio_scale)
        for value in dict.fromkeys((claim.threshold, *bound.other_thresholds))
    )
    side = "prior" if claim.side_from_prior else None
    return ClaimMetadata(claim.kind, threshold, claim.level, side, tuple(others))


def _build_analysis_findings(
    analysis: AnalysisResult,
    detailed_rows: dict[int, str],
    sensitivity: dict[int, RowSensitivity],
    rules: Rules,
) -> AnalysisFindings:
    spec, bound, tests = analysis.spec, analysis.bound, analysis.bound.tests
    rows = np.fromiter(detailed_rows, int)
    with guard_numerics(spec.location):
        return AnalysisFindings(
            name=analysis.name,
            model=spec.model,
            unit=spec.unit,
            note=spec.note,
            ratio_scale=bound.ratio_scale,
            claim=_describe_claim(bound),
            data=bound.data,
            prior=bound.prior,
            is_table=bound.is_table,
            table=analysis.table,
            details=tuple(
                build_row_detail(analysis, row, reason, sensitivity[row], rules)
                for row, reason in detailed_rows.items()
            ),
            checks=run_table_checks(analysis, rules) if bound.is_table else TableChecks(),
            extensions={
                extension.name: extension.summarize(analysis.table, rows, rules)
                for extension in bound.extensions
            },
            multiplicity="fdr" if analysis.uses_data_q else "none",
            adjustment=analysis.adjustment,
            is_cut=bool(tests and tests.is_cut),
            p_value_cutoff=tests.p_value_cutoff if tests else None,
            is_cutoff_adjusted=bool(tests and tests.is_cutoff_adjusted),
            data_support=decode_labels(DATA_SUPPORTS, analysis.data_support),
            selection=bound.selection,
            group=bound.group,
            alternative_priors={
                str(alternative.value): prior
                for alternative, prior in bound.alternative_priors.items()
            },
        )


def build_findings(evaluation: Evaluation) -> Findings:
    settings, document = evaluation.settings, evaluation.document
    inputs = zip(evaluation.analyses, evaluation.detailed_rows, evaluation.sensitivity, strict=True)
    return Findings(
        document.title,
        tuple(document.authors),
        settings.rules,
        settings.layout,
        evaluation.table,
        tuple(_build_analysis_findings(*arguments, settings.rules) for arguments in inputs),
        evaluation.reported,
        evaluation.tables,
    )
