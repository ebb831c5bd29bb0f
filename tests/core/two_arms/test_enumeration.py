import os
from dataclasses import replace

import numpy as np
import pytest

from oracles.two_arm_integration import compute_claim_probability, shift_risk
from priorlens.core.claim import Claim
from priorlens.core.two_arms.arm_priors import ArmPriors
from priorlens.core.two_arms.joint_prior import JointPrior
from priorlens.core.two_arms.measures import MEASURES
from priorlens.core.two_arms.study import TwoArmStudy
from support.two_arms import make_beta_prior, make_counts, make_normal_prior, to_array

SEEDS = range(int(os.environ.get("PRIORLENS_SEED_COUNT", "12")))


def draw_design(seed, max_size):
    rng = np.random.default_rng(seed)
    measure = list(MEASURES)[seed % 3]
    kind = ("above", "below", "beyond", "within")[seed % 4]
    scale = 0.25 if measure == "risk_difference" else 1
    threshold = scale * (rng.uniform(0.8, 1.5) if kind == "within" else rng.choice([0, 0.2]))
    normal = make_normal_prior((1, scale * rng.normal(0, 0.5), scale * rng.uniform(0.2, 1.5)))
    arms = ArmPriors(control=make_beta_prior((0.8, *rng.uniform(2, 30, 2)), (0.2, 1, 1)))
    prior = (JointPrior(normal), JointPrior(None, arms), JointPrior(normal, arms))[rng.integers(3)]
    trials = rng.integers(2, max_size, 2)
    events = rng.binomial(trials, rng.uniform(0.02, 0.9))
    counts = make_counts(measure, events[0], trials[0], events[1], trials[1])
    return TwoArmStudy(counts, prior), Claim.from_kind(kind, threshold, rng.uniform(0.8, 0.99))


def decide_every_outcome(study, prior, claim):
    counts = study.likelihood
    shape = int(counts.treatment.trials[0]) + 1, int(counts.control.trials[0]) + 1
    posterior = prior.update(counts.with_events(*np.indices(shape, float).reshape(2, -1)))
    return (posterior.probability(claim) > claim.level).reshape(shape)


@pytest.mark.parametrize("seed", SEEDS)
def test_claim_probabilities_match_every_outcome(seed):
    study, claim = draw_design(seed, 26)
    control_risks, contrasts = to_array([0.12, 0.3, 0.3, 0.7]), to_array([0, -0.1, 0.3, 0.1])
    risks = shift_risk(study.likelihood.measure.name, control_risks, contrasts)
    actual = study.compute_claim_probabilities(claim, contrasts, control_risks)
    for prior, probabilities in zip((JointPrior(), study.prior), actual, strict=True):
        decisions = decide_every_outcome(study, prior, claim)
        if claim.is_either_side:
            decisions |= decide_every_outcome(study, prior, claim.with_side(-1))
        expected = [
            compute_claim_probability(decisions, *pair)
            for pair in zip(risks, control_risks, strict=True)
        ]
        assert probabilities == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("seed", SEEDS)
def test_tipping_events_is_nearest_count_that_flips(seed):
    study, claim = draw_design(seed, 26)
    events, control_events = (
        int(arm.observation[0]) for arm in (study.likelihood.treatment, study.likelihood.control)
    )
    decisions = decide_every_outcome(study, study.prior, claim)[:, control_events]
    distances = np.abs(np.flatnonzero(decisions != decisions[events]) - events)
    actual = abs(study.build_enumeration().find_tipping_events(claim)[0] - events)
    assert actual == pytest.approx(min(distances, default=np.nan), nan_ok=True)


@pytest.mark.parametrize("seed", SEEDS)
def test_interpolated_false_claim_rate_matches_exact_enumeration(seed):
    study, claim = draw_design(seed, (60, 200, 600)[seed // 4 % 3])
    enumeration, rates = study.build_enumeration(), []
    counted = (
        Claim.from_kind("above", claim.threshold, claim.level)
        if claim.is_either_side and claim.threshold
        else claim
    )
    for sign in (1, -1) if claim.is_two_sided_region else (1,):
        risk, _, control_risk, _ = study.likelihood.fit_cell_probabilities(sign * claim.boundary)
        rates.append(enumeration.compute_claim_probabilities(counted, risk, control_risk)[0])
    assert enumeration.compute_false_claim_rate(claim)[0] == pytest.approx(max(rates), abs=1e-4)


def test_probability_equal_to_level_does_not_make_claim():
    """2/2 against 0/2 has a probability of exactly 19/20, and no outcome has more."""
    study = TwoArmStudy(make_counts("odds_ratio", 2, 2, 0, 2), JointPrior())
    claim = Claim.from_kind("above", 0, 0.95)
    assert study.compute_claim_probabilities(claim, to_array(0), to_array(0.5))[0] == 0


@pytest.mark.parametrize("measure", MEASURES)
def test_interpolated_false_claim_rate_holds_for_strong_priors_and_unequal_arms(measure):
    rng, row_count = np.random.default_rng(1), 25
    scale = 0.25 if measure == "risk_difference" else 1
    trials = np.exp(rng.uniform(1, 5.5, (2, row_count))).astype(int)
    events = rng.binomial(trials, rng.beta(0.6, 1, row_count))
    means, sds = rng.normal(0, 0.4, row_count), np.exp(rng.uniform(-2.5, 1, row_count))
    counts = make_counts(measure, events[0], trials[0], events[1], trials[1])
    study = TwoArmStudy(counts, JointPrior(make_normal_prior((1, scale * means, scale * sds))))
    enumeration, claim = study.build_enumeration(), Claim.from_kind("below", 0.2 * scale, 0.975)
    expected = replace(enumeration, is_smooth=False).compute_false_claim_rate(claim)
    assert enumeration.compute_false_claim_rate(claim) == pytest.approx(expected, abs=5e-5)
