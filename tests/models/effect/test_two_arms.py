import numpy as np
import polars as pl
import pytest
from scipy import stats

from oracles.two_arm_integration import GridPosterior, integrate_control_risk
from support.analyses import approx, capture_error, diff_rows, evaluate_analysis, evaluate_row

WIDE_PRIOR = {"median": 1, "log_sd": 1}
# The control prior of RBesT's introduction to its ankylosing spondylitis example.
RBEST_COMPONENTS = [
    (0.4612914, 33.9513487, 103.0146367),
    (0.1917812, 19.4400089, 41.5205219),
    (0.1893896, 12.2692310, 55.9202833),
    (0.1575378, 2.2521243, 5.4812202),
]
RBEST_PRIORS = {
    "treatment": {"alpha": 0.5, "beta": 1},
    "control": {
        "mixture": [
            {"weight": weight, "alpha": alpha, "beta": beta}
            for weight, alpha, beta in RBEST_COMPONENTS
        ],
        "robust": 0.2,
    },
}


def make_arms(events, trials, control_events, control_trials, **keys):
    return {
        "treatment": {"events": events, "trials": trials},
        "control": {"events": control_events, "trials": control_trials},
        **keys,
    }


def make_arm_table(rows, **keys):
    frame = pl.DataFrame(rows, ["a", "n", "c", "m"], orient="row").with_row_index("id")
    return make_arms("a", "n", "c", "m", table=frame, id="id", **keys)


def test_empty_cell_supports_increase():
    row = evaluate_row("effect", WIDE_PRIOR, make_arms(7, 50, 0, 50), {"above": 1})
    assert row["data_probability"] == approx(0.9971, abs=5e-5)
    assert row["verdict"] == "data-driven"
    assert row["data_lower"] < row["data_estimate"] < row["data_upper"]
    assert row["data_q"] == approx(stats.fisher_exact([[7, 43], [0, 50]], "greater").pvalue)


def test_complete_separation_has_finite_posterior():
    row = evaluate_row("effect", {"median": 3, "log_sd": 0.7}, make_arms(10, 10, 0, 10))
    assert row["posterior_mean"] == approx(10.03, abs=5e-3)


def test_eolia_probabilities_at_each_threshold():
    data = make_arms(44, 124, 57, 125, measure="risk_ratio")
    claim = {"below": 1, "other_thresholds": [0.9, 0.8, 0.67]}
    result = evaluate_analysis("effect", {"median": 1, "log_sd": 0.24}, data, claim)
    stated = result.tables["sensitivity"].filter(prior="stated")
    assert stated["posterior_probability"].to_list() == approx([0.925, 0.743, 0.4, 0.053], abs=5e-4)
    row = result.table.row(0, named=True)
    assert row["data_estimate"] == approx(44 / 124 / (57 / 125))
    assert row["data_share"] == approx(row["variance_ratio"])


def test_non_events_equal_trials():
    data = {
        "treatment": {"events": 7, "non_events": 43},
        "control": {"events": 2, "non_events": 38},
    }
    expected = evaluate_row("effect", WIDE_PRIOR, make_arms(7, 50, 2, 40))
    assert not diff_rows(evaluate_row("effect", WIDE_PRIOR, data), expected)


def test_arms_without_events_are_assessed():
    row = evaluate_row("effect", WIDE_PRIOR, make_arms(0, 10, 0, 500))
    assert (row["verdict"], row["likelihood_ratio"], row["data_q"]) == ("unsupported", approx(1), 1)


def test_table_rows_equal_single_items():
    counts = [(7, 50, 0, 50), (30, 90, 21, 80), (7, 50, 0, 50), (0, 9, 0, 12), (5, 5, 1, 6)]
    table = evaluate_analysis(
        "effect", WIDE_PRIOR, make_arm_table(counts), multiplicity="none"
    ).table
    for row, values in zip(table.rows(named=True), counts, strict=True):
        expected = evaluate_row("effect", WIDE_PRIOR, make_arms(*values))
        for column in (
            "posterior_upper",
            "conflict_p",
            "false_claim_rate",
            "tipping_mean",
        ):
            assert row[column] == approx(expected[column], rel=1e-4), column


def test_tipping_points_put_probability_at_threshold():
    data, claim = make_arms(30, 90, 21, 80, measure="risk_ratio"), {"above": 1}
    prior = {"median": 1.8, "log_sd": 0.25}
    row = evaluate_row("effect", prior, data, claim)
    for change in ({"weight": row["tipping_weight"]}, {"median": row["tipping_mean"]}):
        tipped = evaluate_row("effect", prior | change, data, claim)
        assert tipped["posterior_probability"] == approx(0.975, abs=1e-6)


@pytest.mark.parametrize("measure", ["odds_ratio", "risk_ratio"])
def test_student_t_prior_matches_integration(measure):
    prior = {"median": 0.5, "log_sd": 0.1, "df": 3}
    row = evaluate_row("effect", prior, make_arms(40, 60, 15, 55, measure=measure), {"above": 1})
    expected = GridPosterior(
        measure, (40, 60, 15, 55), [(1, stats.t(3, np.log(0.5), 0.1))], (-1.2, -0.4, 1, 2)
    )
    assert row["posterior_probability"] == approx(1 - expected.cdf(0), abs=1e-5)
    assert np.log(row["posterior_mean"]) == approx(expected.mean, abs=1e-4)


def test_point_mass_matches_integration():
    counts = (18, 40, 9, 42)
    row = evaluate_row(
        "effect", WIDE_PRIOR | {"null_probability": 0.7}, make_arms(*counts), {"above": 1}
    )
    continuous = GridPosterior("odds_ratio", counts, [(1, stats.norm())])
    at_null = integrate_control_risk("odds_ratio", np.zeros(1), counts)[0] + np.log(6)
    odds = 0.3 / 0.7 * np.exp(continuous.log_total - at_null)
    assert row["null_probability"] == approx(1 / (1 + odds), abs=1e-5)
    assert row["posterior_probability"] == approx(
        (1 - continuous.cdf(0)) * odds / (1 + odds), abs=1e-5
    )


def test_risk_difference_prior_is_truncated():
    data = make_arms(3, 9, 2, 8, measure="risk_difference")
    row = evaluate_row("effect", {"mean": 0.3, "sd": 0.8}, data, {"above": 0})
    expected = stats.truncnorm(-1.3 / 0.8, 0.7 / 0.8, 0.3, 0.8)
    assert row["prior_probability"] == approx(expected.sf(0), abs=1e-5)
    assert row["prior_upper"] == approx(expected.ppf(0.975), abs=1e-5)


def test_prior_from_counts_takes_the_datas_measure():
    row = evaluate_row(
        "effect", make_arms(30, 100, 60, 100), make_arms(4, 9, 5, 9, measure="risk_ratio")
    )
    assert row["prior_mean"] == approx(0.5)
    assert row["prior_sd"] == approx(np.sqrt(1 / 30 + 1 / 60 - 2 / 100))


def test_arm_priors_match_rbest():
    data = make_arms(14, 24, 1, 6, measure="risk_difference")
    row = evaluate_row("effect", None, data, {"above": 0}, arm_priors=RBEST_PRIORS)
    assert row["posterior_probability"] == approx(0.9917197, abs=1e-7)


def test_arm_prior_has_sample_size_and_conflict_of_a_proportion():
    prior = {"alpha": 20, "beta": 60}
    row = evaluate_row("effect", None, make_arms(25, 40, 19, 30), arm_priors={"control": prior})
    assert row["prior_ess"] == approx(80)
    assert row["conflict_p"] == approx(2 * stats.betabinom.sf(18, 30, 20, 60))
    assert row["conflict"]


def test_arm_prior_at_weight_zero_is_data_view():
    arm_priors = {"control": {"alpha": 20, "beta": 60, "weight": 0}}
    row = evaluate_row("effect", None, make_arms(5, 9, 1, 8), {"above": 1}, arm_priors=arm_priors)
    assert row["posterior_probability"] == approx(row["data_probability"])


def test_arm_tipping_points_put_probability_at_threshold():
    data, claim, prior = make_arms(16, 30, 3, 9), {"above": 1}, {"alpha": 20, "beta": 60}
    row = evaluate_row("effect", None, data, claim, arm_priors={"control": prior})
    robust = evaluate_row(
        "effect", None, data, claim, arm_priors={"control": prior | {"robust": 0.05}}
    )
    for change in (
        {"weight": row["tipping_weight"]},
        {"robust": 1 - robust["tipping_mixture_weight"]},
    ):
        tipped = evaluate_row("effect", None, data, claim, arm_priors={"control": prior | change})
        assert tipped["posterior_probability"] == approx(0.975, abs=1e-6)


def test_arm_priors_by_row_exclude_only_their_row():
    data = make_arm_table([(9, 20, 3, 10), (9, 20, 3, 10), (4, 20, 3, 10)])
    data["table"] = data["table"].with_columns(shape=pl.Series([5.0, None, 30.0]))
    table = evaluate_analysis(
        "effect", None, data, arm_priors={"control": {"alpha": "shape", "beta": 30}}
    ).table
    assert table["prior_ess"].to_list() == [approx(35), None, approx(60)]
    assert "no value for shape" in table["reason"][1]


@pytest.mark.parametrize(
    ("measure", "unit", "fragment"),
    [
        (None, "risk ratio", "measure: risk_ratio"),
        (None, "Relative risk of death", "measure: risk_ratio"),
        ("risk_ratio", "OR", "measure: odds_ratio"),
        ("risk_ratio", "hazard ratio", "Remove `unit`"),
        ("risk_difference", "percentage points", "Remove `unit`"),
    ],
)
def test_unit_naming_another_measure_is_rejected(measure, unit, fragment):
    data = make_arms(7, 50, 2, 50) | ({"measure": measure} if measure else {})
    assert fragment in capture_error("effect", WIDE_PRIOR, data, unit=unit)


@pytest.mark.parametrize("unit", ["odds ratio", "Odds ratio of death or stroke", "OR (95% CrI)"])
def test_unit_naming_the_measure_is_accepted(unit):
    assert evaluate_row("effect", WIDE_PRIOR, make_arms(7, 50, 2, 50), unit=unit)["data_q"] > 0


DIFFERENCE = make_arms(7, 50, 2, 50, measure="risk_difference")


@pytest.mark.parametrize(
    ("prior", "data", "keys", "fragment"),
    [
        (WIDE_PRIOR, make_arms(7, 50, 2, 50), {"scale": "difference"}, "choose with `measure`"),
        (WIDE_PRIOR, make_arms(7, 50, 2, 50, se=1), {}, "`se` cannot be combined"),
        (WIDE_PRIOR, make_arms(70, 50, 2, 50), {}, "more events than trials"),
        (WIDE_PRIOR, {"treatment": {"events": 1, "trials": 5}}, {}, "both `treatment` and"),
        (WIDE_PRIOR, {"treatment": {"trials": 5}, "control": {"trials": 5}}, {}, "add `design`"),
        (None, make_arms(7, 50, 2, 50), {}, "either a `prior`"),
        ({"mean": 5, "sd": 10}, DIFFERENCE, {}, "% sign"),
        ({"mean": 0, "sd": 0.1}, DIFFERENCE, {"claim": {"above": 5}}, "% sign"),
        (None, {"estimate": 1, "se": 1}, {"arm_priors": RBEST_PRIORS}, "needs two arms' counts"),
        (make_arms(3, 9, 4, 9, measure="risk_ratio"), make_arms(7, 50, 2, 50), {}, "one measure"),
    ],
)
def test_invalid_spec_is_rejected(prior, data, keys, fragment):
    assert fragment in capture_error("effect", prior, data, **keys)


def test_design_matches_rbest_with_and_without_data():
    design = {"control_risks": [0.25, 0.5], "effects": [0, 0.3]}
    planned = {"treatment": {"trials": 24}, "control": {"trials": 6}, "measure": "risk_difference"}
    results = [
        evaluate_analysis(
            "effect",
            None,
            data,
            {"above": 0, "probability": 0.95},
            arm_priors=RBEST_PRIORS,
            design=design,
        )
        for data in (make_arms(14, 24, 1, 6, measure="risk_difference"), planned)
    ]
    observed, before = (result.tables["operating_characteristics"] for result in results)
    assert observed["claim_probability"].to_list()[:3] == approx([0.0179, 0.6685, 0.1899], abs=5e-5)
    assert before.equals(observed)
    row = results[1].table.row(0, named=True)
    assert (row["verdict"], row["posterior_mean"], row["data_q"]) == ("not-assessed", None, None)


@pytest.mark.parametrize("measure", ["odds_ratio", "risk_ratio"])
def test_rare_events_at_centre_of_wide_prior_do_not_conflict(measure):
    row = evaluate_row(
        "effect", {"median": 1, "log_sd": 2.5}, make_arms(10, 1000, 10, 1000, measure=measure)
    )
    assert row["conflict_p"] > 0.9


def test_arm_prior_from_another_table_is_joined():
    priors = pl.DataFrame({"id": [1, 0], "mean": [0.3, 0.25], "sd": [0.05, 0.1]})
    block = {"table": priors, "id": "id", "mean": "mean", "sd": "sd"}
    data = make_arm_table([(9, 20, 3, 10), (4, 20, 2, 10)])
    table = evaluate_analysis("effect", None, data, arm_priors={"control": block}).table
    assert table["prior_ess"].to_list() == approx([17.75, 83])
