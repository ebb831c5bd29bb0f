"""Predicates that select the analyses to which a change of method applies."""

from priorlens.evaluation.analysis_result import AnalysisResult
from priorlens.models.shared.arm_counts import find_unit_measure
from priorlens.results.inputs import PriorMetadata


def _list_priors(analysis: AnalysisResult) -> list[PriorMetadata]:
    priors = [analysis.bound.prior, *analysis.bound.alternative_priors.values()]
    return [*priors, *(prior.fallback for prior in priors if prior.fallback)]


def has_data_metadata(analysis: AnalysisResult, key: str) -> bool:
    """Whether the data's reader set this key of its metadata."""
    return bool(analysis.bound.data.metadata.get(key))


def has_prior_metadata(analysis: AnalysisResult, key: str) -> bool:
    return any(prior.provenance.metadata.get(key) for prior in _list_priors(analysis))


def has_metadata(analysis: AnalysisResult, key: str) -> bool:
    return has_data_metadata(analysis, key) or has_prior_metadata(analysis, key)


def has_t_data(analysis: AnalysisResult) -> bool:
    return has_data_metadata(analysis, "df") or analysis.bound.data.method == "statistic"


def has_t_estimates_as_prior(analysis: AnalysisResult) -> bool:
    """A pooled prior comes from the data's own estimates, and a robust one's scale may."""
    return any(
        prior.provenance.metadata.get("df")
        or prior.provenance.method == "statistic"
        or (has_t_data(analysis) and (prior.kind == "pooled" or "robust" in prior.modifiers))
        for prior in _list_priors(analysis)
    )


def has_integrated_prior(analysis: AnalysisResult) -> bool:
    """A Student t prior, or one learned by a hierarchical model."""
    return any(
        "df" in values or prior.kind in ("history", "pooled")
        for prior in _list_priors(analysis)
        for values in (prior.modifiers, *prior.specified_components)
    )


def has_two_arms(analysis: AnalysisResult) -> bool:
    return analysis.bound.data.method == "arms"


def has_risk_ratio_prior(analysis: AnalysisResult) -> bool:
    has_counts = any("zero_cells" in prior.provenance.metadata for prior in _list_priors(analysis))
    return has_counts and find_unit_measure(analysis.spec.unit) == "risk_ratio"


def has_labelled_gene_sets(analysis: AnalysisResult) -> bool:
    label = analysis.spec.label or getattr(getattr(analysis.spec, "data", None), "label", None)
    return has_data_metadata(analysis, "gene_sets") and label is not None


def has_revised_data_q(analysis: AnalysisResult) -> bool:
    """Otherwise it is still the adjustment of every row's one-sided p-value."""
    claim, adjustment, table = analysis.bound.claim, analysis.adjustment, analysis.table
    is_either_side = claim is not None and claim.is_either_side
    is_partial = table["reason"].count() > 0
    return (
        is_either_side or is_partial or bool(adjustment and adjustment.test_count != table.height)
    )


def has_draws(analysis: AnalysisResult) -> bool:
    return analysis.spec.model == "draws"


def has_log_prior_term(analysis: AnalysisResult) -> bool:
    is_arviz = has_draws(analysis) and analysis.bound.data.tool == "ArviZ"
    data = getattr(analysis.spec, "data", None)
    names = getattr(data, "log_prior", None) or ()
    return is_arviz and any(name.text not in ("lprior", "log_prior") for name in names)


def has_dotted_parameter(analysis: AnalysisResult) -> bool:
    return has_draws(analysis) and analysis.table["item"].str.contains(r"\.[0-9]+$").any()
