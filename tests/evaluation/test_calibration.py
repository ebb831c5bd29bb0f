"""Calibration by source of prior, and the expected number of false claims."""

import numpy as np
import pytest
from scipy import special, stats

from support.analyses import approx, evaluate_analysis, make_table_block

ROW_COUNT = 2000


def run_checks(*arguments, **keys):
    return evaluate_analysis(*arguments, **keys).findings.analyses[0].checks


def test_fallback_does_not_hide_miscalibrated_priors():
    estimates = np.random.default_rng(0).normal(0, 2**0.5, ROW_COUNT)
    data = make_table_block(estimate=estimates) | {"se": 1}
    prior = make_table_block(mean=np.zeros(400)) | {"sd": 0.1, "if_missing": {"mean": 0, "sd": 1}}
    result = evaluate_analysis("effect", prior, data)
    assert result.table["prior_source"].to_list() == ["stated"] * 400 + ["fallback"] * 1600
    checks = result.findings.analyses[0].checks
    stated, fallback = checks.calibrations
    assert (stated.source, stated.row_count, stated.fault) == ("stated", 400, "narrow")
    assert (fallback.source, fallback.row_count, fallback.fault) == ("fallback", 1600, None)
    critical_z = stats.norm.ppf(0.975)
    assert stated.coverage == approx(np.mean(np.abs(estimates[:400]) < critical_z * 1.01**0.5))
    assert fallback.coverage == approx(np.mean(np.abs(estimates[400:]) < critical_z * 2**0.5))
    assert checks.expected_false_claims is None


@pytest.mark.parametrize(("prior_sd", "fault"), [(0.8, None), (3, "wide")])
def test_noise_under_wide_prior_has_no_expected_false_claims(prior_sd, fault):
    # Every claim here is false, yet the posteriors would put the number under 3% of them.
    data = make_table_block(estimate=np.random.default_rng(3).normal(0, 1, 10_000)) | {"se": 1}
    checks = run_checks("effect", {"mean": 0, "sd": prior_sd}, data)
    assert (checks.calibrations[0].fault, checks.expected_false_claims) == (fault, None)


def test_few_rows_cannot_pass_calibration():
    data = make_table_block(estimate=[3.0, -1.0, 0.5]) | {"se": 1}
    assert run_checks("effect", {"mean": 0, "sd": 2}, data).expected_false_claims is None


def test_pooled_prior_is_reported_as_fitted():
    data = make_table_block(estimate=np.random.default_rng(2).normal(0, 2, 50)) | {"se": 1}
    assert set(evaluate_analysis("effect", {"pooled": True}, data).table["prior_source"]) == {
        "fitted"
    }


@pytest.mark.parametrize("state", ["present", "absent"])
@pytest.mark.parametrize(("offset", "fault"), [(-2, "high"), (0, None), (2, "low")])
def test_presence_offset_recovers_true_count(offset, fault, state):
    rng = np.random.default_rng(1)
    log_odds = rng.normal(-1, 1, ROW_COUNT)
    is_present = rng.random(ROW_COUNT) < special.expit(log_odds + offset)
    data = make_table_block(likelihood_ratio=np.exp(rng.normal(np.where(is_present, 2, -2), 2)))
    prior = make_table_block(probability=special.expit(log_odds))
    checks = run_checks("edge", prior, data, {"state": state})
    (calibration,) = checks.presence_calibrations
    assert (calibration.offset, calibration.fault) == (approx(offset, abs=0.3), fault)
    assert calibration.expected_count == approx(special.expit(log_odds).sum())
    assert calibration.fitted_count == approx(is_present.sum(), abs=50)
    assert (checks.expected_false_claims is None) == bool(fault)
