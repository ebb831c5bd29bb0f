import os

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from oracles.two_arm_integration import GridPosterior, integrate_control_risk, shift_risk
from priorlens.core.claim import Claim
from priorlens.core.two_arms.arm_priors import ArmPriors
from priorlens.core.two_arms.independent import IndependentContrast
from priorlens.core.two_arms.joint_prior import JointPrior
from priorlens.core.two_arms.measures import MEASURES
from priorlens.core.two_arms.predictive import ConditionalPredictive
from priorlens.core.two_arms.uncoupled_predictive import compute_uncoupled_p
from support.two_arms import make_beta_prior, make_counts, make_normal_prior, to_array

SEEDS = range(int(os.environ.get("PRIORLENS_SEED_COUNT", "12")))


def draw_case(seed):
    """Counts from 1 to a million trials, a third with an empty cell; priors that may conflict."""
    rng = np.random.default_rng(seed)
    measure = list(MEASURES)[seed % 3]
    largest = (12, 60, 2000, 1e6)[seed // 3 % 4]
    trials = np.ceil(largest * rng.choice([1, rng.uniform(0.02, 1)], 2))
    risks = expit(rng.normal(rng.uniform(-4, 3), 3 / np.sqrt(largest) + rng.choice([0, 0.5]), 2))
    events = rng.binomial(trials.astype(int), risks).astype(float)
    if rng.random() < 1 / 3:
        events = np.minimum(rng.permutation([0, rng.integers(9)]), trials)
        events = trials - events if rng.random() < 0.3 else events
    counts = events[0], trials[0], events[1], trials[1]
    approximation = make_counts(measure, *counts).approximate_as_normal()
    estimate, se = approximation.observation[0], min(approximation.se[0], 1)
    limit = 0.9 if measure == "risk_difference" else 8
    components = [
        (
            weight,
            np.clip(estimate + se * rng.normal(0, 5), -limit, limit),
            se * np.exp(rng.uniform(-2.5, 1)),
        )
        for weight in rng.dirichlet(np.ones(rng.integers(1, 3)))
    ]
    return measure, counts, components, rng


def assert_matches_grid(posterior, make_grid, rng):
    mean, sd, lower, upper = (value[0] for value in posterior.summary(0.95))
    threshold = np.clip(mean + sd * rng.normal(), lower, upper)
    expected = make_grid((lower, threshold, upper))
    claim = Claim.from_kind("below", threshold, 0.975)
    assert (mean, sd) == pytest.approx((expected.mean, expected.sd), abs=1e-4 * expected.sd)
    assert posterior.probability(claim)[0] == pytest.approx(expected.cdf(threshold), abs=3e-5)
    assert expit(posterior.log_odds(claim))[0] == pytest.approx(expected.cdf(threshold), abs=3e-5)
    assert (expected.cdf(lower), expected.cdf(upper)) == pytest.approx((0.025, 0.975), abs=3e-5)
    return expected


@pytest.mark.parametrize("seed", SEEDS)
def test_posterior_and_bayes_factor_match_integration(seed):
    measure, counts, components, rng = draw_case(seed)
    prior, likelihood = JointPrior(make_normal_prior(*components)), make_counts(measure, *counts)
    parts = [(weight, stats.norm(mean, sd)) for weight, mean, sd in components]
    expected = assert_matches_grid(
        prior.update(likelihood), lambda points: GridPosterior(measure, counts, parts, points), rng
    )
    at_null, implied = (
        integrate_control_risk(measure, np.zeros(1), values)[0] for values in (counts, (0, 0, 0, 0))
    )
    limit = 1 if measure == "risk_difference" else np.inf
    mass = sum(weight * (part.cdf(limit) - part.cdf(-limit)) for weight, part in parts)
    assert prior.update(likelihood).log_bayes_factor[0] == pytest.approx(
        expected.log_total - np.log(mass) - at_null + implied, abs=1e-4
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_data_view_matches_integration(seed):
    measure, counts, _, rng = draw_case(seed + 1000)
    assert_matches_grid(
        JointPrior().update(make_counts(measure, *counts)),
        lambda points: GridPosterior(measure, counts, None, points),
        rng,
    )


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("has_contrast_prior", [False, True])
def test_posterior_with_arm_priors_matches_integration(measure, has_contrast_prior):
    arms = ((1, 1.5, 2),), ((0.7, 30, 90), (0.1, 60, 20), (0.2, 1, 1))
    counts, parts = (14, 24, 4, 7), [(1, stats.norm(0.1, 0.25))] if has_contrast_prior else None
    prior = JointPrior(
        make_normal_prior((1, 0.1, 0.25)) if has_contrast_prior else None,
        ArmPriors(*(make_beta_prior(*arm) for arm in arms)),
    )
    assert_matches_grid(
        prior.update(make_counts(measure, *counts)),
        lambda points: GridPosterior(measure, counts, parts, points, arms),
        np.random.default_rng(0),
    )


@pytest.mark.parametrize("measure", MEASURES)
def test_posterior_with_two_modes_matches_integration(measure):
    scale = 0.25 if measure == "risk_difference" else 1
    components, counts = [(0.5, -1.2 * scale, 0.05), (0.5, 1.2 * scale, 0.05)], (30, 80, 29, 77)
    parts = [(weight, stats.norm(mean, sd)) for weight, mean, sd in components]
    expected = assert_matches_grid(
        JointPrior(make_normal_prior(*components)).update(make_counts(measure, *counts)),
        lambda points: GridPosterior(measure, counts, parts, points),
        np.random.default_rng(0),
    )
    assert 0.1 < expected.cdf(0) < 0.9


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("weight", [0, 0.3])
def test_weight_multiplies_data_view_by_power_of_prior_over_implied(measure, weight):
    prior = JointPrior(make_normal_prior((1, -0.2, 0.15))).apply_power(to_array(weight))
    counts, parts = (7, 20, 0, 15), [(1, stats.norm(-0.2, 0.15))]
    assert_matches_grid(
        prior.update(make_counts(measure, *counts)),
        lambda points: GridPosterior(measure, counts, parts, points, power=weight),
        np.random.default_rng(0),
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_posterior_is_mirrored_when_arms_are_swapped(seed):
    measure, counts, components, _ = draw_case(seed + 2000)
    mirrored = [(weight, -mean, sd) for weight, mean, sd in components]
    first = JointPrior(make_normal_prior(*components)).update(make_counts(measure, *counts))
    second = JointPrior(make_normal_prior(*mirrored)).update(
        make_counts(measure, *counts[2:], *counts[:2])
    )
    above, below = (Claim.from_kind(kind, 0, 0.975) for kind in ("above", "below"))
    assert first.log_odds(above) == pytest.approx(second.log_odds(below), rel=1e-5, abs=1e-4)


@pytest.mark.parametrize("measure", MEASURES)
def test_log_odds_stay_accurate_beyond_underflow(measure):
    """At weight 0 the posterior is the data view, whose tail is a separate integral."""
    counts = make_counts(measure, 300_000, 1e6, 200_000, 1e6)
    flat = JointPrior(make_normal_prior((1, 0, 1))).apply_power(to_array(0))
    claim = Claim.from_kind("above", 0, 0.975)
    log_odds = flat.update(counts).log_odds(claim)
    assert log_odds == pytest.approx(JointPrior().update(counts).log_odds(claim), abs=1e-3)
    assert log_odds == pytest.approx(-counts.log_relative_likelihood(np.zeros(1)), abs=10)


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("counts", [(5, 6, 2, 10), (0, 4, 3, 40), (1, 7, 60, 100)])
def test_conflict_p_matches_sum_over_treatment_counts(measure, counts):
    events, trials, *control = counts
    mean, sd = (0.1, 0.08) if measure == "risk_difference" else (0.3, 0.4)
    log_masses = [
        GridPosterior(measure, (count, trials, *control), [(1, stats.norm(mean, sd))]).log_total
        + stats.binom.logpmf(count, trials, 0.5)
        for count in range(trials + 1)
    ]
    masses = np.exp(log_masses - np.logaddexp.reduce(log_masses))
    expected = min(1, 2 * masses[: events + 1].sum(), 2 * masses[events:].sum())
    prior = JointPrior(make_normal_prior((1, mean, sd)))
    likelihood = make_counts(measure, *counts)
    predictive = ConditionalPredictive(
        likelihood, IndependentContrast(ArmPriors(), likelihood.measure)
    )
    actual = predictive.compute_p_value(prior.contrast, 0.05)
    assert actual[0] == pytest.approx(expected, rel=3e-4)


@pytest.mark.parametrize("seed", SEEDS)
def test_p_value_at_no_effect_is_fishers(seed):
    measure, counts, _, _ = draw_case(seed)
    events, trials, control_events, control_trials = map(int, counts)
    table = [[events, trials - events], [control_events, control_trials - control_events]]
    for kind, alternative in (("above", "greater"), ("below", "less")):
        actual = make_counts(measure, *counts).compute_p_value(Claim.from_kind(kind, 0, 0.975))
        expected = stats.fisher_exact(table, alternative).pvalue
        assert actual[0] == pytest.approx(expected, rel=1e-5, abs=1e-250)


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("counts", [(44, 124, 57, 125), (7, 50, 0, 50), (10, 10, 3, 9)])
def test_profile_likelihood_and_score_test_match_grid_search(measure, counts):
    events, trials, control_events, control_trials = counts
    control_risks = np.linspace(0, 1, 400_001)[1:-1] ** 2
    risks = shift_risk(measure, control_risks, 0.1)
    logs = stats.binom.logpmf(events, trials, risks)
    logs += stats.binom.logpmf(control_events, control_trials, control_risks)
    best = np.nanargmax(logs)
    maximum = stats.binom.logpmf(counts[::2], counts[1::2], np.divide(counts[::2], counts[1::2]))
    likelihood = make_counts(measure, *counts)
    assert likelihood.log_relative_likelihood(to_array(0.1))[0] == pytest.approx(
        logs[best] - maximum.sum(), abs=1e-4
    )
    if measure == "risk_difference":  # Farrington and Manning's statistic
        variances = [risk * (1 - risk) for risk in (risks[best], control_risks[best])]
        se = np.sqrt(variances[0] / trials + variances[1] / control_trials)
        expected = stats.norm.sf((events / trials - control_events / control_trials - 0.1) / se)
        actual = likelihood.compute_p_value(Claim.from_kind("above", 0.1, 0.975))
        assert actual[0] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("counts", [(9, 12, 2, 10), (0, 30, 12, 40)])
@pytest.mark.parametrize("null_probability", [None, 0.4])
def test_uncoupled_conflict_p_matches_quantile_grid(measure, counts, null_probability):
    events, trials, control_events, control_trials = counts
    levels = (np.arange(500) + 0.5) / 500
    control_risks = stats.beta.ppf(levels, control_events + 1, control_trials - control_events + 1)
    tails = []
    for contrasts in (stats.norm.ppf(levels, 0.1, 0.3)[:, None], 0):
        risks = np.clip(shift_risk(measure, control_risks, contrasts), 0, 1)
        tails.append(
            [
                stats.binom.cdf(events, trials, risks).mean(),
                stats.binom.sf(events - 1, trials, risks).mean(),
            ]
        )
    prior, weight = make_normal_prior((1, 0.1, 0.3)), null_probability or 0
    prior = prior.with_point_mass(weight) if weight else prior
    actual = compute_uncoupled_p(make_counts(measure, *counts), ArmPriors(), prior, 0)
    assert actual[0] == pytest.approx(2 * min(np.average(tails, 0, [1 - weight, weight])), rel=0.05)
