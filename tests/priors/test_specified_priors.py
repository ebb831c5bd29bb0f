"""Each parameterisation of a prior, an alternative and a scale."""

import numpy as np
import pytest
from scipy import stats

from support.analyses import (
    approx,
    evaluate_analysis,
    evaluate_row,
    evaluate_row_detail,
    make_table_block,
)

ESTIMATE = {"estimate": 0.1, "se": 0.5}
DATA = {
    "effect": ESTIMATE,
    "proportion": {"events": 3, "trials": 10},
    "rate": {"events": 3, "exposure": 10},
}


@pytest.mark.parametrize(
    ("model", "prior", "mean", "sd"),
    [
        ("effect", {"mean": 1, "variance": 0.16}, 1, 0.4),
        ("effect", {"mean": 1, "sd": 0.3, "between_sd": 0.4, "weight": 0.25}, 1, 1),
        ("effect", {"mean": 1, "scale": 0.3, "df": 4, "between_sd": 0.4}, 1, 0.5 * 2**0.5),
        ("effect", {"mean": 1, "sd": 1, "robust": 0.5, "unit_sd": 7}, 1, 5),
        ("proportion", {"mean": 0.2, "sd": 0.1}, 0.2, 0.1),
        ("proportion", {"mean": 0.2, "size": 15}, 0.2, 0.1),
        ("rate", {"mean": 3, "sd": 2}, 3, 2),
    ],
)
def test_prior_parameters_give_expected_moments(model, prior, mean, sd):
    actual = evaluate_row(model, prior, DATA[model])
    assert (actual["prior_mean"], actual["prior_sd"]) == approx((mean, sd))


@pytest.mark.parametrize("level", [0.5, 0.95])
@pytest.mark.parametrize("ends", [(0.1, 0.4), (1e-7, 2e-7), (0.001, 0.999), (0.5, 0.5001)])
@pytest.mark.parametrize(
    ("model", "extra_keys"), [*((name, {}) for name in DATA), ("effect", {"df": 3})]
)
def test_prior_interval_round_trips(model, extra_keys, ends, level):
    prior = {"lower": ends[0], "upper": ends[1], "level": level} | extra_keys
    actual = evaluate_row(model, prior, DATA[model], settings={"interval": level})
    assert (actual["prior_lower"], actual["prior_upper"]) == approx(ends, 0, 1e-6 * np.ptp(ends))


def test_ratio_scale_matches_log_scale():
    data, logs = {"estimate": 0.4, "se": 0.6}, {"estimate": np.log(0.4), "se": 0.6}
    actual = evaluate_row(
        "effect", {"median": 0.8, "log_sd": 0.3}, data, {"below": 0.9}, scale="ratio"
    )
    plain = evaluate_row("effect", {"mean": np.log(0.8), "sd": 0.3}, logs, {"below": np.log(0.9)})
    assert actual["claim"] == "below 0.9"
    for name in ("data_estimate", "posterior_mean", "posterior_upper", "tipping_mean"):
        assert actual[name] == approx(np.exp(plain[name]))
    for name in ("posterior_sd", "posterior_probability", "conflict_p", "false_claim_rate"):
        assert actual[name] == approx(plain[name])


def test_given_posterior_leaves_prior_columns_empty():
    actual = evaluate_row(
        "effect", None, {"estimate": 1, "se": 0.4}, posterior={"mean": 0.3, "sd": 0.2}
    )
    assert actual["verdict"] == "prior-suppressed"
    assert actual["posterior_probability"] == approx(stats.norm.cdf(1.5))
    assert {actual[name] for name in ("prior_mean", "conflict", "weight", "tipping_weight")} == {
        None
    }


@pytest.mark.parametrize(
    ("mean", "sd", "estimate", "claim", "verdict"),
    [
        (3, 0.1, -1, "above 0", "prior-dominated"),
        (1, 0.4, -1, "below 0", "prior-suppressed"),
        (0.9, 0.4, -0.7, "above 0", "data-weakened"),
        (0.1, 0.4, -0.3, "below 0", "unsupported"),
    ],
)
def test_beyond_side_follows_precedence(mean, sd, estimate, claim, verdict):
    actual = evaluate_row("effect", {"mean": mean, "sd": sd}, {"estimate": estimate, "se": 0.4})
    assert (actual["claim"], actual["verdict"]) == (claim, verdict)


def test_conflict_detects_data_between_modes():
    modes = [{"weight": 0.5, "mean": mean, "sd": 1.2} for mean in (-5, 4)]
    actual = evaluate_row("effect", {"mixture": modes}, ESTIMATE)
    assert actual["conflict_p"] == approx(2 * stats.norm.sf(3))


def test_specified_alternative_uses_judged_side():
    prior, data = {"mean": 1, "sd": 1}, {"estimate": 2, "se": 0.5}
    assert evaluate_row("effect", prior, data)["robust_to_alternatives"]
    row_detail = evaluate_row_detail(
        "effect", prior, data, alternatives={"Opposite": {"mean": -3, "sd": 0.1}}
    )
    assert row_detail.row["robust_to_alternatives"] is False
    assert (row_detail.alternatives[0].alternative.value, row_detail.alternatives[0].holds) == (
        "Opposite",
        False,
    )


def test_row_detail_curves_match_hand_calculation():
    row_detail = evaluate_row_detail("effect", {"mean": 0.6, "sd": 0.2}, ESTIMATE, {"above": 0})
    critical_value, detail = stats.norm.ppf(0.975), row_detail.diagnostics

    def score(mean=0.6, sd=0.2, se=0.5):
        return (mean / sd**2 + 0.1 / se**2) / np.sqrt(sd**-2.0 + se**-2.0)

    others = {"weight": score(sd=0.2 * 2**0.5), "sceptical": score(mean=0)}
    actual = {other.alternative.kind: other.probability for other in row_detail.alternatives}
    assert [actual[kind] for kind in others] == approx(stats.norm.cdf(list(others.values())))
    assert detail.tipping_se_multiple is None
    theta, critical = row_detail.plots.power.x, (critical_value * 29**0.5 - 15) / 4
    assert row_detail.plots.power.y["posterior"] == approx(stats.norm.sf(critical, theta, 0.5))
    assert row_detail.plots.power.y["data"] == approx(
        stats.norm.sf(critical_value * 0.5, theta, 0.5)
    )
    x = row_detail.plots.densities.x
    assert row_detail.plots.densities.y["prior"] == approx(stats.norm.pdf(x, 0.6, 0.2))
    assert row_detail.plots.densities.y["data"] == approx(stats.norm.pdf(x, 0.1, 0.5), 0.01)


@pytest.mark.parametrize("estimate", [0.6, 2.0])
def test_tipping_se_multiple_reaches_threshold(estimate):
    row_detail = evaluate_row_detail(
        "effect", {"mean": 0, "sd": 1}, {"estimate": estimate, "se": 0.5}, {"above": 0}
    )
    se = 0.5 * row_detail.diagnostics.tipping_se_multiple
    assert estimate / se / np.sqrt(1 + se**2) == approx(stats.norm.ppf(0.975), 1e-3)


@pytest.mark.parametrize("model", ["proportion", "rate"])
def test_sceptical_mixture_mean_equals_threshold(model):
    """With negligible data, the posterior mean is the prior's."""
    parts = [{"weight": 0.5, "mean": mean, "sd": 1e-4} for mean in (0.5, 0.5001)]
    row_detail = evaluate_row_detail(model, {"mixture": parts}, DATA[model], {"above": 0.3})
    sceptical = next(
        other for other in row_detail.alternatives if other.alternative.kind == "sceptical"
    )
    assert sceptical.mean == approx(0.3, 1e-5)


@pytest.mark.parametrize(
    ("model", "prior"),
    [("proportion", {"alpha": 3, "beta": 0.1}), ("rate", {"shape": 0.005, "rate": 1})],
)
def test_density_with_pole_has_finite_points(model, prior):
    row_detail = evaluate_row_detail(model, prior, DATA[model], {"above": 0.01})
    assert np.isfinite(list(row_detail.plots.densities.y.values())).all()
    assert all(0 <= other.probability <= 1 for other in row_detail.alternatives)


@pytest.mark.parametrize("df", [None, 6])
@pytest.mark.parametrize("kind", ["pooled", "history", "studies"])
def test_single_se_equals_constant_column(kind, df):
    estimates = [0.3, -1.2, 2.5, 0.9, 1.7, -0.4, 3.1]
    df_key = {"df": df} if df and kind != "studies" else {}

    def compute_posterior_sds(block):
        data, prior = {
            "pooled": (block | df_key, {"pooled": True}),
            "history": ({"estimate": 1, "se": 1}, {"history": block | df_key}),
            "studies": ({"studies": block}, {"mean": 0, "sd": 2}),
        }[kind]
        return evaluate_analysis("effect", prior, data).table["posterior_sd"].to_list()

    expected = compute_posterior_sds(make_table_block(estimate=estimates, se=[0.8] * 7))
    actual = compute_posterior_sds(make_table_block(estimate=estimates) | {"se": 0.8})
    assert actual == approx(expected)
