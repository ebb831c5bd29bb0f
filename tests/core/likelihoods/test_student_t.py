"""The Student t likelihood under every kind of prior, against brute-force integration."""

import numpy as np
import pytest
from scipy import stats

from oracles.brute_force import BruteForcePosterior, Part, add_vague_part
from priorlens.core.claim import Claim
from priorlens.core.diagnostics import tipping
from priorlens.core.distributions.normal import Normal
from priorlens.core.distributions.prior import Prior
from priorlens.core.likelihoods.student_t import StudentT
from support.analyses import (
    approx,
    evaluate_analysis,
    evaluate_row,
    evaluate_row_detail,
    make_table_block,
)

PRIOR_KINDS = ("normal", "conflicting", "t", "robust", "two modes", "weighted t mixture")
LEVEL = 0.95


def generate_prior(kind, rng, estimate, se):
    """A prior as a spec gives it, and as the oracle's parts."""
    mean, sd = rng.normal(0, 0.6), float(np.exp(rng.normal(-0.7, 0.8)))
    if kind == "conflicting":
        mean, sd = estimate - rng.uniform(4, 8) * se, se * rng.uniform(0.8, 2)
    prior, parts = {"mean": mean, "sd": sd}, (Part(1, "normal", mean, sd),)
    t_df = float(rng.choice([1, 3, 30]))
    t_prior = {"mean": mean, "scale": sd, "df": t_df}
    if kind == "t":
        return t_prior, (Part(1, "t", mean, sd, t_df),)
    if kind == "robust":
        return prior | {"robust": 0.2}, add_vague_part(parts, 0.2)
    if kind == "two modes":
        means = estimate - 5 * se, estimate + 6 * se
        mixture = [{"weight": 0.5, "mean": mean, "sd": se} for mean in means]
        return {"mixture": mixture}, tuple(Part(0.5, "normal", mean, se) for mean in means)
    if kind == "weighted t mixture":
        mixture = [t_prior | {"weight": 0.3}, {"weight": 0.7, "mean": 1, "sd": 0.2}]
        parts = Part(0.3, "t", mean, sd, t_df), Part(0.7, "normal", 1, 0.2)
        return {"mixture": mixture, "weight": 0.5}, tuple(part.apply_power(0.5) for part in parts)
    return prior, parts


@pytest.mark.parametrize("df", [1, 2, 4, 12, 60, 1000])
@pytest.mark.parametrize("kind", PRIOR_KINDS)
def test_t_likelihood_columns_match_integration(kind, df):
    rng = np.random.default_rng([PRIOR_KINDS.index(kind), df])
    estimate, se = rng.normal(0, 1), float(np.exp(rng.normal(-1.2, 0.6)))
    prior, parts = generate_prior(kind, rng, estimate, se)
    boundary = abs(rng.normal(0, 0.7)) + 0.2
    claim, region = [
        ({"above": boundary - 1}, (boundary - 1, np.inf)),
        ({"below": boundary}, (-np.inf, boundary)),
        ({"within": 2 * boundary}, (-2 * boundary, 2 * boundary)),
    ][rng.integers(3)]
    data = {"estimate": estimate, "se": se, "df": df}
    actual = evaluate_row("effect", prior, data, claim | {"probability": LEVEL})
    oracle = BruteForcePosterior("effect", parts, estimate, se, region, df=df)

    for name, view in {"data": oracle.get_posterior_at_weight(0), "posterior": oracle}.items():
        assert actual[f"{name}_probability"] == approx(view.probability(), abs=1e-5)
        bounds = [view.cdf(actual[f"{name}_{end}"]) for end in ("lower", "upper")]
        assert bounds == approx([0.025, 0.975], abs=1e-5)
    assert (actual["data_estimate"], actual["data_se"], actual["data_df"]) == (estimate, se, df)
    mean, sd = oracle.compute_moments()
    assert (actual["posterior_mean"], actual["posterior_sd"]) == approx((mean, sd), abs=1e-5 * sd)
    assert actual["log_likelihood_ratio"] == approx(oracle.log_likelihood_ratio())
    assert actual["log_bayes_factor"] == approx(oracle.compute_log_bayes_factor(), abs=1e-5)
    if kind in ("normal", "conflicting", "t"):
        assert actual["conflict_p"] == approx(oracle.compute_predictive_p(), 1e-4)
        share = actual["data_share"]
        assert share * estimate + (1 - share) * parts[0].a == approx(mean, abs=1e-5 * sd)

    is_supported, weight = oracle.probability() > LEVEL, actual["tipping_weight"]
    for larger in np.geomspace(1.01 * (weight or 1e-4), 1, 10):
        assert (oracle.get_posterior_at_weight(larger).probability() > LEVEL) == is_supported
    at_tipping_points = [] if weight is None else [oracle.get_posterior_at_weight(weight)]
    if actual["tipping_result"] is not None:
        at_tipping_points.append(oracle.with_changes(observation=actual["tipping_result"]))
    else:
        for other in np.linspace(-6, 6, 25):
            assert (oracle.with_changes(observation=other).probability() > LEVEL) == is_supported
    if actual["tipping_mean"] is not None:
        shifted = parts[0]._replace(a=actual["tipping_mean"])
        at_tipping_points.append(oracle.with_changes(parts=(shifted,)))
    for tipped in at_tipping_points:
        assert tipped.probability() == approx(LEVEL, abs=1e-5)


@pytest.mark.parametrize(
    ("mean", "sd", "df", "claim", "region"),
    [
        (0, 1, 4, {"above": 0}, (0, np.inf)),
        (0.6, 0.3, 2, {"above": 0}, (0, np.inf)),
        (0.2, 0.5, 8, {"within": 0.8}, (-0.8, 0.8)),
    ],
)
def test_t_false_claim_rate_matches_integration(mean, sd, df, claim, region):
    data = {"estimate": 0.5, "se": 0.4, "df": df}
    actual = evaluate_row("effect", {"mean": mean, "sd": sd}, data, claim | {"probability": LEVEL})
    oracle = BruteForcePosterior("effect", (Part(1, "normal", mean, sd),), 0, 0.4, region, df=df)
    # The oracle converges slowly where the interval of supporting estimates vanishes.
    tolerance = 4e-4 if "within" in claim else 1e-4
    assert actual["false_claim_rate"] == approx(
        oracle.compute_t_claim_rate(LEVEL, region[0]), abs=tolerance
    )


@pytest.mark.parametrize("df", [1, 4, 30])
def test_t_power_without_prior_is_noncentral_t(df):
    data = {"estimate": 1, "se": 0.5, "df": df}
    power = evaluate_row_detail("effect", {"mean": 0, "sd": 1}, data, {"above": 0}).plots.power
    expected = stats.nct.sf(stats.t.ppf(0.975, df), df, power.x / 0.5)
    assert power.y["data"] == approx(expected, abs=1e-4)


def test_t_data_view_is_the_t_test():
    data = {"estimate": 1.0, "se": 0.48, "df": 4}
    actual = evaluate_row("effect", {"mean": 0, "sd": 1}, data, {"above": 0})
    assert actual["data_probability"] == approx(stats.t.cdf(1 / 0.48, 4), 1e-12)
    assert actual["data_q"] == approx(stats.t.sf(1 / 0.48, 4), 1e-12)


def test_t_posterior_does_not_depend_on_the_claim():
    data, prior = {"estimate": 3, "se": 0.5, "df": 4}, {"mean": 0, "scale": 1, "df": 7}
    rows = [evaluate_row("effect", prior, data, {"above": value}) for value in (0, 1, 2.5)]
    assert len({(row["posterior_mean"], row["posterior_lower"]) for row in rows}) == 1


def test_t_likelihood_with_given_posterior_has_t_data_view():
    data = {"estimate": 1, "se": 0.4, "df": 3}
    actual = evaluate_row("effect", None, data, posterior={"mean": 0.9, "sd": 0.3})
    assert actual["data_probability"] == approx(stats.t.cdf(2.5, 3))
    assert actual["verdict"] not in ("data-driven", "concordant")


@pytest.mark.parametrize("claim", [{"beyond": 0}, {"within": 1}])
@pytest.mark.parametrize("df", [None, 5, "df"])
def test_interpolated_table_rows_match_single_rows(df, claim):
    rng, row_count = np.random.default_rng(0), 2500 if df == "df" else 600
    columns = {"estimate": rng.normal(0, 1, row_count), "se": rng.uniform(0.2, 0.5, row_count)}
    columns |= {"df": rng.uniform(5, 6, row_count)} if df == "df" else {}
    typed = {"df": df} if df == 5 else {}
    prior = {"mean": 0.3, "sd": 0.8} | ({} if df else {"robust": 0.1})
    table = evaluate_analysis("effect", prior, make_table_block(**columns) | typed, claim).table
    for index in range(4):
        data = {name: values[index] for name, values in columns.items()} | typed
        expected, actual = evaluate_row("effect", prior, data, claim), table.row(index, named=True)
        for name in ("false_claim_rate", "tipping_result", "tipping_weight", "posterior_lower"):
            assert actual[name] == pytest.approx(expected[name], abs=5e-5), name


@np.errstate(all="ignore")
@pytest.mark.parametrize("claim", [("above", 0, 0.975), ("above", 0.3, 0.8), ("within", 1, 0.95)])
def test_tipping_weight_shortcuts_match_full_search(claim):
    rng, claim, row_count = np.random.default_rng(1), Claim.from_kind(*claim), 1000
    scales = np.exp(rng.normal(-1, 1, (3, row_count)))
    likelihood = StudentT(
        rng.normal(0, 1, row_count), scales[0], rng.choice([1.0, 3, 30], row_count)
    )
    prior = Prior.from_family(Normal(rng.normal(0, 1, row_count) * scales[1], scales[2]))
    expected = tipping.search_tipping_weight(
        lambda weight, rows: likelihood.take(rows).get_posterior(
            prior.take(rows).apply_power(weight)
        ),
        claim,
        row_count,
    )
    actual = tipping.find_effect_tipping_weight(prior, likelihood, claim)
    np.testing.assert_allclose(actual, expected, rtol=1e-3, atol=1e-6)
