import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.integrate import cumulative_simpson
from scipy.special import logsumexp

from support.analyses import (
    SHARED,
    approx,
    capture_error,
    evaluate_analysis,
    evaluate_row,
    make_table_block,
    needs_shared,
)

PRIOR = {"mean": 0, "sd": 1}
COUNT_KEYS = {
    "treatment": {"events": "tpos", "non_events": "tneg"},
    "control": {"events": "cpos", "non_events": "cneg"},
}


def make_data(estimates, standard_errors, scale=None):
    studies = make_table_block(estimate=list(estimates), se=list(standard_errors))
    return {"studies": studies} | ({"between_sd_scale": scale} if scale else {})


def integrate_on_grid(estimates, standard_errors, scale, prior, low, high):
    """The joint posterior on a grid of (between-study SD, mean), with both axes."""
    means, logs = np.linspace(low, high, 801), np.linspace(-12, 7, 1201)
    sds = np.exp(logs)[:, None]
    variances = standard_errors**2 + sds**2
    deviance = (1 / variances) @ (estimates[:, None] - means) ** 2
    deviance += np.log(variances).sum(axis=1, keepdims=True) + ((sds / scale) ** 2 if scale else 0)
    log_density = prior.logpdf(means) + logs[:, None] - deviance / 2
    return np.exp(log_density - logsumexp(log_density)), sds[:, 0], means


def get_cdf(masses):
    return (cumulative := cumulative_simpson(masses, initial=0)) / cumulative[-1]


@pytest.mark.parametrize(
    ("study_count", "scale", "prior_mean", "df"),
    [
        (2, 0.5, 0, None),
        (2, 0.05, 1, 4),
        (3, 2, -1, None),
        (5, None, 0, None),
        (8, 0.3, 3, None),
        (30, None, -1, 7),
        (200, None, 0, None),
        (200, 0.5, 4, None),
    ],
)
def test_meta_analysis_matches_quadrature(study_count, scale, prior_mean, df):
    rng = np.random.default_rng(study_count)
    standard_errors = np.exp(rng.uniform(-3, -0.5, study_count))
    estimates = rng.normal(0.3, np.hypot(0.25, standard_errors))
    prior = {"mean": prior_mean, "scale": 0.3, "df": df} if df else {"mean": prior_mean, "sd": 0.3}
    result = evaluate_analysis(
        "effect", prior, make_data(estimates, standard_errors, scale), {"above": 0.25}
    )
    row, summary = (
        result.table.row(0, named=True),
        result.findings.analyses[0].extensions["meta_analysis"],
    )
    mean, sd = row["posterior_mean"], row["posterior_sd"]
    masses, sds, means = integrate_on_grid(
        estimates,
        standard_errors,
        scale,
        stats.t(df or 1e12, prior_mean, 0.3),
        mean - 14 * sd,
        mean + 14 * sd,
    )
    assert mean == approx(masses.sum(axis=0) @ means, abs=1e-4 * sd)
    points = [0.25, row["posterior_lower"], row["posterior_upper"]]
    assert np.interp(points, means, get_cdf(masses.sum(axis=0))) == approx(
        [1 - row["posterior_probability"], 0.025, 0.975], abs=1e-4
    )
    assert np.interp(row["between_sd"], sds, get_cdf(masses.sum(axis=1))) == approx(0.5, abs=1e-3)
    below = (
        masses * stats.norm.cdf(summary.prediction.lower, means, np.hypot(sds, 1e-2 * sd)[:, None])
    ).sum()
    assert below == approx(0.025, abs=2e-3 if df else 1e-4)


def test_eight_schools_match_bayesmeta():
    """bayesmeta 3.4, with flat priors on the mean and on the between-study SD."""
    data = make_data([28, 8, -3, 7, -1, 1, 18, 12], [15, 10, 16, 11, 9, 11, 10, 18])
    row = evaluate_row("effect", PRIOR | {"weight": 0}, data)
    assert (row["data_estimate"], row["data_se"]) == approx(
        (7.93224654719, 5.17785109785), abs=2e-3
    )
    assert row["posterior_mean"] == approx(row["data_estimate"])
    assert row["between_sd"] == approx(5.23851472314, abs=1e-4)


@needs_shared
def test_bcg_trials_from_counts():
    studies = {"table": str(SHARED / "data/classics/metadat_bcg.csv"), **COUNT_KEYS}
    data = {"studies": studies, "measure": "risk_ratio", "between_sd_scale": 0.5}
    row = evaluate_row("effect", {"median": 1, "log_sd": 0.2}, data, {"below": 1})
    assert np.log(row["posterior_mean"]) == approx(-0.3665, abs=5e-5)
    assert row["posterior_probability"] == approx(0.9864, abs=5e-5)
    assert row["between_sd"] == approx(0.614, abs=5e-4)
    assert np.exp(row["log_bayes_factor"]) == approx(10.53, abs=5e-3)


def test_tipping_scale_puts_probability_at_threshold():
    studies = [0.5, 0.62], [0.15, 0.2]
    result = evaluate_analysis("effect", PRIOR, make_data(*studies, 0.2), {"above": 0})
    scale = result.findings.analyses[0].extensions["meta_analysis"].tipping_scale
    row = evaluate_row("effect", PRIOR, make_data(*studies, scale), {"above": 0})
    assert row["posterior_probability"] == approx(0.975)
    assert result.table["robust_to_assumptions"].item() == (scale > 0.4)


def test_unusable_studies_are_listed():
    frame = pl.DataFrame(
        {
            "study": list("ABCD"),
            "tpos": [4, 0, 0, None],
            "tneg": 50,
            "cpos": [9, 5, 0, 3],
            "cneg": 60,
        }
    )
    data = {"studies": {"table": frame, **COUNT_KEYS}, "between_sd_scale": 0.5}
    result = evaluate_analysis("effect", {"median": 1, "log_sd": 1}, data)
    summary = result.findings.analyses[0].extensions["meta_analysis"]
    assert [name for name, _ in summary.excluded] == ["C", "D"]
    assert summary.studies[1].interval.estimate == approx(0.5 / 50.5 / (5.5 / 60.5))


@pytest.mark.parametrize(
    ("data", "fragment"),
    [
        (make_data([1, 2, 3, 4], [1] * 4), "add `between_sd_scale`"),
        (make_data([1], [1], 0.5), "needs 2 to"),
        (make_data([1, 2], [1, 1], 0.5) | {"se": 1}, "`se` cannot be combined"),
        (make_data([1, 2], [1, 1], 0.5) | {"measure": "risk_ratio"}, "needs two arms' counts"),
        (make_data([1, 2], [1, 1], -1), "between_sd_scale"),
        ({"estimate": 1, "se": 1, "between_sd_scale": 1}, "needs `studies`"),
    ],
)
def test_invalid_meta_analysis_is_rejected(data, fragment):
    assert fragment in capture_error("effect", PRIOR, data)


def test_history_equal_to_studies_is_rejected():
    data = make_data([1, 2], [1, 1], 0.5)
    prior = {"history": data["studies"], "between_sd_scale": 0.5}
    assert "count twice" in capture_error("effect", prior, data)
