"""Computes the result columns that depend on one row alone."""

import numpy as np
from scipy.special import expit

from priorlens.core import verdict
from priorlens.core.claim import Claim
from priorlens.core.numerics.rows import Array, Columns
from priorlens.core.posteriors.study import UNKNOWN, Study, Views
from priorlens.core.verdict import Support
from priorlens.results.columns import PROBABILITY_COLUMNS, SUMMARY_COLUMNS
from priorlens.results.rules import VERDICTS, Rules, Verdict


def compute_support(study: Study, views: Views, claim: Claim) -> Support:
    prior, data, posterior = (view.log_odds(claim) if view else UNKNOWN for view in views)
    return Support(prior, data, posterior, study.log_likelihood_ratio(claim))


def assess_rows(
    study: Study, claim: Claim | None, rules: Rules, q_values: Array | None = None
) -> Columns:
    """Returns result columns, and also `side`, `holds` and `data_support`.

    With `q_values`, the data suffice only where these are under the false discovery rate.
    """
    views = study.get_views()
    columns = _summarize_views(views, rules.interval)
    if claim:
        side, support = _resolve_side(study, views, claim, rules)
        claim = claim.with_side(np.where(side < 0, -1, 1))
    columns |= study.compute_columns(views, claim, rules)
    if "data_share" in columns:
        columns["weight"] = verdict.classify_weights(columns["data_share"], rules)
    if claim is None:
        return columns | {"verdict": np.array([VERDICTS.index(Verdict.ESTIMATE_ONLY)])}
    data_support = verdict.classify_data_support(support, claim, rules, q_values)
    is_borderline = verdict.flag_borderline_views(support, claim, rules)
    return columns | {
        "side": side,
        "holds": claim.is_supported(support.posterior),
        "data_support": data_support,
        "verdict": verdict.assign_verdicts(
            support, data_support, columns.get("weight"), claim, rules
        ),
        "borderline": is_borderline["posterior"] | is_borderline["data"],
        "data_contradict": verdict.flag_data_contradiction(support, claim, rules),
        **{column: expit(getattr(support, view)) for view, column in PROBABILITY_COLUMNS.items()},
        "likelihood_ratio": np.exp(support.log_likelihood_ratio),
        "log_likelihood_ratio": support.log_likelihood_ratio + 0.0,  # normalises −0
    }


def _summarize_views(views: Views, interval: float) -> Columns:
    columns: Columns = {}
    for name, view in views._asdict().items():
        if view and (summary := view.summary(interval)):
            columns |= zip(SUMMARY_COLUMNS[name], summary, strict=True)
    if "data_se" in columns:
        ratio = (columns["posterior_sd"] / columns["data_se"]) ** 2
        columns["variance_ratio"] = np.where(np.isinf(columns["data_se"]), np.nan, ratio)
    if "prior_sd" in columns:
        columns["shift"] = (columns["posterior_mean"] - columns["prior_mean"]) / columns["prior_sd"]
        columns["contraction"] = 1 - (columns["posterior_sd"] / columns["prior_sd"]) ** 2
    return columns


def _resolve_side(study: Study, views: Views, claim: Claim, rules: Rules) -> tuple[Array, Support]:
    """The side on which each row is judged, and the support there."""
    above = compute_support(study, views, claim)
    if not claim.is_either_side:
        return claim.side, above
    if claim.threshold or study.has_point_masses:
        below = compute_support(study, views, claim.with_side(-1))
    else:
        below = above.get_complement()
    side = verdict.choose_side(above, below, claim, rules)
    return side, above.merge(side >= 0, below)
