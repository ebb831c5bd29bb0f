"""A point mass at no effect, against closed forms and brute-force integration."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logit

from oracles.brute_force import BruteForcePosterior, Part, add_vague_part
from support.analyses import approx, evaluate_row, evaluate_row_detail

REGIONS = {
    "above": (0, (0, np.inf)),
    "below": (0.3, (-np.inf, 0.3)),
    "within": (0.4, (-0.4, 0.4)),
}


@pytest.mark.parametrize("df", [None, 3])
@pytest.mark.parametrize("kind", REGIONS)
@pytest.mark.parametrize("seed", range(4))
def test_point_mass_columns_match_integration(seed, kind, df):
    rng = np.random.default_rng([seed, list(REGIONS).index(kind)])
    probability, mean, sd = rng.uniform(0.2, 0.95), rng.normal(0, 0.3), rng.uniform(0.3, 1.5)
    estimate, se = rng.normal(0, 1), rng.uniform(0.1, 0.4)
    prior = {"mean": mean, "sd": sd, "null_probability": probability}
    parts = (Part(1, "normal", mean, sd),)
    if seed % 2:
        prior, parts = prior | {"robust": 0.1}, add_vague_part(parts, 0.1)
    (threshold, region), data = REGIONS[kind], {"estimate": estimate, "se": se}
    actual = evaluate_row(
        "effect", prior, data | ({"df": df} if df else {}), {kind: threshold, "probability": 0.9}
    )
    oracle = BruteForcePosterior("effect", parts, estimate, se, region, True, df, probability)

    for name, view in {"prior": oracle.with_changes(use_data=False), "posterior": oracle}.items():
        assert actual[f"{name}_probability"] == approx(view.probability(), 1e-4, 1e-12)
        moments = actual[f"{name}_mean"], actual[f"{name}_sd"]
        assert moments == approx(view.compute_moments(), abs=1e-6)
        for end, level in (("lower", 0.025), ("upper", 0.975)):
            bound = actual[f"{name}_{end}"]
            assert view.cdf(bound - 1e-9) - 1e-6 <= level <= view.cdf(bound + 1e-9) + 1e-6
    assert actual["null_probability"] == approx(oracle.grid[1][-1], 1e-5)
    assert actual["log_bayes_factor"] == approx(oracle.compute_log_bayes_factor(), abs=1e-5)
    signs = [oracle.with_changes(region=side).probability() for side in ((0, np.inf), (-np.inf, 0))]
    assert actual["false_sign_rate"] == approx(1 - max(signs), abs=1e-6)
    assert actual["tipping_weight"] is actual["tipping_mean"] is None

    extremes = [oracle.with_changes(null_probability=p).probability() > 0.9 for p in (0, 1 - 1e-15)]
    tipping = actual["tipping_null_probability"]
    if extremes[0] != extremes[1]:
        assert oracle.with_changes(null_probability=tipping).probability() == approx(0.9, 1e-4)
    else:
        assert tipping is None or tipping > 1 - 1e-12
    if actual["tipping_result"] is not None:
        tipped = oracle.with_changes(observation=actual["tipping_result"])
        assert tipped.probability() == approx(0.9, 1e-5)
    if df is None:
        rate = max(oracle.compute_claim_rate(0.9, end) for end in region if np.isfinite(end))
        assert actual["false_claim_rate"] == approx(rate, abs=1e-6)


def test_point_mass_alternatives_and_bayes_factors_match_closed_forms():
    prior, data = {"mean": 0, "sd": 1, "null_probability": 0.9}, {"estimate": 1.5, "se": 0.5}
    detail = evaluate_row_detail("effect", prior, data, {"above": 0})

    def compute_log_factor(sd):
        return stats.norm.logpdf(1.5, 0, np.hypot(sd, 0.5)) - stats.norm.logpdf(1.5, 0, 0.5)

    def compute_probability(odds_factor=1, sd=1):
        continuous_weight = expit(compute_log_factor(sd) - logit(0.9) - np.log(odds_factor))
        return continuous_weight * stats.norm.cdf(3 * sd / np.hypot(sd, 0.5))

    actual = {(a.alternative.kind, a.alternative.value): a.probability for a in detail.alternatives}
    expected = {("null_odds", factor): compute_probability(factor) for factor in (1 / 3, 3)}
    expected |= {("scale", sd): compute_probability(sd=sd) for sd in (0.5, 2)}
    assert actual == approx(expected)
    curve = detail.diagnostics.log_bayes_factors
    assert curve.y["log_bayes_factor"] == approx(compute_log_factor(curve.x))
    point, continuous = detail.diagnostics.parts
    assert (point.prior_weight, continuous.prior_weight) == approx((0.9, 0.1))
    assert point.posterior_weight == approx(detail.row["null_probability"])
    assert detail.row["data_share"] * 1.5 == approx(detail.row["posterior_mean"])
    tails = 0.9 * stats.norm.sf(3) + 0.1 * stats.norm.sf(1.5 / np.hypot(1, 0.5))
    assert detail.row["conflict_p"] == approx(2 * tails)
