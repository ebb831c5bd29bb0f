"""The `sensitivity` table, against hand calculation."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

from priorlens.results.tables import TABLE_DTYPES
from support.analyses import approx, evaluate_analysis, make_table_block


def build_sensitivity(*arguments, **keys):
    return evaluate_analysis(*arguments, **keys).tables["sensitivity"]


def test_sensitivity_crosses_priors_with_thresholds():
    estimate, se, thresholds = np.log(0.7), 0.15, [1, 0.9, 0.8]
    table = build_sensitivity(
        "effect",
        {"median": 1, "log_sd": 0.24},
        {"estimate": 0.7, "se": se},
        {"below": 1, "other_thresholds": thresholds[1:]},
        scale="ratio",
        alternatives={"Enthusiastic": {"median": 0.78, "log_sd": 0.15}},
    )
    assert table.schema == pl.Schema(TABLE_DTYPES["sensitivity"])
    for name, definition, prior_mean, prior_sd in [
        ("stated", "Log-normal(median 1, log SD 0.24)", 0, 0.24),
        ("reference", "flat", 0, np.inf),
        ("Enthusiastic", "Log-normal(median 0.78, log SD 0.15)", np.log(0.78), 0.15),
        ("default: weight 0.5", "Log-normal(median 1, log SD 0.339411)", 0, 0.24 * 2**0.5),
    ]:
        precision = se**-2 + prior_sd**-2
        mean = (estimate / se**2 + prior_mean / prior_sd**2) / precision
        posterior = stats.norm(mean, precision**-0.5)
        rows = table.filter(prior=name)
        assert rows["definition"].to_list() == [definition] * 3
        assert rows["threshold"].to_list() == thresholds
        probabilities = posterior.cdf(np.log(thresholds))
        assert rows["posterior_probability"].to_numpy() == approx(probabilities)
        assert rows["holds"].to_list() == list(probabilities > 0.975)
        locations = rows.select("posterior_mean", "posterior_lower", "posterior_upper").row(0)
        assert locations == approx(np.exp([mean, *posterior.interval(0.95)]))


def test_sensitivity_keeps_judged_side_at_other_thresholds():
    claim = {"beyond": 0, "other_thresholds": [1]}
    table = build_sensitivity("effect", {"mean": 0, "sd": 1}, {"estimate": -4, "se": 1}, claim)
    stated = table.filter(prior="stated")
    assert stated.select("threshold", "claim").rows() == [(0, "below 0"), (1, "below -1")]
    expected = stats.norm.cdf([0, -1], -2, 0.5**0.5)
    assert stated["posterior_probability"].to_numpy() == approx(expected)


def test_sensitivity_agrees_with_results_table():
    rng = np.random.default_rng(0)
    data = make_table_block(estimate=rng.normal(0, 3, 60)) | {"se": 1}
    prior = make_table_block(mean=rng.normal(0, 2, 40))
    prior |= {"sd": 1, "if_missing": {"mean": 0, "sd": 2}}
    alternatives = {"sceptical": {"mean": 0, "sd": 0.8}}
    result = evaluate_analysis(
        "effect", prior, data, None, {"cards": 60}, alternatives=alternatives
    )
    table = result.tables["sensitivity"]
    assert table.select("item", "prior").is_unique().all()
    columns = ["posterior_mean", "posterior_lower", "posterior_upper", "posterior_probability"]
    stated = table.filter(prior="stated").select(columns)
    assert stated.to_numpy() == approx(result.table.select(columns).to_numpy())
    agreement = (
        table.filter(pl.col("prior") != "reference")
        .group_by("item", maintain_order=True)
        .agg(pl.col("holds").n_unique() == 1)
    )
    assert agreement["holds"].to_list() == result.table["robust_to_alternatives"].to_list()
    assert 0 < agreement["holds"].sum() < 60


def test_sensitivity_holds_only_detailed_rows():
    data = make_table_block(estimate=np.linspace(-3, 3, 100)) | {"se": 1}
    result = evaluate_analysis("effect", {"mean": 0, "sd": 1}, data, highlight=["r50"])
    items = result.tables["sensitivity"]["item"].unique(maintain_order=True).to_list()
    assert items == [detail.row["item"] for detail in result.findings.analyses[0].details]
    assert (items[0], len(items)) == ("r50", 20)


def test_sensitivity_of_presence_varies_prior_odds():
    table = build_sensitivity("edge", {"probability": 0.2}, {"likelihood_ratio": 6})
    assert table["definition"][:2].to_list() == ["probability 0.2", "probability 0.5"]
    assert table["posterior_probability"].to_list() == approx([1.5 / 2.5, 6 / 7, 1 / 3, 4.5 / 5.5])
    assert table["threshold"].count() == table["posterior_mean"].count() == 0


@pytest.mark.parametrize(
    ("model", "prior", "data", "expected"),
    [
        ("proportion", {"alpha": 4, "beta": 14}, {"events": 3, "trials": 9}, "Beta(4, 14)"),
        ("rate", {"shape": 2, "rate": 5}, {"events": 3, "exposure": 9}, "Gamma(shape 2, rate 5)"),
        (
            "effect",
            {"mean": 1, "scale": 2, "df": 4},
            {"estimate": 3, "se": 1},
            "Student t(centre 1, scale 2, df 4)",
        ),
        (
            "effect",
            {"mean": 1, "sd": 2, "robust": 0.1},
            {"estimate": 3, "se": 1},
            "0.9 × Normal(mean 1, SD 2) + 0.1 × Normal(mean 1, SD 20)",
        ),
        (
            "effect",
            {"mean": 0, "sd": 2, "null_probability": 0.75},
            {"estimate": 3, "se": 1},
            "0.75 × point mass at no effect + 0.25 × Normal(mean 0, SD 2)",
        ),
    ],
)
def test_definition_gives_parameters_of_prior(model, prior, data, expected):
    table = build_sensitivity(model, prior, data, "none")
    assert table.row(0, named=True)["definition"] == expected
    assert table["holds"].count() == 0


def test_definition_names_each_arm_prior():
    data = {"treatment": {"events": 14, "trials": 24}, "control": {"events": 1, "trials": 6}}
    priors = {"treatment": {"alpha": 0.5, "beta": 1}, "control": {"alpha": 11, "beta": 32}}
    table = build_sensitivity("effect", None, data, arm_priors=priors)
    assert table["definition"][0] == "treatment arm: Beta(0.5, 1); control arm: Beta(11, 32)"


def test_prior_names_are_unique_and_definitions_omit_rounding_error():
    components = [{"weight": 0.3, "mean": 0.1, "sd": 1}, {"weight": 0.7, "mean": 0.7, "sd": 1}]
    alternatives = {"reference": {"mean": 0, "sd": 9}, "sceptical": {"mean": 1e-17, "sd": 1}}
    data = {"estimate": 1, "se": 1}
    table = build_sensitivity("effect", {"mixture": components}, data, alternatives=alternatives)
    assert table["prior"].is_unique().all()
    assert table.filter(prior="sceptical")["definition"].item() == "Normal(mean 0, SD 1)"


def test_reference_probability_is_empty_where_draws_cannot_resolve_it():
    pytest.importorskip("arviz_stats")
    # The second threshold puts the data view exactly at the level.
    rng = np.random.default_rng(0)
    fit, refit = (pl.DataFrame({"mu": rng.normal(1, sd, 2000)}) for sd in (0.3, 0.5))
    threshold = float(np.quantile(refit["mu"], 0.025))
    claim = {"above": 1, "other_thresholds": [threshold]}
    data = {"files": [fit], "parameters": ["mu"]}
    table = build_sensitivity("draws", None, data, claim, reference={"files": [refit]})
    assert table.filter(prior="reference")["holds"].to_list() == [False, None]
    assert table.filter(prior="stated")["holds"].to_list() == [False, True]
