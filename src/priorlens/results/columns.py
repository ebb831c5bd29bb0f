"""The result columns, each defined once."""

from dataclasses import dataclass
from typing import Literal

import polars as pl


@dataclass(frozen=True)
class Column:
    name: str
    # A location is a value of the parameter: on a ratio scale it is given as a ratio.
    kind: Literal["text", "flag", "number", "location"]
    meaning: str


# The columns of each view, in the order of core's Summary: mean, SD, lower, upper.
SUMMARY_COLUMNS = {
    "prior": ("prior_mean", "prior_sd", "prior_lower", "prior_upper"),
    "data": ("data_estimate", "data_se", "data_lower", "data_upper"),
    "posterior": ("posterior_mean", "posterior_sd", "posterior_lower", "posterior_upper"),
}
PROBABILITY_COLUMNS = {view: f"{view}_probability" for view in SUMMARY_COLUMNS}


def _define_view_columns(view: str, phrase: str, centre: str, spread: str) -> list[Column]:
    mean, sd, lower, upper = SUMMARY_COLUMNS[view]
    return [
        Column(mean, "location", centre),
        Column(sd, "number", f"{spread} (of the log, on a ratio scale)"),
        Column(lower, "location", f"Lower end of the equal-tailed interval {phrase}"),
        Column(upper, "location", f"Upper end of the equal-tailed interval {phrase}"),
        Column(PROBABILITY_COLUMNS[view], "number", f"Probability of the claim {phrase}"),
    ]


COLUMNS = (
    Column("analysis", "text", "Name of the analysis"),
    Column("item", "text", "The row's id, the parameter, or the analysis's name for a single item"),
    Column("model", "text", "The model"),
    Column("claim", "text", "The claim, on the side that was judged"),
    Column("verdict", "text", "Where the conclusion came from"),
    Column("weight", "text", "Who supplied most of the estimate: data, prior or shared"),
    Column("conflict", "flag", "Whether conflict_q is below the conflict level"),
    Column("data_contradict", "flag", "Supported, yet the data suffice for the opposite claim"),
    Column("reason", "text", "Why the row was not assessed"),
    *_define_view_columns(
        "prior",
        "under the prior",
        "Prior mean (geometric, on a ratio scale)",
        "Prior SD",
    ),
    *_define_view_columns(
        "data",
        "on the data alone",
        "The estimate, or the observed fraction or rate",
        "Standard error, or the SD on the data alone",
    ),
    Column("data_q", "number", "The data's p-value for the claim, adjusted for multiplicity"),
    *_define_view_columns(
        "posterior",
        "under the posterior",
        "Posterior mean (geometric, on a ratio scale)",
        "Posterior SD",
    ),
    Column("likelihood_ratio", "number", "Greatest likelihood inside the claim over that outside"),
    Column("log_likelihood_ratio", "number", "Its natural logarithm"),
    Column(
        "data_share", "number", "The data's share of the posterior's precision, or of its log odds"
    ),
    Column("variance_ratio", "number", "Posterior variance over the variance on the data alone"),
    Column("shift", "number", "Posterior mean less prior mean, in prior SDs"),
    Column("contraction", "number", "One less the posterior variance over the prior variance"),
    Column("prior_ess", "number", "Prior effective sample size (expected local-information ratio)"),
    Column("conflict_p", "number", "Two-sided prior predictive p-value"),
    Column("conflict_q", "number", "conflict_p, Benjamini-Hochberg adjusted within the analysis"),
    Column(
        "tipping_weight", "number", "Largest weight on the prior, below 1, that flips the claim"
    ),
    Column("tipping_mean", "location", "Mean of a normal prior at which the claim flips"),
    Column("tipping_probability", "number", "Prior probability of the claim at which it flips"),
    Column("tipping_mixture_weight", "number", "Informative part's weight that flips the claim"),
    Column("false_claim_rate", "number", "Chance of making the claim were it only just false"),
    Column("robust_to_alternatives", "flag", "All alternative priors agree on its support"),
    Column("prior_sensitivity", "number", "Power-scaling sensitivity to the prior (draws)"),
    Column("likelihood_sensitivity", "number", "Power-scaling sensitivity to the data (draws)"),
    Column("label", "text", "The row's display name"),
    Column("tipping_result", "location", "Estimate, fraction or rate at which the claim flips"),
    Column(
        "robust_to_assumptions",
        "flag",
        "Its support is the same with the correlation, effect_sd or noise prior varied",
    ),
    Column("ppv", "number", "Positive predictive value of a single assay"),
    Column("npv", "number", "Negative predictive value of a single assay"),
    Column("data_df", "number", "Degrees of freedom; empty where the SE is taken as known"),
    Column(
        "borderline",
        "flag",
        "The posterior or the data view is within 0.25 log odds of its threshold",
    ),
    Column("selected", "flag", "The row meets `select`"),
    Column("prior_source", "text", "Which prior the row took: stated, fallback or fitted"),
    Column("null_probability", "number", "Posterior probability of the point mass (ashr's lfdr)"),
    Column(
        "false_sign_rate",
        "number",
        "Posterior probability that the likelier sign is wrong (ashr's lfsr)",
    ),
    Column("s_value", "number", "Mean false_sign_rate of the rows whose rate is at most this one"),
    Column(
        "tipping_null_probability",
        "number",
        "Prior probability of the point mass at which the claim flips",
    ),
    Column(
        "log_bayes_factor",
        "number",
        "Log Bayes factor of the prior's continuous part against no effect",
    ),
    Column("between_sd", "number", "Posterior median of the between-study SD"),
    Column("monte_carlo_se", "number", "Monte Carlo error of data_probability (draws)"),
    Column("log_bayes_factor_se", "number", "Monte Carlo error of log_bayes_factor (draws)"),
)
COLUMNS_BY_NAME = {column.name: column for column in COLUMNS}
_DTYPES = {"text": pl.String, "flag": pl.Boolean, "number": pl.Float64, "location": pl.Float64}
COLUMN_DTYPES = {column.name: _DTYPES[column.kind] for column in COLUMNS}
