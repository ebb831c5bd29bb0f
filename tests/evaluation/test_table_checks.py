"""Checks on a table as a whole, and the adjustments across its rows."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

from priorlens.results.rules import SENSITIVITY_WEIGHTS
from support.analyses import (
    SHARED,
    approx,
    evaluate_analysis,
    make_table_block,
    needs_shared,
)


def simulate_two_experiments(rows):
    rng = np.random.default_rng(rows)
    truth, se = rng.normal(0, 1, rows), rng.uniform(0.2, 0.6, rows)
    return rng.normal(truth, se), se, rng.normal(truth, 0.4)


def run_checks(prior, data):
    return evaluate_analysis("effect", prior, data).findings.analyses[0].checks


def rearrange_means(means, change):
    shuffled = np.random.default_rng(0).permutation(means)
    return {"informative": means, "reversed": -means, "uninformative": shuffled}[change]


@pytest.mark.parametrize("rows", [50, 3000])
@pytest.mark.parametrize("outcome", ["informative", "reversed", "uninformative"])
def test_permutation_test_detects_flipped_and_shuffled_priors(outcome, rows):
    estimate, se, prior_study = simulate_two_experiments(rows)
    prior = make_table_block(mean=rearrange_means(prior_study, outcome)) | {"sd": 0.4}
    assert (
        run_checks(prior, make_table_block(estimate=estimate, se=se)).permutation_test.outcome
        == outcome
    )


@needs_shared
@pytest.mark.parametrize("outcome", ["informative", "reversed", "uninformative"])
def test_permutation_test_classifies_real_cohort(outcome):
    keys = {"id": "Symbol", "estimate": "Log2FC"}
    data = {"table": str(SHARED / "data/de/metavolcano_GSE12050.csv.gz")}
    prior_study = pl.read_csv(SHARED / "data/de/metavolcano_GSE25401.csv.gz")
    prior_study = prior_study.with_columns(se=(pl.col("CI.R") - pl.col("CI.L")) / 3.92).drop(
        "pvalue"
    )
    if outcome == "reversed":
        prior_study = prior_study.with_columns(-pl.col("Log2FC"))
    elif outcome == "uninformative":
        prior_study = prior_study.with_columns(pl.col("Symbol").shuffle(seed=0))
    prior = keys | {"table": prior_study, "se": "se"}
    assert (
        run_checks(prior, data | keys | {"lower": "CI.L", "upper": "CI.R"}).permutation_test.outcome
        == outcome
    )


@pytest.mark.parametrize("outcome", ["informative", "uninformative"])
def test_permutation_test_covers_edge_priors(outcome):
    rng = np.random.default_rng(5)
    odds = rng.normal(0, 2, 500)
    present = rng.random(500) < 1 / (1 + np.exp(-odds))
    data = make_table_block(likelihood_ratio=np.exp(rng.normal(np.where(present, 2, -2), 2)))
    prior = make_table_block(probability=1 / (1 + np.exp(-rearrange_means(odds, outcome))))
    assert (
        evaluate_analysis("edge", prior, data).findings.analyses[0].checks.permutation_test.outcome
        == outcome
    )


@pytest.mark.parametrize("prior", [{"mean": 0, "sd": 1}, {"pooled": True}])
def test_permutation_test_skips_constant_and_pooled_priors(prior):
    estimate, se, _ = simulate_two_experiments(50)
    assert run_checks(prior, make_table_block(estimate=estimate, se=se)).permutation_test is None


def test_counts_by_weight_match_closed_form():
    estimate, se, prior_study = simulate_two_experiments(300)
    actual = run_checks(
        make_table_block(mean=prior_study) | {"sd": 0.4}, make_table_block(estimate=estimate, se=se)
    )
    weights = np.array(SENSITIVITY_WEIGHTS)[:, None] / 0.4**2
    scores = (estimate / se**2 + weights * prior_study) / np.sqrt(se**-2 + weights)
    critical_z = stats.norm.ppf(0.975)
    holds = np.abs(scores[-1]) > critical_z
    assert list(actual.retained_by_weight) == list(
        (scores * np.sign(scores[-1]) > critical_z)[:, holds].sum(1)
    )
    assert actual.retained_by_weight[0] + actual.gained_by_weight[0] == np.sum(
        np.abs(scores[0]) > critical_z
    )
    inside = np.abs(estimate - prior_study) < critical_z * np.hypot(se, 0.4)
    assert actual.calibrations[0].coverage == approx(inside.mean())


@pytest.mark.parametrize("claim", ["above", "below", "beyond", "within", "proportion", "rate"])
def test_q_values_match_benjamini_hochberg(claim):
    estimate, se, _ = simulate_two_experiments(50)
    counts = np.abs(6 * estimate).astype(int)
    upper, lower = stats.norm.sf(estimate, 0.5, se), stats.norm.cdf(estimate, 0.5, se)
    mirrored = stats.norm.sf(np.abs(estimate), 0.5, se)
    p_values = {
        "above": upper,
        "below": lower,
        "beyond": np.minimum(1, 2 * mirrored),
        "within": 1 - mirrored,
        "proportion": stats.binom.cdf(counts, 30, 0.5),
        "rate": stats.poisson.sf(counts - 1, 5),
    }[claim]
    effects = make_table_block(estimate=[*estimate, None], se=[*se, 1.0])
    counted = make_table_block(events=[*counts.tolist(), None])
    analysis = {
        "proportion": (claim, {"alpha": 2, "beta": 9}, counted | {"trials": 30}, {"below": 0.5}),
        "rate": (claim, {"shape": 9, "rate": 9}, counted | {"exposure": 10}, {"above": 0.5}),
    }.get(claim, ("effect", {"mean": 0, "sd": 0.5}, effects, {claim: 0.5}))
    actual = evaluate_analysis(*analysis).table
    assert actual["data_q"][-1] is actual["conflict_q"][-1] is actual["conflict"][-1] is None
    actual = actual[:-1]
    assert actual["data_q"].to_numpy() == approx(stats.false_discovery_control(p_values))
    adjusted = stats.false_discovery_control(actual["conflict_p"])
    assert actual["conflict_q"].to_numpy() == approx(adjusted)
    assert actual["conflict"].to_list() == list(adjusted < 0.05)


@pytest.mark.parametrize(("prior", "keys"), [({"robust": 0.2}, {}), ({}, {"df": 4})])
def test_support_bitmasks_match_evaluation_at_each_weight(prior, keys):
    estimate, se, prior_study = simulate_two_experiments(300)
    data = make_table_block(estimate=estimate, se=se) | keys
    prior = make_table_block(mean=prior_study) | {"sd": 0.4} | prior
    result = evaluate_analysis("effect", prior, data, {"above": 0})
    bitmasks = result.findings.analyses[0].checks.support_bitmasks
    analysis = result.evaluation.analyses[0]
    study, claim = analysis.bound.segments[0].study, analysis.bound.claim
    with np.errstate(all="ignore"):
        for bit, weight in enumerate(SENSITIVITY_WEIGHTS):
            probability = study.get_posterior_at_weight(np.full(1, weight)).probability(claim)
            assert list(bitmasks >> bit & 1) == list(probability > 0.975)
