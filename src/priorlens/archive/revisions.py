"""What each revision of the method changed. No earlier method is kept.

`verify` accepts a difference from an older record only if an entry here covers its analysis, its
row and its column. When a released result changes, increment CURRENT_REVISION and add an entry that
covers only that change. A difference is listed under the first entry that covers it.
"""

from collections.abc import Iterable

import polars as pl

from priorlens.archive import traits
from priorlens.archive.comparison import Explanation
from priorlens.archive.method_change import (
    DATA_SUMMARY,
    DERIVED_COLUMNS,
    PRIOR_SUMMARY,
    RESULT_COLUMNS,
    ROWS,
    MethodChange,
    has_changed,
    is_emptied,
    is_transition,
    recomputed,
    stored,
)
from priorlens.errors import InputError
from priorlens.evaluation.analysis_result import AnalysisResult
from priorlens.results.draws import DrawsExclusion

CURRENT_REVISION = 2

_UNRESOLVED = [DrawsExclusion.UNRESOLVED.value, DrawsExclusion.REFIT_UNRESOLVED.value]
_CLEARED_FOR_DRAWS = (
    *("verdict", "reason", "data_contradict", "data_probability", "variance_ratio"),
    *("tipping_weight", "robust_to_alternatives"),
)
_WAS_EXCLUDED = stored("verdict") == "not-assessed"
_IS_EXCLUDED = recomputed("verdict") == "not-assessed"
_HAS_OTHER_PRIOR = has_changed("posterior_mean", "posterior_probability") & has_changed(
    "prior_mean", "prior_probability"
)

CHANGES = {
    2: (
        # How the data and the priors are read
        MethodChange(
            "a table's rows are identified by another column, such as an id column placed last",
            lambda analysis: traits.has_data_metadata(analysis, "has_inner_id"),
            (*ROWS, *RESULT_COLUMNS),
            _HAS_OTHER_PRIOR,
            changes_adjustment=True,
        ),
        MethodChange(
            "a prior's table is matched by another column, such as an id column placed last",
            lambda analysis: traits.has_prior_metadata(analysis, "has_inner_id"),
            RESULT_COLUMNS,
            _HAS_OTHER_PRIOR,
            changes_adjustment=True,
        ),
        MethodChange(
            "a prior's sign follows the data's effect allele",
            lambda analysis: traits.has_prior_metadata(analysis, "alleles"),
            RESULT_COLUMNS,
            _HAS_OTHER_PRIOR,
            changes_adjustment=True,
        ),
        MethodChange(
            "a standard error of the ratio itself is converted to that of its log",
            lambda analysis: traits.has_metadata(analysis, "is_se_of_ratio"),
            RESULT_COLUMNS,
            has_changed("posterior_sd"),
        ),
        MethodChange(
            "a p-value of 0 is taken as a bound",
            lambda analysis: traits.has_metadata(analysis, "zero_p_value_count"),
            RESULT_COLUMNS,
            has_changed("posterior_sd"),
            changes_adjustment=True,
        ),
        MethodChange(
            "gene sets match by `label` where that finds more members",
            traits.has_labelled_gene_sets,
            (*ROWS, "label", *RESULT_COLUMNS),
        ),
        # Likelihoods and priors
        MethodChange(
            "estimates with degrees of freedom have their own SE and a Student t likelihood",
            traits.has_t_data,
            (*DATA_SUMMARY[1:], *DERIVED_COLUMNS),
        ),
        MethodChange(
            "a prior from estimates with degrees of freedom has their own SE, and is a Student t",
            traits.has_t_estimates_as_prior,
            (*PRIOR_SUMMARY, *DERIVED_COLUMNS),
        ),
        MethodChange(
            "rows are assessed by the SE that their test statistic gives",
            lambda analysis: (
                traits.has_t_data(analysis) or traits.has_t_estimates_as_prior(analysis)
            ),
            RESULT_COLUMNS,
            _WAS_EXCLUDED != _IS_EXCLUDED,
        ),
        MethodChange(
            "two arms' counts have an exact binomial likelihood, with nothing added to a cell",
            traits.has_two_arms,
            RESULT_COLUMNS,
        ),
        MethodChange(
            "an earlier study's counts give a risk ratio if `unit` says so",
            traits.has_risk_ratio_prior,
            (*PRIOR_SUMMARY, *DERIVED_COLUMNS),
        ),
        MethodChange(
            "the zero-centred prior of DESeq2's lfcShrink is recovered and audited, "
            "since its lfcSE is not a posterior SD",
            lambda analysis: analysis.bound.prior.kind == "shrinkage",
            (*PRIOR_SUMMARY, *DERIVED_COLUMNS),
        ),
        MethodChange(
            "Student t and learned priors are integrated by another quadrature",
            traits.has_integrated_prior,
            (*PRIOR_SUMMARY, *DERIVED_COLUMNS),
            max_relative_change=1e-4,
        ),
        # Variants
        MethodChange(
            "a VCF record that failed its caller's filter is not assessed",
            lambda analysis: analysis.table["reason"].str.contains("caller's filter").any(),
            RESULT_COLUMNS,
            recomputed("reason").str.contains("caller's filter"),
        ),
        MethodChange(
            "read counts follow the VCF specification at split sites, special alleles and gaps",
            lambda analysis: traits.has_data_metadata(analysis, "irregular_count"),
            RESULT_COLUMNS,
            has_changed("log_likelihood_ratio"),
            changes_adjustment=True,
        ),
        MethodChange(
            "loci match in any valid spelling",
            lambda analysis: (
                analysis.spec.model == "variant" and analysis.bound.prior.kind == "table"
            ),
            RESULT_COLUMNS,
            _HAS_OTHER_PRIOR,
        ),
        # Draws
        MethodChange(
            "draws are read with their weights, groups, order and actual warm-up",
            lambda analysis: traits.has_data_metadata(analysis, "is_irregular"),
            (*ROWS, *RESULT_COLUMNS),
        ),
        MethodChange(
            "a `log_prior` named after a parameter is the term of ArviZ's log_prior group",
            traits.has_log_prior_term,
            (*DATA_SUMMARY, *DERIVED_COLUMNS),
        ),
        MethodChange(
            "a parameter with a dot in its name keeps that name",
            traits.has_dotted_parameter,
            ROWS,
        ),
        MethodChange(
            "a parameter is not assessed if too few effective draws settle its verdict",
            traits.has_draws,
            (*DATA_SUMMARY, *_CLEARED_FOR_DRAWS),
            recomputed("reason").is_in(_UNRESOLVED),
        ),
        *(
            MethodChange(
                "an interval's end is empty where reweighted draws cannot reach it",
                traits.has_draws,
                [column],
                is_emptied(column),
            )
            for column in ("data_lower", "data_upper")
        ),
        MethodChange(
            "draws are in conflict if they are sensitive to both the prior and the likelihood",
            traits.has_draws,
            ["conflict"],
            stored("conflict").is_null(),
        ),
        MethodChange(
            "power-scaling has less rounding error",
            traits.has_draws,
            ["prior_sensitivity", "likelihood_sensitivity"],
            max_relative_change=1e-6,
        ),
        # Verdicts and adjustment
        MethodChange(
            "in a table, the data suffice only if they also pass the false discovery rate",
            lambda analysis: analysis.uses_data_q,
            ["verdict"],
            is_transition("data-driven", "weak-evidence")
            | is_transition("concordant", "joint")
            | is_transition("prior-suppressed", "unsupported", "data-weakened"),
        ),
        MethodChange(
            "a claim is no longer prior-dominated just because the prior suffices, "
            "if the data have most of the weight",
            lambda analysis: True,
            ["verdict"],
            is_transition("prior-dominated", "joint", "weak-evidence")
            & (recomputed("weight") == "data"),
        ),
        MethodChange(
            "data_q does not depend on the prior, and is the tool's own for the tool's test",
            traits.has_revised_data_q,
            ["data_q"],
        ),
        MethodChange(
            "in a table that was cut at a p-value, conflict is adjusted for every row tested",
            lambda analysis: analysis.bound.tests and analysis.bound.tests.is_cut,
            ["conflict", "conflict_q"],
        ),
        *(
            MethodChange(
                f"{column} is given for more kinds of prior",
                lambda analysis: True,
                [column],
                stored(column).is_null(),
            )
            for column in ("data_share", "prior_ess")
        ),
        MethodChange(
            "the reason for not assessing a row is worded differently",
            lambda analysis: True,
            ["reason"],
            _WAS_EXCLUDED & _IS_EXCLUDED,
        ),
    ),
}

# Parts of the messages with which each revision rejects input that the previous one accepted.
NEW_ERROR_FRAGMENTS = {
    2: (
        "appears to be cut at a p-value",
        "this row pools the other studies",
        "these estimates appear to be shrunken",
        "this appears to be limma's treat()",
        "the table has rows for several model terms",
        "these standard errors are about",
        "this column is named like a ratio",
        "these appear to be signed fold changes",
        "these estimates appear to be ratios",
        "these p-values are from a joint test",
        "this formula has never been calculated",
        "fewer than 1 degree of freedom",
        "the file may be truncated inside it",
        "`noise` includes the sample being called",
        "but the counts give the",
        "cannot be combined with two arms' counts",
        "this CmdStan row has",
        "no grouping column tells its rows apart",
        "the log prior varies with a grouping column",
        "names a parameter, whose draws are not a log density",
        "group has no such variable",
    ),
}


def list_explanations(analyses: Iterable[AnalysisResult], revision: int) -> list[Explanation]:
    """The changes since `revision`, each restricted to the analyses that it applies to."""
    analyses, explanations = list(analyses), []
    for change in (change for key in CHANGES if key > revision for change in CHANGES[key]):
        if names := [analysis.name for analysis in analyses if change.applies_to(analysis)]:
            explanations += change.build_explanations(pl.col("analysis").is_in(names))
    return explanations


def is_new_input_error(error: InputError, revision: int) -> bool:
    """Whether every issue of `error` is one that `revision` did not check for."""
    fragments = [
        fragment
        for key in NEW_ERROR_FRAGMENTS
        if key > revision
        for fragment in NEW_ERROR_FRAGMENTS[key]
    ]
    return all(any(text in issue.message for text in fragments) for issue in error.problems)
