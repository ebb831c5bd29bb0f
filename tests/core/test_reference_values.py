"""Values that other software and textbooks give, each with its credit and its own tolerance."""

import json
from pathlib import Path

import numpy as np
import pytest

from priorlens.core.distributions.beta import Beta
from priorlens.core.distributions.gamma import Gamma
from priorlens.core.distributions.mixture import Mixture
from priorlens.core.distributions.normal import Normal
from priorlens.core.hierarchy import fit_proportion_hierarchy
from priorlens.core.likelihoods.binomial import Binomial
from priorlens.core.likelihoods.gaussian import Gaussian
from priorlens.core.likelihoods.poisson import Poisson
from support.analyses import (
    approx,
    evaluate_analysis,
    evaluate_row,
    evaluate_row_detail,
    make_table_block,
)

RBEST = json.loads(Path(__file__).with_name("rbest_values.json").read_text())["cases"]
FAMILIES = {
    "normal": ("effect", ("mean", "sd"), ("estimate", "se"), Normal, Gaussian),
    "beta": ("proportion", ("alpha", "beta"), ("events", "trials"), Beta, Binomial),
    "gamma": ("rate", ("shape", "rate"), ("events", "exposure"), Gamma, Poisson),
}
# Tarone (1982), as in table 5.1 of Gelman et al., Bayesian Data Analysis.
TUMOURS = """
0 0 0 0 0 0 0 0 0 0 0 0 0 0 1 1 1 1 1 1 1 1 2 2 2 2 2 2 2 2 2 1 5 2 5 3 2 7 7 3 3 2 9 10 4 4 4 4
4 4 4 10 4 4 4 5 11 12 5 5 6 5 6 6 6 6 16 15 15 9 4
"""
RATS = """
20 20 20 20 20 20 20 19 19 19 19 18 18 17 20 20 20 20 19 19 18 18 25 24 23 20 20 20 20 20 20 10
49 19 46 27 17 49 47 20 20 13 48 50 20 20 20 20 20 20 20 48 19 19 19 22 46 49 20 20 23 19 22 20
20 20 52 46 47 24 14
"""


def build_analysis(family, components, data=(1, 2), **changes):
    model, prior_keys, data_keys, *_ = FAMILIES[family]
    parts = [dict(zip(("weight", *prior_keys), part, strict=True)) for part in components]
    prior = {"mixture": parts} | {key: value for key, value in changes.items() if value}
    return model, prior, dict(zip(data_keys, data, strict=True))


@pytest.mark.parametrize("case", RBEST.values(), ids=RBEST)
def test_conjugate_mixtures_match_rbest(case):
    family, data, unit_sd = case["family"], case["data"].values(), case.get("unit_sd")
    row_detail = evaluate_row_detail(
        *build_analysis(family, case["prior_components"], data, unit_sd=unit_sd)
    )
    for view in ("prior", "posterior"):
        mean, sd, lower, _, upper = case[view]
        actual = [row_detail.row[f"{view}_{name}"] for name in ("mean", "sd", "lower", "upper")]
        assert actual == approx([mean, sd, lower, upper], 1e-7, 1e-9)
    weights = [part[0] for part in case["posterior_components"]]
    after = [part.posterior_weight for part in row_detail.diagnostics.parts]
    assert after == approx(weights[: len(after)], 1e-7, 1e-9)
    assert row_detail.row["conflict_p"] == approx(case["conflict_p"])
    posterior_as_prior = evaluate_row(
        *build_analysis(family, case["posterior_components"], unit_sd=unit_sd)
    )
    assert [row_detail.row["prior_ess"], posterior_as_prior["prior_ess"]] == approx(
        case["ess"], 2e-4, 2e-4
    )


@pytest.mark.parametrize("case", RBEST.values(), ids=RBEST)
@np.errstate(divide="ignore")
def test_medians_components_and_predictives_match_rbest(case):
    *_, family, likelihood = FAMILIES[case["family"]]
    weights, *parameters = np.array(case["prior_components"], float).T[:, :, None]
    prior = Mixture(np.log(weights), family(*parameters))
    data = likelihood(*np.array([[*case["data"].values()]], float).T)
    posterior = data.update(prior)
    medians = [view.ppf(0.5)[0] for view in (prior, posterior)]
    assert medians == approx([case["prior"][3], case["posterior"][3]], 1e-7, 1e-9)
    updated = np.hstack([*vars(posterior.components).values()])
    assert updated == approx(np.array(case["posterior_components"])[:, 1:], 1e-7)
    below = prior.average(data.predictive_tails(prior.components)[0])[0]
    density = np.logaddexp.reduce(
        prior.log_weights + data.log_marginal_likelihood(prior.components)
    )[0]
    assert [below, density] == approx(case["predictive"], 1e-7, 1e-9)


@pytest.mark.parametrize(
    ("family", "components", "unit_sd", "expected"),
    [
        ("beta", [(1, 5, 15)], None, 20),
        ("normal", [(0.5, 0, 2), (0.5, 3, 4)], 10, 10.82796),
        ("normal", [(0.5, 0, 2), (0.5, 3, 4)], 20, 43.31185),
        ("gamma", [(0.3, 20, 4), (0.7, 50, 10)], None, 7.159378),
    ],
)
def test_prior_ess_matches_rbest_manual(family, components, unit_sd, expected):
    actual = evaluate_row(*build_analysis(family, components, unit_sd=unit_sd))
    assert actual["prior_ess"] == approx(expected, 1e-4)


@pytest.mark.parametrize("df", [2, 3, 5, 10])
def test_t_prior_ess_matches_closed_form(df):
    prior = {"mean": 0, "scale": 1, "df": df, "unit_sd": 10}
    actual = evaluate_row("effect", prior, {"estimate": 0, "se": 1})
    assert actual["prior_ess"] == approx(100 * (df + 1) / (df + 3))


@pytest.mark.parametrize(
    ("family", "informative", "robust", "vague"),
    [
        ("beta", (4, 16), 0.2, (1, 1)),
        ("normal", (0.6, 0.2), {"weight": 0.2, "mean": 0, "sd": 1}, (0, 1)),
        ("gamma", (50, 10), {"weight": 0.2, "shape": 5, "rate": 1}, (5, 1)),
    ],
)
def test_robust_priors_match_rbest_robustify(family, informative, robust, vague):
    parts = evaluate_row_detail(
        *build_analysis(family, [(1, *informative)], robust=robust)
    ).diagnostics.parts
    keys = FAMILIES[family][1]
    actual = [[part.prior_weight, *(part.parameters[key] for key in keys)] for part in parts]
    assert np.array(actual) == approx(np.array([[0.8, *informative], [0.2, *vague]]), 0, 1e-12)


def test_beta_far_tail_and_quantiles_match_references():
    """The tail is from mpmath, and the quantiles are roots of RBesT's pmix."""
    actual = evaluate_row(*build_analysis("beta", [(1, 2, 19998)], (40, 5000)))
    assert actual["conflict_p"] == approx(2 * 3.2114965093873036e-27)
    actual = evaluate_row(*build_analysis("beta", [(0.9, 2, 199998), (0.1, 3, 19997)]))
    expected = (1.28252446526494e-06, 0.000196020492781078)
    assert (actual["prior_lower"], actual["prior_upper"]) == approx(expected)


@pytest.mark.parametrize(
    ("level", "expected"), [(0.975, 0.75), (0.95, 0.475), (0.9, 0.22), (0.8, 0.04)]
)
def test_tipping_mixture_weights_match_tipmap(level, expected):
    """From the tests of Boehringer-Ingelheim/tipmap@7608840."""
    components = [
        (0.551004606382538, 1.53427935273155, 0.432475610532904),
        (0.386714039812505, 1.52258216557657, 0.788737511516432),
        (0.0622813538049568, 1.73451103020927, 1.52272335664672),
    ]
    specified = build_analysis(
        "normal", components, (1.4, 2), robust={"weight": 0.5, "mean": 0, "sd": 12}
    )
    actual = evaluate_row(*specified, {"above": 0, "probability": level})
    assert actual["tipping_mixture_weight"] == approx(expected, 0, 0.003)


def test_pooled_effect_matches_bayesmeta():
    """bayesmeta 3.4, with flat priors on the mean and the between-study SD."""
    schools = make_table_block(
        estimate=[28, 8, -3, 7, -1, 1, 18, 12], se=[15, 10, 16, 11, 9, 11, 10, 18]
    )
    actual = evaluate_analysis("effect", {"pooled": True}, schools).table
    expected = {
        "mean": [11.399, 7.894, 6.131, 7.645, 5.128, 6.139, 10.665, 8.457],
        "sd": [8.343, 6.274, 7.765, 6.545, 6.358, 6.71, 6.786, 7.888],
        "lower": [-2.102, -4.66, -11.487, -5.696, -8.907, -8.561, -1.158, -7.08],
        "upper": [31.631, 20.662, 20.459, 20.862, 16.466, 18.591, 25.973, 25.583],
    }
    for name, values in expected.items():
        assert actual[f"posterior_{name}"].to_list() == approx(values, 0, 0.02)


@pytest.mark.parametrize("prior_key", ["pooled", "history"])
def test_rat_tumour_posterior_matches_grid(prior_key):
    """The values are from a 161 by 401 grid over the model of Bayesian Data Analysis, 5.3."""
    events, trials = (np.array(text.split(), int) for text in (TUMOURS, RATS))
    prior, data = {"pooled": True}, make_table_block(events=events, trials=trials)
    if prior_key == "history":
        prior = {"history": make_table_block(events=events[:-1], trials=trials[:-1])}
        data = {"events": 4, "trials": 14}
    # The population has 0.528 of the weight in the posterior mean, so the data have 0.472.
    settings = {"prior_weight_up_to": 0.471, "data_weight_from": 0.473}
    actual = evaluate_analysis("proportion", prior, data, settings=settings).table.row(
        -1, named=True
    )
    summary = [actual[f"posterior_{name}"] for name in ("mean", "lower", "upper")]
    assert summary == approx([0.2108568, 0.0865293, 0.3784081], 0, 1e-4)
    assert actual["weight"] == "shared"


@np.errstate(all="ignore")
def test_rat_tumour_hyperparameters_match_grid():
    rats = Binomial(*(np.array(text.split(), float) for text in (TUMOURS, RATS)))
    # Given its own count, each experiment's components are weighted by the hyperposterior.
    prior = fit_proportion_hierarchy(rats, None).mixture.take(slice(1))
    posterior = rats.take(slice(1)).update(prior)
    alpha, beta = prior.components.alpha, prior.components.beta
    values = np.log(alpha / beta), np.log(alpha + beta), alpha / (alpha + beta)
    expected = [-1.7842524, 2.7555961, 0.1442973]
    assert [posterior.average(value)[0] for value in values] == approx(expected, 0, 1e-3)


@pytest.mark.parametrize(("normals", "called"), [([0, 1, 1, 0], True), ([9, 10, 11, 10], False)])
def test_reads_ratio_direction_matches_shearwater(normals, called):
    """deepSNV 1.43.6 has another model. Its Bayes factors for a variant are 117 and 0.96."""
    noise = {"alt_reads": normals, "depth": [1000] * 4}
    actual = evaluate_row(
        "variant", {"probability": 0.5}, {"alt_reads": 11, "depth": 1000}, noise=noise
    )
    assert (actual["likelihood_ratio"] > 1) == called


def test_closed_forms_match_mpmath():
    actual = evaluate_row(
        "effect", {"mean": 0.6, "sd": 0.2}, {"estimate": 0.1, "se": 0.5}, {"above": 0}
    )
    probabilities = [actual[f"{view}_probability"] for view in ("prior", "data", "posterior")]
    assert probabilities == approx([0.9986501019683699, 0.579259709439103, 0.99787984517244], 1e-8)
    assert actual["tipping_weight"] == approx(0.506835509873112, 0, 1e-8)
    test = {"result": "positive", "sensitivity": 0.99, "specificity": 0.99}
    assert evaluate_row("screening", {"probability": 0.0005}, test)["ppv"] == approx(
        0.04718779790276, 1e-9
    )
    mice = evaluate_row(*build_analysis("beta", [(1, 2.6, 9.7)]))
    assert mice["prior_sd"] == approx(0.11195451405086056, 1e-9)
