"""The further tables that are written beside results.csv, with the types of their columns."""

import polars as pl


def _define_table(**dtypes: type[pl.DataType]) -> dict[str, type[pl.DataType]]:
    return {"analysis": pl.String, "item": pl.String} | dtypes


TABLE_DTYPES = {
    "sensitivity": _define_table(
        prior=pl.String,
        definition=pl.String,
        threshold=pl.Float64,
        posterior_mean=pl.Float64,
        posterior_lower=pl.Float64,
        posterior_upper=pl.Float64,
        posterior_probability=pl.Float64,
        holds=pl.Boolean,
        claim=pl.String,
    ),
    "operating_characteristics": _define_table(
        control_risk=pl.Float64,
        effect=pl.Float64,
        claim_probability=pl.Float64,
        claim_probability_without_prior=pl.Float64,
    ),
    "power_scaling": _define_table(
        prior=pl.String, prior_sensitivity=pl.Float64, likelihood_sensitivity=pl.Float64
    ),
    "predictive_check": _define_table(
        statistic=pl.String,
        observed=pl.Float64,
        replicated_lower=pl.Float64,
        replicated_median=pl.Float64,
        replicated_upper=pl.Float64,
        probability_at_least=pl.Float64,
        probability_at_most=pl.Float64,
        is_extreme=pl.Boolean,
    ),
}
