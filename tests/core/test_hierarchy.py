"""`pooled` and `history`, against published values and a fine fixed grid."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import betainc, betaln, expit, ndtr, softmax

from support.analyses import (
    approx,
    capture_error,
    evaluate_analysis,
    evaluate_row,
    evaluate_row_detail,
    make_table_block,
)

# Rubin (1981), Estimation in parallel randomized experiments.
SCHOOLS = {"estimate": [28, 8, -3, 7, -1, 1, 18, 12], "se": [15, 10, 16, 11, 9, 11, 10, 18]}
POOLED = {"pooled": True}
PLACEBO = {"events": [23, 12, 19, 9, 39, 6], "trials": [107, 44, 51, 39, 139, 20]}


def integrate_effect_hierarchy(others, observation, se, scale=None):
    """Weights, means and SDs over the between-study SD, before and after one more study."""
    y, s = (np.asarray(others[name], float) for name in ("estimate", "se"))
    tau = np.geomspace(s.min() * 1e-8, (s.max() + np.ptp(y)) * 1e7, 3000)
    precision = 1 / (s**2 + tau[:, None] ** 2)
    total = precision.sum(axis=1)
    mean = precision @ y / total
    logs = (np.log(precision) - precision * (y - mean[:, None]) ** 2).sum(axis=1) / 2
    logs += np.log(tau) - np.log(total) / 2 - ((tau / scale) ** 2 / 2 if scale else 0)
    variance = tau**2 + 1 / total
    evidence = -(np.log(variance + se**2) + (observation - mean) ** 2 / (variance + se**2)) / 2
    after = 1 / (1 / variance + 1 / se**2)
    return {
        "prior": (softmax(logs), mean, variance**0.5),
        "posterior": (
            softmax(logs + evidence),
            after * (mean / variance + observation / se**2),
            after**0.5,
        ),
    }


def check_effect(actual, grid, threshold):
    for view, (weights, means, sds) in grid.items():
        mean = weights @ means
        sd = np.sqrt(weights @ (sds**2 + (means - mean) ** 2))
        assert actual[f"{view}_mean"] == approx(mean, abs=1e-5 * sd)
        assert actual[f"{view}_sd"] == approx(sd, 2e-4)
        ends = (actual[f"{view}_lower"], actual[f"{view}_upper"], threshold)
        expected = (0.025, 0.975, 1 - actual[f"{view}_probability"])
        assert [weights @ ndtr((end - means) / sds) for end in ends] == approx(expected, abs=2e-5)


def drop_rows(columns, index):
    return {name: np.delete(values, index) for name, values in columns.items()}


def simulate_effects(rows, spread, outlier=None):
    rng = np.random.default_rng(rows)
    se = rng.uniform(0.1, 0.6, rows)
    estimate = rng.normal(0.02, np.hypot(se, spread))
    estimate[0] = outlier or estimate[0]
    return {"estimate": estimate, "se": se}


@pytest.mark.parametrize(
    ("studies", "scale"),
    [
        pytest.param(SCHOOLS, None, id="eight schools"),
        pytest.param(simulate_effects(6, 0.3), None, id="the fewest for a flat prior"),
        pytest.param(simulate_effects(2, 0.3), 0.5, id="one other row"),
        pytest.param(simulate_effects(40, 0.3), 0.01, id="a tight half-normal"),
        pytest.param(simulate_effects(30, 0.1, outlier=500.0), None, id="an outlier"),
        pytest.param(simulate_effects(600, 0), None, id="no spread"),
        pytest.param(simulate_effects(600, 0.5), None, id="many rows"),
    ],
)
def test_pooled_effect_prior_is_leave_one_out_predictive(studies, scale):
    prior = POOLED | ({"between_sd_scale": scale} if scale else {})
    actual = evaluate_analysis("effect", prior, make_table_block(**studies), {"above": 0}).table
    for index in (0, 1):
        own = (studies["estimate"][index], studies["se"][index])
        grid = integrate_effect_hierarchy(drop_rows(studies, index), *own, scale)
        check_effect(actual.row(index, named=True), grid, 0)


@pytest.mark.parametrize("observation", [5, 300])
def test_effect_history_matches_grid(observation):
    actual = evaluate_row(
        "effect",
        {"history": make_table_block(**SCHOOLS)},
        {"estimate": observation, "se": 4},
        {"above": 3},
    )
    check_effect(actual, integrate_effect_hierarchy(SCHOOLS, observation, 4), 3)


def test_pooled_effect_matches_published_eight_schools():
    actual = (
        evaluate_analysis("effect", POOLED, make_table_block(**SCHOOLS))
        .table["posterior_mean"]
        .to_list()
    )
    assert actual == approx([11.40, 7.89, 6.13, 7.64, 5.13, 6.14, 10.67, 8.46], abs=0.005)


def integrate_proportion_hierarchy(others, events, trials, log_odds, log_sizes):
    """Weights and shapes over (logit mean, log size), as in Bayesian Data Analysis, section 5.3."""
    u, v = (axis.ravel() for axis in np.meshgrid(log_odds, log_sizes))
    a, b = np.exp(v) * expit(u), np.exp(v) * expit(-u)
    logs = np.log(a) + np.log(b) - 2.5 * v - len(others["events"]) * betaln(a, b)
    pairs, multiplicities = np.unique(
        [others["events"], others["trials"]], axis=1, return_counts=True
    )
    for y, n, count in zip(*pairs, multiplicities, strict=True):
        logs += count * betaln(a + y, b + n - y)
    after = a + events, b + trials - events
    evidence = betaln(*after) - betaln(a, b)
    return {"prior": (softmax(logs), a, b), "posterior": (softmax(logs + evidence), *after)}


def check_proportion(actual, grid, threshold):
    for view, parts in grid.items():
        weights, a, b = (values[parts[0] > 1e-11] for values in parts)
        assert actual[f"{view}_mean"] == approx(weights @ (a / (a + b)), 2e-4)
        ends = (actual[f"{view}_lower"], actual[f"{view}_upper"], threshold)
        expected = (0.025, 0.975, actual[f"{view}_probability"])
        assert [weights @ betainc(a, b, end) for end in ends] == approx(expected, abs=3e-4)


@pytest.mark.parametrize(
    ("events", "trials", "threshold"),
    [
        pytest.param([20, 21, 19, 20, 22, 18], [100] * 6, 0.21, id="alike"),
        pytest.param([23, 12, 19, 9, 39, 6], [107, 44, 51, 39, 139, 20], 0.3, id="placebo arms"),
        pytest.param([2, 8, 5], [10, 10, 10], 0.3, id="symmetric"),
        pytest.param([3, 0, 0, 1], [30, 25, 40, 20], 0.05, id="few events"),
    ],
)
def test_proportion_history_matches_grid(events, trials, threshold):
    history = {"events": events, "trials": trials}
    data = {"events": 4, "trials": 12}
    actual = evaluate_row(
        "proportion", {"history": make_table_block(**history)}, data, {"below": threshold}
    )
    # The grid is fine in the middle, where narrow betas would otherwise alias.
    middle = np.log(sum(events) / (sum(trials) - sum(events)))
    steps = np.linspace(-5, 5, 1201)
    grid = integrate_proportion_hierarchy(
        history, 4, 12, middle + 0.1 * np.sinh(steps), np.arange(-8, 24, 0.4)
    )
    for view, (weights, a, b) in grid.items():
        weights = weights * np.tile(np.cosh(steps), len(weights) // len(steps))
        grid[view] = (weights / weights.sum(), a, b)
    check_proportion(actual, grid, threshold)


@pytest.mark.parametrize(("rows", "size"), [(40, 20), (1500, 20), (1500, 1e9)])
def test_pooled_proportion_prior_is_leave_one_out_predictive(rows, size):
    rng = np.random.default_rng(rows)
    trials = rng.choice([20, 40], rows)
    events = rng.binomial(trials, rng.beta(0.2 * size, 0.8 * size, rows))
    counts = {"events": events, "trials": trials}
    actual = evaluate_analysis(
        "proportion", POOLED, make_table_block(**counts), {"below": 0.203}
    ).table
    log_odds = np.log(0.25) + np.linspace(-6, 6, 241) / rows**0.5
    log_sizes = np.arange(2, 4, 0.03) if (rows, size) == (1500, 20) else np.arange(0, 26, 0.2)
    index = int(np.argmax(events / trials))
    grid = integrate_proportion_hierarchy(
        drop_rows(counts, index), events[index], trials[index], log_odds, log_sizes
    )
    check_proportion(actual.row(index, named=True), grid, 0.203)


@pytest.mark.parametrize(
    ("model", "prior", "data", "expected_fix"),
    [
        ("effect", POOLED, make_table_block(**drop_rows(SCHOOLS, [0, 1, 2])), "between_sd_scale"),
        ("effect", POOLED, {"estimate": 1, "se": 1}, "use `history`"),
        (
            "effect",
            {"history": make_table_block(**SCHOOLS)},
            make_table_block(**SCHOOLS),
            "pooled: true",
        ),
        ("proportion", POOLED, make_table_block(events=[0, 5, 2], trials=[5, 5, 5]), "improper"),
        (
            "proportion",
            {"history": make_table_block(events=[0, 0], trials=[5, 9])},
            {"events": 1, "trials": 4},
            "improper",
        ),
    ],
)
def test_unidentified_hierarchy_error_suggests_fix(model, prior, data, expected_fix):
    assert expected_fix in capture_error(model, prior, data)


@pytest.mark.parametrize("key", ["pooled", "history"])
def test_effect_between_sd_matches_grid(key):
    prior, data = POOLED, make_table_block(**SCHOOLS)
    if key == "history":
        prior, data = {"history": data}, {"estimate": 5, "se": 4}
    detail = evaluate_row_detail("effect", prior, data)
    weights = integrate_effect_hierarchy(SCHOOLS, 0, 1)["prior"][0]
    sds = np.geomspace(9e-8, 49e7, 3000)
    expected = np.interp([0.5, 0.025, 0.975], weights.cumsum() - weights / 2, sds)
    parameters = detail.diagnostics.parts[0].parameters
    actual = [parameters[f"between_sd{suffix}"] for suffix in ("", "_lower", "_upper")]
    assert actual == approx(expected, 2e-3)
    assert detail.row["between_sd"] == actual[0]


def test_proportion_history_has_between_sd_and_moment_sample_size():
    actual = evaluate_row(
        "proportion", {"history": make_table_block(**PLACEBO)}, {"events": 4, "trials": 12}
    )
    grid = integrate_proportion_hierarchy(
        PLACEBO, 0, 0, np.linspace(-4, 2, 300), np.arange(-4, 20, 0.05)
    )
    weights, a, b = grid["prior"]
    sds = np.sqrt(a * b / (a + b + 1)) / (a + b)
    expected = np.quantile(sds, 0.5, weights=weights, method="inverted_cdf")
    assert actual["between_sd"] == approx(expected, 0.01)
    mean, sd = actual["prior_mean"], actual["prior_sd"]
    assert actual["prior_ess"] == approx(mean * (1 - mean) / sd**2 - 1)


def test_tabulated_history_rows_match_single_rows():
    rng = np.random.default_rng(0)
    trials = np.concatenate([[1, 30, 30, 5000, 200], rng.integers(10, 300, 40)])
    events = np.concatenate([[1, 0, 30, 1100, 150], rng.binomial(trials[5:], 0.25)])
    prior, claim = {"history": make_table_block(**PLACEBO), "robust": 0.1}, {"above": 0.2}
    data = make_table_block(events=events, trials=trials)
    table = evaluate_analysis("proportion", prior, data, claim).table
    for index in range(6):
        data = {"events": int(events[index]), "trials": int(trials[index])}
        for name, value in evaluate_row("proportion", prior, data, claim).items():
            if isinstance(value, float) and not name.endswith("_q"):
                assert table[name][index] == approx(value, 1e-3, 3e-5), name


@pytest.mark.parametrize("between_sd", [0, 0.5])
@pytest.mark.parametrize("row_count", [12, 28])
def test_pooled_t_likelihoods_match_integration(row_count, between_sd):
    """The oracle integrates over the mean, the between-study SD and each study's true variance."""
    studies = simulate_effects(row_count, between_sd)
    table = evaluate_analysis(
        "effect", POOLED, make_table_block(**studies) | {"df": 5}, {"above": 0}
    ).table
    reach = 3 * np.hypot(between_sd, 0.4) / np.sqrt(row_count)
    mu = studies["estimate"].mean() + reach * np.linspace(-1.5, 1.5, 61)[:, None]
    tau = (np.arange(60) + 0.5) / 60 * (between_sd + 3 * reach)
    log_precision = np.arange(-6, 2.5, 0.6)[:, None, None]
    weights = softmax(2.5 * (log_precision - np.exp(log_precision)))
    log_posterior = 0
    for estimate, se in reversed(list(zip(*studies.values(), strict=True))):
        variance = se**2 * np.exp(-log_precision)
        density = weights * stats.norm.pdf(estimate, mu, np.sqrt(variance + tau**2))
        log_posterior = log_posterior + np.log(density.sum(axis=0))
    posterior = softmax(log_posterior)
    precision = 1 / variance + 1 / tau**2  # of the first study's true effect
    z = (estimate / variance + mu / tau**2) / np.sqrt(precision)
    probability = (posterior * (density * ndtr(z)).sum(axis=0) / density.sum(axis=0)).sum()
    assert table["posterior_probability"][0] == approx(probability, abs=1e-2)
    marginal = posterior.sum(axis=0)
    median = np.interp(0.5, marginal.cumsum() - marginal / 2, tau)
    assert table["between_sd"][0] == approx(median, 0.06)


@pytest.mark.parametrize("is_moderated", [False, True])
@pytest.mark.parametrize("between_sd", [0, 0.6])
def test_pooled_t_likelihoods_recover_between_sd(between_sd, is_moderated):
    """Taking the SEs as known would give noise a between-study SD of about 0.2."""
    rng = np.random.default_rng(0)
    true_variance = 0.09 * 4 / rng.chisquare(4, 1000)
    estimate = rng.normal(0, np.sqrt(true_variance + between_sd**2))
    variance, df = true_variance * rng.chisquare(3, 1000) / 3, 3
    if is_moderated:
        variance, df = (4 * 0.09 + 3 * variance) / 7, 7
    data = make_table_block(estimate=estimate, se=np.sqrt(variance)) | {"df": df}
    table = evaluate_analysis("effect", POOLED, data, "none").table
    assert table["between_sd"][0] == approx(between_sd, abs=0.08)
