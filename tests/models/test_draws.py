"""MCMC draws, against models whose answer is known exactly."""

from collections import Counter
from functools import partial

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.special import ndtr, softmax

import priorlens
from priorlens.cli import main
from support.analyses import (
    SHARED,
    approx,
    evaluate_analysis,
    evaluate_row,
    needs_shared,
)
from support.draws import evaluate_draws, make_normal_fit, write_netcdf

pytest.importorskip("arviz_stats")

RAT = "rat71_beta_binomial"


def make_data_block(*files, parameters="mu"):
    return {"files": list(files), "parameters": parameters}


def make_shared_block(name, parameter):
    files = [str(SHARED / f"data/mcmc/{name}_{chain}.csv.gz") for chain in range(1, 5)]
    return make_data_block(*files, parameters=parameter)


@pytest.mark.parametrize(
    ("mean", "sd", "estimate", "se", "count", "prior", "likelihood"),
    [
        (0, 0.4, 0.3, 0.3, 4000, 0.0639544246949, 0.0840124980581),
        (0.6, 0.2, 0.1, 0.5, 4000, 0.104647233546, 0.0542599887076),
        (0, 1, 0, 1, 4000, 0.0402949153843, 0.0402949153843),
        (0, 10, 0.3, 0.3, 4000, 0.000184445832173, 0.0807418974229),
        (0, 0.3, 2, 0.3, 4000, 0.370513458515, 0.370513458515),
        (0.6, 0.1, 0.5, 1, 4000, 0.0807124771934, 0.00202473023082),
        (0, 0.4, 0.3, 0.3, 500, 0.069696345823, 0.091271795682),
        (0, 0.4, 0.3, 0.3, 100000, 0.058160041736, 0.0764210325794),
        (0.6, 0.2, 0.1, 0.5, 100000, 0.0952012853214, 0.049347825443),
    ],
)
def test_power_scaling_matches_priorsense(mean, sd, estimate, se, count, prior, likelihood):
    """The values are from n-kall/priorsense@d13f150."""
    actual = evaluate_row(
        "draws", None, make_data_block(make_normal_fit(mean, sd, estimate, se, count))
    )
    sensitivities = actual["prior_sensitivity"], actual["likelihood_sensitivity"]
    assert sensitivities == approx((prior, likelihood), 1e-4, 1e-9)


def test_power_scaling_matches_the_priorsense_vignette():
    """y ~ Normal(mu, sigma), mu ~ Normal(0, 1), sigma ~ half-normal(2.5), drawn from a grid."""
    tenths = (
        "95 102 91 91 103 109 117 103 96 86 91 111 93 105 97 103 100 98 96 83 102 98 100 100 91"
    )
    y = np.array(tenths.split(), float) / 10
    grid = np.meshgrid(np.linspace(7, 11, 800), np.linspace(0.4, 3, 800))
    mu, sigma = values = np.reshape(grid, (2, -1))
    log_prior = -(mu**2) / 2 - (sigma / 2.5) ** 2 / 2
    log_lik = -25 * (np.log(sigma) + (y.var() + (y.mean() - mu) ** 2) / (2 * sigma**2))
    actual = []
    for indices in np.random.default_rng(0).choice(
        len(mu), (40, 4000), p=softmax(log_prior + log_lik)
    ):
        columns = np.vstack([values[:, indices], log_prior[indices], log_lik[indices]]).T
        fit = pl.DataFrame(columns, ["mu", "sigma", "lprior", "log_lik"], orient="row")
        result = evaluate_analysis(
            "draws", None, make_data_block(fit, parameters=["mu", "sigma"]), "none"
        ).table
        actual.append(result.select("prior_sensitivity", "likelihood_sensitivity").to_numpy())
    assert np.median(actual, axis=0).ravel() == approx([0.39, 0.558, 0.288, 0.527], abs=0.03)


def test_reweighting_recovers_the_data_view_and_the_tipping_weight():
    actual = evaluate_row(
        "draws", None, make_data_block(make_normal_fit(2, 2.5, 1.8, 1, 40_000)), {"above": 0}
    )
    assert (actual["data_estimate"], actual["data_se"]) == approx((1.8, 1), abs=0.01)
    assert actual["data_probability"] == approx(ndtr(1.8), abs=0.001)
    assert actual["verdict"] == "joint"
    precision = actual["tipping_weight"] / 2.5**2
    assert (1.8 + 2 * precision) / (1 + precision) ** 0.5 == approx(1.96, abs=0.01)
    assert actual["likelihood_ratio"] is actual["weight"] is actual["prior_probability"] is None


def test_refit_and_prior_draws_give_the_other_views():
    prior, refit = make_normal_fit(0.6, 0.2, 0, 1e6), make_normal_fit(0, 1e6, 0.1, 0.5)
    actual = evaluate_row(
        "draws",
        {"files": [prior]},
        make_data_block(make_normal_fit(0.6, 0.2, 0.1, 0.5)),
        {"above": 0},
        reference={"files": [refit]},
    )
    probabilities = [actual[f"{view}_probability"] for view in ("prior", "data", "posterior")]
    assert probabilities == approx([0.9987, 0.5793, 0.9979], abs=3e-4)
    assert actual["verdict"] == "prior-dominated"


def test_flat_prior_gives_probabilities_bounded_by_the_draw_count():
    fit = make_normal_fit(0, 1e6, 9, 1, 1000).with_columns(lprior=0.0)
    actual = evaluate_row("draws", None, make_data_block(fit))
    assert (actual["verdict"], actual["prior_sensitivity"]) == ("data-driven", 0)
    assert actual["data_probability"] == approx(1000 / 1001)
    assert actual["posterior_probability"] == approx(1000 / 1001)


def test_draws_of_exactly_0_are_on_neither_side():
    fit = make_normal_fit(0, 1e6, 0, 1).with_columns(mu=(pl.col("mu") - 2.2).clip(0), lprior=0.0)
    actual = evaluate_row("draws", None, make_data_block(fit))
    assert (actual["claim"], actual["verdict"]) == ("above 0", "unsupported")
    assert actual["posterior_probability"] == approx(ndtr(-2.2), 0.02)


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ([make_normal_fit(0.6, 0.1, 0.1, 0.5)], "refit under weak priors"),
        ([make_normal_fit(0, 9, 3, 1).drop("lprior")], "no log prior"),
        ([make_normal_fit(0, 9, 3, 1), make_normal_fit(0, 9, 5, 1)], "not converged"),
    ],
)
def test_unusable_draws_keep_only_their_posterior(files, reason):
    actual = evaluate_row("draws", None, make_data_block(*files))
    assert (actual["verdict"], actual["data_contradict"]) == ("not-assessed", None)
    assert reason in actual["reason"]
    assert actual["posterior_mean"] == approx(pl.concat(files)["mu"].mean())
    assert actual["tipping_weight"] is actual["data_probability"] is None


@needs_shared
def test_rat_draws_agree_with_the_exact_betas():
    result = evaluate_analysis("draws", None, make_shared_block(RAT, "theta"), {"above": 0.1})
    actual = result.table.row(0, named=True)
    [diagnostics] = result.findings.analyses[0].extensions["draws"].parameters
    exact = stats.beta(5.4, 18.6)
    tolerance = 3 * exact.std() / diagnostics.bulk_ess**0.5
    assert actual["posterior_mean"] == approx(exact.mean(), abs=tolerance)
    assert actual["posterior_sd"] == approx(exact.std(), 0.05)
    ends = actual["posterior_lower"], actual["posterior_upper"]
    assert ends == approx(exact.interval(0.95), abs=0.015)
    exact = stats.beta(5, 11)
    assert (actual["data_estimate"], actual["data_se"]) == approx((exact.mean(), exact.std()), 0.1)
    assert actual["data_probability"] == approx(exact.sf(0.1), abs=3 * actual["monte_carlo_se"])
    assert actual["verdict"] == "prior-suppressed"
    # The draws fall short of the exact upper end, 0.55.
    assert (actual["data_lower"], actual["data_upper"]) == (approx(exact.ppf(0.025), 0.05), None)


@needs_shared
@pytest.mark.parametrize("threshold", [0.5, 0.53, 0.6])
def test_rat_draws_cannot_settle_a_claim_in_their_upper_tail(threshold):
    """At 0.5, reweighting gives 97.7% where the exact value is 94.1%."""
    actual = evaluate_row("draws", None, make_shared_block(RAT, "theta"), {"below": threshold})
    assert (actual["verdict"], actual["data_probability"]) == ("not-assessed", None)
    assert "too few effective draws" in actual["reason"]


def test_verdicts_on_simulated_fits_are_right_or_withheld():
    """The data are N(0, 1), and the priors pull the posterior away from the threshold."""
    rng, outcomes = np.random.default_rng(0), Counter()
    for exact in np.tile([0.9, 0.95, 0.999], 12):
        mean, sd = rng.uniform(0, 2), rng.uniform(1.2, 3)
        variance = 1 / (1 + sd**-2)
        draws = rng.normal(variance * mean / sd**2, variance**0.5, 2000)
        fit = pl.DataFrame({"mu": draws, "lprior": stats.norm.logpdf(draws, mean, sd)})
        actual = evaluate_row("draws", None, make_data_block(fit), {"above": stats.norm.isf(exact)})
        if actual["verdict"] != "not-assessed":
            outcomes[(actual["verdict"] == "data-driven") == (exact > 0.975)] += 1
    assert outcomes[False] == 0
    assert outcomes[True] >= 27


def test_refit_near_the_level_needs_more_draws():
    fit = make_normal_fit(0, 1, 2, 1)
    verdicts = [
        evaluate_draws(fit, analysis={"reference": {"files": [refit]}}).table["verdict"][0]
        for refit in (make_normal_fit(0, 1e6, 2.05, 1, count) for count in (1000, 20_000))
    ]
    assert verdicts == ["not-assessed", "prior-suppressed"]


@needs_shared
def test_fail_on_conflict_stops_at_a_textbook_conflict(tmp_path):
    path = SHARED / "data/mcmc/univariate_normal.nc"
    (spec := tmp_path / "spec.yaml").write_text(
        f"analyses: [{{name: A, model: draws, data: {{files: '{path}', parameters: mu}}}}]"
    )
    assert main(["evaluate", str(spec), "--fail-on", "conflict"]) == 1


@pytest.mark.parametrize(
    ("fit", "expected"),
    [
        (make_normal_fit(0, 0.3, 2, 0.3), True),
        (make_normal_fit(0, 10, 0.3, 0.3), False),
        (make_normal_fit(0.6, 0.1, 0.5, 1), False),  # a strong prior, but no conflict
        (make_normal_fit(0, 0.3, 2, 0.3).drop("log_lik"), None),
    ],
)
def test_conflict_needs_sensitivity_to_prior_and_likelihood(fit, expected):
    assert evaluate_draws(fit).table["conflict"][0] is expected


@needs_shared
def test_bcg_draws_ask_for_a_refit_though_pareto_k_is_low():
    result = evaluate_analysis("draws", None, make_shared_block("bcg_meta", "mu"), {"below": 0})
    actual = result.table.row(0, named=True)
    assert (actual["verdict"], actual["data_estimate"]) == ("not-assessed", None)
    assert "refit under weak priors" in actual["reason"]
    assert actual["posterior_mean"] == approx(-0.366, abs=5e-4)
    view = result.findings.analyses[0].extensions["draws"].data_view
    assert (view.pareto_k, view.effective_size) == approx((0.44, 210), 0.01)


@needs_shared
def test_bcg_priors_cancel_when_scaled_together():
    chains = [
        pl.read_csv(path, comment_prefix="#").with_columns(
            lprior_mu=-((pl.col("mu") / 0.2) ** 2) / 2, lprior_tau=-((pl.col("tau") / 0.5) ** 2) / 2
        )
        for path in make_shared_block("bcg_meta", "tau")["files"]
    ]
    result = evaluate_draws(*chains, parameters="tau", log_prior=["lprior_mu", "lprior_tau"])
    assert result.table["prior_sensitivity"][0] == approx(0.036, abs=1e-3)
    sensitivities = result.tables["power_scaling"]["prior_sensitivity"].to_list()
    assert sensitivities == approx([0.095, 0.113], abs=1e-3)
    [tau] = result.findings.analyses[0].extensions["draws"].parameters
    assert tau.diagnosis == "cancelling"


@pytest.mark.parametrize("log_prior", ["lprior", ["lprior[1]", "lprior[2]"]])
def test_power_scaling_table_matches_arviz_for_each_prior(log_prior):
    from arviz_stats.base import array_stats

    a, b = np.random.default_rng(0).normal([[[1]], [[0]]], 0.5, (2, 2, 500))
    terms = {"lprior[1]": -(a**2), "lprior[2]": -np.abs(b) / 5}
    columns = {"a": a, "b": a + b, "log_lik": -((a - 2) ** 2) - 2 * b**2, **terms}
    fit = pl.DataFrame({name: values.ravel() for name, values in columns.items()})
    result = evaluate_draws(*fit.iter_slices(500), parameters=["a", "b"], log_prior=log_prior)

    def compute_expected(item, density):
        weights = [
            softmax(array_stats.power_scale_lw(density, power, axis=(0, 1), prob=0.05)[0])
            for power in (0.99, 1.01)
        ]
        return approx(float(array_stats.power_scale_sense(columns[item], *weights, 0.99, 1.01)))

    assert result.tables["power_scaling"].drop("analysis").rows() == [
        (item, term, compute_expected(item, density), compute_expected(item, columns["log_lik"]))
        for item in "ab"
        for term, density in terms.items()
    ]
    assert result.table["prior_sensitivity"][1] == compute_expected("b", sum(terms.values()))


def test_bayes_factor_matches_the_normal_marginal_likelihood():
    prior = {"prior": {"files": [make_normal_fit(0, 1, 0, 1e6)]}}
    actual = evaluate_draws(make_normal_fit(0, 1, 0.7, 0.3), analysis=prior).table.row(
        0, named=True
    )
    expected = stats.norm.logpdf(0.7, 0, 1.09**0.5) - stats.norm.logpdf(0.7, 0, 0.3)
    assert actual["log_bayes_factor"] == approx(expected, abs=0.01)
    assert 0.03 < actual["log_bayes_factor_se"] < 0.15


@pytest.mark.parametrize(
    "transform",
    [pl.col("mu") + 3, pl.col("mu").abs(), pl.col("mu").round()],
    ids=["0 in a far tail", "0 on the boundary", "a point mass at 0"],
)
def test_bayes_factor_is_empty_where_the_draws_cannot_give_it(transform):
    prior, fit = (make_normal_fit(0, 1, 0, se).with_columns(mu=transform) for se in (1e6, 0.5))
    table = evaluate_draws(fit, analysis={"prior": {"files": [prior]}}).table
    assert table["log_bayes_factor"][0] is table["log_bayes_factor_se"][0] is None


def make_predictive_fit():
    """Normal replicates of skewed observations."""
    rng = np.random.default_rng(0)
    observed = rng.exponential(1, 60)
    mu = rng.normal(observed.mean(), observed.std() / 60**0.5, 1000)
    return observed, mu, rng.normal(mu[:, None], observed.std(), (1000, 60))


def test_predictive_check_matches_direct_counts():
    observed, mu, replicates = make_predictive_fit()
    fit = pl.DataFrame({"mu": mu} | {f"y_rep[{i + 1}]": x for i, x in enumerate(replicates.T)})
    block = {"table": pl.DataFrame({"y": [*observed, None]}), "column": "y"}
    result = evaluate_draws(fit, predictive_check={"replicates": "y_rep", "observed": block})
    table = result.tables["predictive_check"]
    functions = (np.mean, partial(np.std, ddof=1), np.min, np.max)
    assert table["observed"].to_list() == approx([function(observed) for function in functions])
    assert table["probability_at_least"].to_list() == approx(
        [np.mean(function(replicates, axis=1) >= function(observed)) for function in functions]
    )
    assert table["is_extreme"].to_list()[:3] == [False, False, True]
    block["table"] = block["table"].head(50)
    with pytest.raises(priorlens.InputError, match="60 elements, but there are 50 observations"):
        evaluate_draws(fit, predictive_check={"replicates": "y_rep", "observed": block})


@pytest.mark.parametrize("name", ["y", "y_rep"])
def test_predictive_check_is_found_in_an_arviz_file(tmp_path, name):
    observed, mu, replicates = make_predictive_fit()
    observed[0] = np.nan
    path = write_netcdf(
        tmp_path / "fit.nc",
        posterior={"mu": (("chain", "draw"), mu.reshape(2, -1))},
        posterior_predictive={name: (("chain", "draw", "i"), replicates.reshape(2, -1, 60))},
        observed_data={"y": (["i"], observed), "x": (["i"], observed * 2)},
    )
    row = evaluate_draws(path).tables["predictive_check"].row(0, named=True)
    expected = np.mean(replicates[:, 1:].mean(axis=1) >= np.nanmean(observed))
    assert (row["item"], row["probability_at_least"]) == (name, approx(expected))


def test_predictive_check_does_not_flag_tied_counts():
    counts = np.random.default_rng(0).binomial(1, 0.3, (201, 30))
    fit = make_normal_fit(0, 1, 0, 1, 200).hstack(
        pl.DataFrame(counts[1:], [f"y[{i}]" for i in range(30)])
    )
    block = {"table": pl.DataFrame({"y": counts[0]}), "column": "y"}
    result = evaluate_draws(fit, predictive_check={"replicates": "y", "observed": block})
    minimum = result.tables["predictive_check"].row(2, named=True)
    assert (minimum["probability_at_least"], minimum["probability_at_most"]) == approx((1, 1))
    assert not minimum["is_extreme"]
