import numpy as np
import pytest
from scipy import stats

from support.analyses import approx, capture_error, evaluate_analysis

PLANNED_ARMS = {"treatment": {"trials": 20}, "control": {"trials": 10}}
RATIO_PRIOR = {"median": 1, "log_sd": 1}


def compute_table(*arguments, **keys):
    return evaluate_analysis(*arguments, **keys).tables["operating_characteristics"]


def test_design_of_planned_estimate_matches_closed_form():
    effects = np.array([0, 0.4, 1])
    table = compute_table(
        "effect",
        {"mean": 0.5, "sd": 0.4},
        {"se": 0.3},
        {"above": 0},
        design={"effects": effects.tolist()},
    )
    score, precision = stats.norm.ppf(0.975), 0.4**-2 + 0.3**-2
    critical = (score * np.sqrt(precision) - 0.5 / 0.4**2) * 0.3**2
    assert table["claim_probability"].to_list() == approx(stats.norm.sf(critical, effects, 0.3))
    assert table["claim_probability_without_prior"].to_list() == approx(
        stats.norm.sf(score * 0.3, effects, 0.3)
    )
    assert table["control_risk"].null_count() == 3


def test_design_takes_ratios_on_ratio_scale():
    table = compute_table(
        "effect",
        RATIO_PRIOR,
        {"se": 0.2},
        {"below": 1},
        scale="ratio",
        design={"effects": [1, 0.6]},
    )
    expected = stats.norm.cdf(-stats.norm.ppf(0.975) - np.log([1, 0.6]) / 0.2)
    assert table["claim_probability_without_prior"].to_list() == approx(expected)


def test_design_of_proportion_matches_enumeration():
    table = compute_table(
        "proportion",
        {"alpha": 6, "beta": 4},
        {"trials": 30},
        {"above": 0.4},
        design={"effects": [0.4, 0.7]},
    )
    events = np.arange(31)
    holds = stats.beta.sf(0.4, 6 + events, 34 - events) > 0.975
    expected = [stats.binom.pmf(events, 30, risk) @ holds for risk in (0.4, 0.7)]
    assert table["claim_probability"].to_list() == approx(expected)


def test_design_of_rate_matches_enumeration():
    table = compute_table(
        "rate", {"shape": 4, "rate": 2}, {"exposure": 5}, {"below": 3}, design={"effects": [3, 1]}
    )
    events = np.arange(200)
    holds = stats.gamma.cdf(3, 4 + events, scale=1 / 7) > 0.975
    expected = [stats.poisson.pmf(events, 5 * rate) @ holds for rate in (3, 1)]
    assert table["claim_probability"].to_list() == approx(expected)


def test_impossible_treatment_risk_keeps_its_row():
    design = {"control_risks": [0.2, 0.6], "effects": 2}
    table = compute_table(
        "effect", RATIO_PRIOR, PLANNED_ARMS | {"measure": "risk_ratio"}, design=design
    )
    assert table["claim_probability"].is_null().to_list() == [False, True]


def test_borrowing_trial_gets_type_one_error_without_design():
    data = {"treatment": {"events": 9, "trials": 20}, "control": {"events": 6, "trials": 10}}
    table = compute_table(
        "effect", None, data, {"above": 1}, arm_priors={"control": {"alpha": 20, "beta": 60}}
    )
    assert table["effect"].unique().to_list() == [1]
    assert table["control_risk"].min() <= stats.beta.ppf(0.025, 20, 60)
    assert table["control_risk"].max() >= stats.beta.ppf(0.975, 6.5, 4.5)
    assert (
        table["claim_probability"].max()
        > 0.9
        > 0.06
        > table["claim_probability_without_prior"].max()
    )


@pytest.mark.parametrize(
    ("model", "prior", "data", "claim", "design", "fragment"),
    [
        ("effect", RATIO_PRIOR, PLANNED_ARMS, None, {"effects": 2}, "`control_risks` is needed"),
        ("effect", RATIO_PRIOR, PLANNED_ARMS, None, {"effects": 0, "control_risks": 0.2}, "> 0"),
        ("effect", RATIO_PRIOR, PLANNED_ARMS, None, {"control_risks": 25}, "control_risks"),
        ("effect", {"mean": 0, "sd": 1}, {"se": 1}, None, {"control_risks": 0.2}, "two arms"),
        ("proportion", {"alpha": 1, "beta": 1}, {"trials": 9}, None, {"effects": 0.2}, "a `claim`"),
        (
            "proportion",
            {"alpha": 1, "beta": 1},
            {"trials": 9},
            {"above": 0.5},
            {"effects": 20},
            "%",
        ),
    ],
)
def test_invalid_design_is_rejected(model, prior, data, claim, design, fragment):
    assert fragment in capture_error(model, prior, data, claim, design=design)


def test_design_follows_direction_of_prior():
    prior, data, design = (
        {"mean": -0.5, "sd": 0.4},
        {"estimate": -0.4, "se": 0.3},
        {"effects": [0, -0.5]},
    )
    expected = compute_table("effect", prior, data, {"below": 0}, design=design)
    assert compute_table(
        "effect", prior, data, {"beyond": 0, "side": "prior"}, design=design
    ).equals(expected)


def test_planned_design_rejects_alternatives():
    prior = {"mean": 0, "sd": 1}
    error = capture_error(
        "effect", prior, {"se": 1}, design={"effects": 1}, alternatives={"Other": prior}
    )
    assert "`alternatives` needs data" in error
