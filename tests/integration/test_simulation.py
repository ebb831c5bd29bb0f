"""On simulated data, the stated rates equal the observed ones, for every model."""

import numpy as np
import polars as pl
import pytest
from scipy import special, stats

from support.analyses import approx, evaluate_analysis, make_table_block

ROW_COUNT = 4000
NOISE_ROW_COUNT = 10_000
DATA_CREDITED_VERDICTS = ["data-driven", "concordant", "prior-suppressed"]
NORMAL, BETA, GAMMA = stats.norm(0.3, 0.4), stats.beta(6, 14), stats.gamma(8, scale=1 / 4)
NORMAL_PRIOR = {"mean": 0.3, "sd": 0.4}
# By name: the model, its prior, and the weighted distributions that the prior is a mixture of.
PRIORS = {
    "normal": ("effect", NORMAL_PRIOR, {NORMAL: 1}),
    "t": ("effect", {"mean": 0.3, "scale": 0.4, "df": 3}, {stats.t(3, 0.3, 0.4): 1}),
    "beta": ("proportion", {"alpha": 6, "beta": 14}, {BETA: 1}),
    "gamma": ("rate", {"shape": 8, "rate": 4}, {GAMMA: 1}),
    "robust normal": (
        "effect",
        NORMAL_PRIOR | {"robust": 0.2},
        {NORMAL: 0.8, stats.norm(0.3, 4): 0.2},
    ),
    "robust beta": (
        "proportion",
        {"alpha": 6, "beta": 14, "robust": 0.2},
        {BETA: 0.8, stats.uniform(): 0.2},
    ),
    "robust gamma": (
        "rate",
        {"shape": 8, "rate": 4, "robust": 0.2},
        {GAMMA: 0.8, stats.gamma(0.5, scale=4): 0.2},
    ),
}
CLAIMS = {
    "effect": [{"above": 0}, {"below": 0.6}, {"beyond": 0}, {"within": 0.7}],
    "proportion": [{"above": 0.2}, {"below": 0.4}],
    "rate": [{"above": 1.4}, {"below": 2.8}],
}


def sample_mixture(weights, rng):
    samples = [part.rvs(ROW_COUNT, random_state=rng) for part in weights]
    return np.choose(rng.choice(len(samples), ROW_COUNT, p=list(weights.values())), samples)


def simulate_data(model, truth, rng, se=None):
    if model == "effect":
        se = np.full(len(truth), se) if se else rng.uniform(0.1, 0.8, len(truth))
        return make_table_block(estimate=rng.normal(truth, se), se=se)
    if model == "proportion":
        trials = rng.integers(5, 80, len(truth))
        return make_table_block(events=rng.binomial(trials, truth), trials=trials)
    exposure = rng.uniform(1, 20, len(truth))
    return make_table_block(events=rng.poisson(truth * exposure), exposure=exposure)


def simulate_t_data(truth, true_se, df, rng):
    se = true_se * np.sqrt(rng.chisquare(df, len(truth)) / df)
    return make_table_block(estimate=rng.normal(truth, true_se), se=se) | {"df": df}


def simulate_two_arms(treatment_risk, control_risk, rng, trials=(40, 25)):
    counts = {
        "treated": rng.binomial(trials[0], treatment_risk),
        "untreated": rng.binomial(trials[1], control_risk),
    }
    return make_table_block(counts, **counts) | {
        "treatment": {"events": "treated", "trials": trials[0]},
        "control": {"events": "untreated", "trials": trials[1]},
    }


def simulate_absent_rows(evidence, row_count, rng):
    """The model, the data, and further keys of the analysis."""
    if evidence == "assay":
        results = np.where(rng.random(row_count) < 0.85, "negative", "positive")
        data = make_table_block(result=results) | {"sensitivity": 0.8, "specificity": 0.85}
        return "screening", data, {}
    if evidence == "correlation":
        correlations = np.tanh(rng.normal(0, 1 / 3, row_count))
        return "edge", make_table_block(correlation=correlations) | {"samples": 12}, {}
    data = make_table_block(alt_reads=rng.binomial(200, rng.beta(2, 50, row_count)))
    return "variant", data | {"depth": 200}, {"noise": {"alpha": 2, "beta": 50}}


def compute_tolerance(rate, row_count=ROW_COUNT):
    """Three and a half standard errors of a simulated share."""
    return 3.5 * np.sqrt(rate * (1 - rate) / row_count)


def compute_claim_rate(table, level=0.975):
    return (table["posterior_probability"] > level).mean()


def compute_coverage(table, truth, view="posterior"):
    lower, upper = (table[f"{view}_{end}"].to_numpy() for end in ("lower", "upper"))
    return np.mean((lower <= truth) & (truth <= upper))


def count_credited_rows(table):
    assert table["posterior_probability"].count() == table.height
    return table["verdict"].is_in(DATA_CREDITED_VERDICTS).sum()


@pytest.mark.parametrize("name", PRIORS)
def test_intervals_cover_truth_drawn_from_prior(name):
    (model, prior, weights), rng = PRIORS[name], np.random.default_rng(1)
    truth = sample_mixture(weights, rng)
    result = evaluate_analysis(model, prior, simulate_data(model, truth, rng), CLAIMS[model][0])
    table, checks = result.table, result.findings.analyses[0].checks
    for view in ("prior", "posterior"):
        assert compute_coverage(table, truth, view) == approx(0.95, abs=compute_tolerance(0.05))
    (calibration,) = checks.calibrations
    assert 0.95 - compute_tolerance(0.05) < calibration.coverage < 0.98
    assert calibration.fault is None
    holds = table["posterior_probability"].to_numpy() > 0.975
    expected = checks.expected_false_claims
    assert np.sum(holds & (truth <= CLAIMS[model][0]["above"])) == approx(
        expected, abs=3.5 * expected**0.5
    )
    if "robust" not in prior:
        assert 0.02 < (table["conflict_p"] < 0.05).mean() < 0.05 + compute_tolerance(0.05)
        assert table["conflict"].sum() <= 2


@pytest.mark.parametrize("df", [4, 10])
@pytest.mark.parametrize("name", ["normal", "t", "robust normal"])
def test_t_likelihood_intervals_cover(name, df):
    (_, prior, weights), rng = PRIORS[name], np.random.default_rng(5)
    truth = sample_mixture(weights, rng)
    data = simulate_t_data(truth, rng.uniform(0.1, 0.8, ROW_COUNT), df, rng)
    table = evaluate_analysis("effect", prior, data, "none").table
    assert 0.93 < compute_coverage(table, truth) < 0.97
    assert compute_coverage(table, truth, "data") == approx(0.95, abs=compute_tolerance(0.05))


def test_two_arm_intervals_cover():
    rng, row_count = np.random.default_rng(6), 1000
    risks = rng.beta(6, 14, row_count), rng.beta(3, 9, row_count)
    data = simulate_two_arms(*risks, rng) | {"measure": "risk_difference"}
    priors = {"treatment": {"alpha": 6, "beta": 14}, "control": {"alpha": 3, "beta": 9}}
    table = evaluate_analysis("effect", None, data, "none", arm_priors=priors).table
    coverage = compute_coverage(table, risks[0] - risks[1])
    assert coverage == approx(0.95, abs=compute_tolerance(0.05, row_count))


def test_point_mass_probabilities_are_calibrated():
    rng = np.random.default_rng(7)
    truth = NORMAL.rvs(ROW_COUNT, random_state=rng) * (rng.random(ROW_COUNT) < 0.3)
    prior = NORMAL_PRIOR | {"null_probability": 0.7}
    table = evaluate_analysis("effect", prior, simulate_data("effect", truth, rng)).table
    # An interval that ends at the point mass includes all of it, so it covers more than 95%.
    assert compute_coverage(table, truth) > 0.95 - compute_tolerance(0.05)
    is_likely_null = table["null_probability"].to_numpy() > 0.5
    for rows in (is_likely_null, ~is_likely_null):
        expected = table["null_probability"].filter(rows).mean()
        tolerance = compute_tolerance(expected, rows.sum())
        assert np.mean(truth[rows] == 0) == approx(expected, abs=tolerance)


@pytest.mark.parametrize("model", ["effect", "proportion"])
def test_pooled_intervals_cover(model):
    rng = np.random.default_rng(3)
    truth = (NORMAL if model == "effect" else BETA).rvs(ROW_COUNT, random_state=rng)
    table = evaluate_analysis(model, {"pooled": True}, simulate_data(model, truth, rng)).table
    assert compute_coverage(table, truth) == approx(0.95, abs=compute_tolerance(0.05))
    assert (table["conflict_p"] < 0.05).mean() < 0.05 + compute_tolerance(0.05)


@pytest.mark.parametrize(
    ("name", "claim"), [(name, claim) for name in PRIORS for claim in CLAIMS[PRIORS[name][0]]]
)
def test_false_claim_rate_equals_observed_rate(name, claim):
    (model, prior, _), ((kind, threshold),) = PRIORS[name], claim.items()
    # With one SE for all rows, the same boundary of `within` is the worse one for all of them.
    truth, se = (-threshold, 0.3) if kind == "within" else (threshold, None)
    data = simulate_data(model, np.full(ROW_COUNT, truth), np.random.default_rng(2), se)
    table = evaluate_analysis(model, prior, data, claim).table
    rate = table["false_claim_rate"].mean()
    observed = compute_claim_rate(table, 0.95 if kind == "within" else 0.975)
    assert observed == approx(rate, abs=compute_tolerance(rate))


@pytest.mark.parametrize("claim", [{"above": 0}, {"beyond": 0}])
@pytest.mark.parametrize("prior", [NORMAL_PRIOR, {"mean": 0.6, "sd": 0.3}, {"mean": 0, "sd": 3}])
def test_t_likelihood_false_claim_rate_equals_observed_rate(prior, claim):
    # The column takes its row's SE as the true one.
    stated = evaluate_analysis("effect", prior, {"estimate": 1, "se": 0.3, "df": 4}, claim)
    rate = stated.table["false_claim_rate"][0]
    data = simulate_t_data(np.zeros(ROW_COUNT), 0.3, 4, np.random.default_rng(8))
    table = evaluate_analysis("effect", prior, data, claim).table
    assert compute_claim_rate(table) == approx(rate, abs=compute_tolerance(rate))


@pytest.mark.parametrize("claim", [{"above": 1}, {"beyond": 1}])
def test_two_arm_false_claim_rate_equals_observed_rate(claim):
    # The column takes the risk that fits its row best under the null, here 0.2.
    prior, row_count = {"median": 2, "log_sd": 0.6}, 600
    counts = {"treatment": {"events": 8, "trials": 40}, "control": {"events": 5, "trials": 25}}
    rate = evaluate_analysis("effect", prior, counts, claim).table["false_claim_rate"][0]
    risks = np.full(row_count, 0.2)
    data = simulate_two_arms(risks, risks, np.random.default_rng(16))
    table = evaluate_analysis("effect", prior, data, claim).table
    assert compute_claim_rate(table) == approx(rate, abs=compute_tolerance(rate, row_count))


@pytest.mark.parametrize("evidence", ["assay", "correlation", "reads"])
def test_presence_false_claim_rate_equals_observed_rate(evidence):
    model, data, keys = simulate_absent_rows(evidence, ROW_COUNT, np.random.default_rng(4))
    table = evaluate_analysis(model, {"probability": 0.4}, data, **keys).table
    rate = table["false_claim_rate"].mean()
    assert compute_claim_rate(table, 0.5) == approx(rate, abs=compute_tolerance(rate))


@pytest.mark.parametrize(
    "prior",
    [
        {"mean": 0, "sd": 1},
        {"mean": 0, "sd": 0.1},
        {"mean": 2, "sd": 0.5},
        {"mean": 0, "sd": 1, "null_probability": 0.5},
        {"pooled": True},
        {"adaptive": True},
    ],
    ids=str,
)
def test_normal_noise_is_not_credited_to_data(prior):
    data = simulate_data("effect", np.zeros(NOISE_ROW_COUNT), np.random.default_rng(9))
    result = evaluate_analysis("effect", prior, data)
    assert count_credited_rows(result.table) == 0
    assert (result.table["data_q"] < 0.05).sum() == 0


def test_unadjusted_noise_is_credited_at_nominal_rate():
    data = simulate_data("effect", np.zeros(NOISE_ROW_COUNT), np.random.default_rng(9))
    table = evaluate_analysis("effect", {"mean": 0, "sd": 1}, data, multiplicity="none").table
    share = count_credited_rows(table) / NOISE_ROW_COUNT
    assert share == approx(0.05, abs=compute_tolerance(0.05, NOISE_ROW_COUNT))


def test_three_against_three_noise_matches_t_test():
    treated, untreated = np.random.default_rng(10).normal(size=(2, 3, NOISE_ROW_COUNT))
    test = stats.ttest_ind(treated, untreated)
    estimate = treated.mean(axis=0) - untreated.mean(axis=0)
    data = make_table_block(estimate=estimate, se=estimate / test.statistic)
    table = evaluate_analysis("effect", {"mean": 0, "sd": 1}, data | {"df": 4}).table
    assert table["data_q"].to_numpy() == approx(stats.false_discovery_control(test.pvalue))
    assert count_credited_rows(table) == 0


def test_matrix_noise_is_not_credited_to_data():
    rng, names = np.random.default_rng(11), list("abcdef")
    sds = np.sqrt(4 / rng.chisquare(4, NOISE_ROW_COUNT)) / 4
    values = {name: rng.normal(8, sds) for name in names}
    data = {
        "matrix": make_table_block(**values)["table"],
        "samples": {
            "table": pl.DataFrame({"sample": names, "arm": list("xxxyyy")}),
            "id": "sample",
        },
        "group": "arm",
        "treatment": "x",
        "control": "y",
    }
    assert count_credited_rows(evaluate_analysis("effect", {"mean": 0, "sd": 1}, data).table) <= 2


@pytest.mark.parametrize("name", ["beta", "gamma"])
def test_count_noise_is_not_credited_to_data(name):
    model, prior, _ = PRIORS[name]
    (claim, *_) = CLAIMS[model]
    truth = np.full(NOISE_ROW_COUNT, claim["above"])
    data = simulate_data(model, truth, np.random.default_rng(12))
    assert count_credited_rows(evaluate_analysis(model, prior, data, claim).table) <= 2


@pytest.mark.parametrize(("risk", "trials"), [(0.3, (40, 25)), (0.02, (5, 200))])
def test_two_arm_noise_is_not_credited_to_data(risk, trials):
    risks = np.full(600, risk)
    data = simulate_two_arms(risks, risks, np.random.default_rng(13), trials)
    table = evaluate_analysis("effect", {"median": 1, "log_sd": 1}, data).table
    assert count_credited_rows(table) <= 2


@pytest.mark.parametrize("probability", [0.01, 0.9])
@pytest.mark.parametrize("evidence", ["correlation", "reads"])
def test_presence_noise_is_not_credited_to_data(evidence, probability):
    model, data, keys = simulate_absent_rows(evidence, NOISE_ROW_COUNT, np.random.default_rng(14))
    table = evaluate_analysis(model, {"probability": probability}, data, **keys).table
    assert count_credited_rows(table) <= 2


def test_draws_intervals_cover_and_noise_is_credited_at_nominal_rate():
    pytest.importorskip("arviz_stats")
    rng, parameter_count, draw_count = np.random.default_rng(17), 400, 1000

    def evaluate_fit(truth):
        """Exact draws under N(0, 1) and under a flat prior, for estimates with an SE of 1."""
        estimates = rng.normal(truth, 1)
        fits = {
            name: pl.DataFrame(
                rng.normal(mean, sd, (draw_count, parameter_count)),
                schema=[f"b[{index + 1}]" for index in range(parameter_count)],
            )
            for name, mean, sd in (("fit", estimates / 2, 0.5**0.5), ("refit", estimates, 1))
        }
        data = {"files": [fits["fit"]], "parameters": ["b"]}
        return evaluate_analysis(
            "draws", None, data, {"beyond": 0}, reference={"files": [fits["refit"]]}
        ).table

    truth, tolerance = rng.normal(0, 1, parameter_count), compute_tolerance(0.05, parameter_count)
    assert compute_coverage(evaluate_fit(truth), truth) == approx(0.95, abs=tolerance)
    # Draws give no p-value to adjust, so each parameter is judged on its own.
    credited = evaluate_fit(0 * truth)["verdict"].is_in(DATA_CREDITED_VERDICTS)
    assert 0 < credited.mean() < 0.05 + tolerance


def test_presence_probabilities_are_calibrated():
    rng = np.random.default_rng(15)
    probabilities = special.expit(rng.normal(-1, 1, ROW_COUNT))
    is_present = rng.random(ROW_COUNT) < probabilities
    fisher_z = rng.normal(is_present * rng.normal(0, 0.5, ROW_COUNT), 1 / 27**0.5)
    data = make_table_block(correlation=np.tanh(fisher_z)) | {"samples": 30}
    result = evaluate_analysis("edge", make_table_block(probability=probabilities), data)
    is_claimed = result.table["posterior_probability"].to_numpy() > 0.5
    expected = result.findings.analyses[0].checks.expected_false_claims
    assert np.sum(is_claimed & ~is_present) == approx(expected, abs=3.5 * expected**0.5)
