"""Present-or-absent models, against sums over every outcome."""

from itertools import product

import mpmath
import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.special import expit, logit

from support.analyses import (
    SHARED,
    approx,
    evaluate_analysis,
    evaluate_row,
    evaluate_row_detail,
    make_table_block,
    needs_shared,
)

STATES = ["present", "absent"]


def get_side(state):
    return 1 if state == "present" else -1


@pytest.mark.parametrize("state", STATES)
@pytest.mark.parametrize("seed", range(6))
def test_assays_match_enumeration(seed, state):
    rng = np.random.default_rng(seed)
    prior, level = rng.uniform(0.05, 0.95), rng.uniform(0.4, 0.9)
    sens, spec = rng.uniform(0.55, 0.99, (2, seed % 3 + 1))
    observation = rng.random(len(sens)) < 0.5

    def compute_likelihoods(results):
        """With the claim true, and with it false."""
        both = np.where(results, sens, 1 - sens).prod(), np.where(results, 1 - spec, spec).prod()
        return both[:: get_side(state)]

    def compute_posterior(results, present=prior):
        prior_probability = present if state == "present" else 1 - present
        true, false = compute_likelihoods(results)
        return (
            prior_probability * true / (prior_probability * true + (1 - prior_probability) * false)
        )

    assays = [
        {"result": "positive" if result else "negative", "sensitivity": a, "specificity": b}
        for result, a, b in zip(observation, sens.tolist(), spec.tolist(), strict=True)
    ]
    claim = {"state": state, "probability": level}
    actual = evaluate_row("edge", {"probability": prior}, {"assays": assays}, claim)
    assert actual["posterior_probability"] == approx(compute_posterior(observation))
    assert actual["likelihood_ratio"] == approx(np.divide(*compute_likelihoods(observation)))
    outcomes = product([False, True], repeat=len(sens))
    rate = sum(
        compute_likelihoods(results)[1]
        for results in outcomes
        if compute_posterior(results) > level
    )
    assert actual["false_claim_rate"] == approx(rate)
    tipping = expit(get_side(state) * logit(actual["tipping_probability"]))
    assert compute_posterior(observation, tipping) == approx(level)
    holds = compute_posterior(observation) > level
    assert (actual["tipping_weight"] is None) == (
        (compute_posterior(observation, 0.5) > level) == holds
    )
    if actual["tipping_weight"] is not None:
        assert compute_posterior(
            observation, expit(logit(prior) * actual["tipping_weight"])
        ) == approx(level)
    others = {
        compute_posterior(observation, expit(logit(prior) + np.log(f))) > level for f in (1 / 3, 3)
    }
    assert actual["robust_to_alternatives"] == (others == {holds})
    assert actual["conflict_p"] is actual["data_q"] is None


@pytest.mark.parametrize(
    ("prior", "ratio", "verdict", "weight", "contradict"),
    [
        (0.75, 3, "concordant", "shared", False),
        (0.74, 3, "data-driven", "shared", False),
        (0.75, 2.9, "prior-dominated", "shared", False),
        (0.7, 2, "prior-dominated", "shared", False),
        (0.6, 1, "prior-dominated", "prior", False),
        (0.9, 1 / 3, "prior-dominated", "prior", True),
        (0.6, 1.5, "joint", "shared", False),
        (0.4, 2, "weak-evidence", "data", False),
        (0.25, 3, "prior-suppressed", "shared", False),
        (0.8, 0.25, "data-weakened", "shared", False),
        (0.5, 1, "unsupported", "shared", False),
    ],
)
def test_verdict_ties_follow_documented_rules(prior, ratio, verdict, weight, contradict):
    actual = evaluate_row("edge", {"probability": prior}, {"likelihood_ratio": ratio})
    assert [actual[name] for name in ("verdict", "weight")] == [verdict, weight]
    assert actual["data_contradict"] == contradict


def test_weight_scales_prior_log_odds():
    actual = evaluate_row("edge", {"probability": 0.9, "weight": 0.5}, {"likelihood_ratio": 2})
    assert (actual["prior_probability"], actual["posterior_probability"]) == approx((3 / 4, 6 / 7))


def test_validation_counts_give_mean_accuracy_and_posterior_range():
    counts = {"events": 18, "trials": 20}
    test = {"result": "positive", "sensitivity": 0.9, "specificity": counts}
    row_detail = evaluate_row_detail("screening", {"probability": 0.1}, test)
    specificity = 18.5 / 21
    assert row_detail.row["likelihood_ratio"] == approx(0.9 / (1 - specificity))
    assert row_detail.row["npv"] == approx(0.9 * specificity / (0.9 * specificity + 0.01))
    ends = [0.09 / (0.09 + 0.9 * (1 - end)) for end in stats.beta(18.5, 2.5).interval(0.95)]
    assert row_detail.diagnostics.posterior_range == approx(ends, 0.02)


@pytest.mark.parametrize("state", STATES)
@pytest.mark.parametrize(("prior", "r", "n"), [(0.2, 0.7, 9), (0.7, -0.1, 9), (0.6, -0.3, 50)])
def test_correlations_match_two_normal_densities(prior, r, n, state):
    claim = {"state": state}
    actual = evaluate_row("edge", {"probability": prior}, {"correlation": r, "samples": n}, claim)
    absent, present = (stats.norm(0, np.sqrt(1 / (n - 3) + extra)) for extra in (0, 0.25))
    z = np.arctanh(r)
    assert actual["likelihood_ratio"] == approx((present.pdf(z) / absent.pdf(z)) ** get_side(state))
    candidates = (absent if state == "present" else present).ppf(np.arange(0.5, 1e5) / 1e5)
    odds = logit(prior) + present.logpdf(candidates) - absent.logpdf(candidates)
    assert actual["false_claim_rate"] == approx(np.mean(get_side(state) * odds > 0), abs=3e-5)
    assert actual["data_q"] == (approx(2 * absent.sf(abs(z))) if state == "present" else None)


def test_unfalsifiable_edges_are_counted():
    data = make_table_block(
        ["p"], correlation=[0.0, 0.1, 0.9], samples=[9] * 3, p=[0.62, 0.61, 0.3]
    )
    actual = evaluate_analysis("edge", {"probability": "p"}, data).findings.analyses[0]
    assert actual.data.metadata["floor"] == approx(2.5**-0.5)
    assert actual.checks.unfalsifiable_count == 1


@pytest.mark.parametrize("state", STATES)
@pytest.mark.parametrize("prior", [0.001, 0.4, 0.99])
@pytest.mark.parametrize(
    ("reads", "depth", "alpha", "beta"),
    [(4, 300, 2, 900), (0, 40, 0.5, 20), (30, 30, 0.2, 0.8), (1, 1, 1, 9), (50, 60, 9, 1.5)],
)
def test_reads_match_enumeration(reads, depth, alpha, beta, prior, state):
    counts, mean = np.arange(depth + 1), alpha / (alpha + beta)
    noise = stats.betabinom.pmf(counts, depth, alpha, beta)
    nodes, weights = np.polynomial.legendre.leggauss(200)
    fractions = mean + (1 - mean) * (nodes + 1) / 2
    variant = stats.binom.pmf(counts[:, None], depth, fractions) @ weights / 2
    actual = evaluate_row(
        "variant",
        {"probability": prior},
        {"alt_reads": reads, "depth": depth},
        {"state": state},
        noise={"alpha": alpha, "beta": beta},
    )
    assert actual["likelihood_ratio"] == approx((variant / noise)[reads] ** get_side(state))
    called = prior * variant > (1 - prior) * noise
    rate = noise[called].sum() if state == "present" else variant[~called].sum()
    assert actual["false_claim_rate"] == approx(rate, abs=1e-14)
    assert actual["data_q"] == (approx(noise[reads:].sum()) if state == "present" else None)


@pytest.mark.parametrize(("reads", "depth"), [(0, 10**6), (4000, 10**4), (3, 10**7)])
def test_reads_log_ratio_is_finite_at_high_depth(reads, depth):
    data, mean = {"alt_reads": reads, "depth": depth}, mpmath.mpf(1) / 100
    actual = evaluate_row(
        "variant", {"probability": 0.01}, data, noise={"alpha": 500, "beta": 49500}
    )
    with mpmath.workdps(30):
        below = mpmath.fsum(
            mpmath.binomial(depth + 1, k) * mean**k * (1 - mean) ** (depth + 1 - k)
            for k in range(min(reads, 500) + 1)
        )
        noise = mpmath.binomial(depth, reads) * mpmath.beta(500 + reads, 49500 + depth - reads)
        ratio = below * mpmath.beta(500, 49500) / ((depth + 1) * (1 - mean) * noise)
    assert actual["log_likelihood_ratio"] == approx(float(mpmath.log(ratio)), 1e-9)


@pytest.mark.parametrize(
    ("reads", "depths", "mean", "size"),
    [
        ([3], [999], 3.5 / 1000, 1000),
        ([2, 2], [500, 500], 4.5 / 1001, 1001),
        ([0, 20], [1000, 1000], 20.5 / 2001, None),
        ([0, 10], [10, 10], 0.5, 1),
    ],
)
def test_estimate_noise_matches_method_of_moments(reads, depths, mean, size):
    size = size or 1 / (1 / 2002 + (0.2 / (mean * (1 - mean)) - 1) / 999) - 1
    data, noise = {"alt_reads": 5, "depth": 100}, {"alt_reads": reads, "depth": depths}
    actual = evaluate_row_detail(
        "variant", {"probability": 0.01}, data, noise=noise
    ).diagnostics.likelihood
    assert (actual.noise_alpha, actual.noise_beta) == approx((mean * size, (1 - mean) * size))


@needs_shared
def test_variant_calls_match_hiv_mixture_truth():
    path = SHARED / "data/variants/deepsnv_HIVmix_alt_depth.tsv.gz"
    true = pl.read_csv(path, separator="\t")["true_snv"].to_numpy()
    data = {"id": ["pos", "alt"], "alt_reads": "test_alt", "depth": "test_depth"}
    noise = {"alt_reads": "control_alt", "depth": "control_depth"}
    actual = evaluate_analysis(
        "variant", {"probability": 0.001}, data | {"table": str(path)}, noise=noise
    )
    called = (actual.table["posterior_probability"] > 0.5).fill_null(False).to_numpy()
    assert ((called & true).sum(), (called & ~true).sum()) == (92, 9)
    shared = called ^ ~actual.table["robust_to_assumptions"].fill_null(True).to_numpy()
    assert ((shared & true).sum(), (shared & ~true).sum()) == (94, 251)
    assert actual.findings.analyses[0].checks.assumptions[0].supported == 94 + 251
