"""Seeded random analyses of every family, prior and claim, against brute-force integration."""

from itertools import product

import numpy as np
import pytest
from scipy.special import expit, logit

from oracles.brute_force import BruteForcePosterior, Part, add_vague_part, compute_centre_and_scale
from support.analyses import approx, evaluate_row

KINDS = {
    "normal": ("effect", ("mean", "sd"), ("estimate", "se")),
    "t": ("effect", ("mean", "scale", "df"), ("estimate", "se")),
    "beta": ("proportion", ("alpha", "beta"), ("events", "trials")),
    "gamma": ("rate", ("shape", "rate"), ("events", "exposure")),
}
CASES = [
    (kind, shape, claim)
    for kind, shape in product(KINDS, ("plain", "weight", "robust", "mixture", "everything"))
    for claim in ("above", "below", "beyond", "within")[: 4 if KINDS[kind][0] == "effect" else 2]
]


def generate_case(kind, shape, claim, seed):
    """A spec's prior, data and claim, and the same as parts for integration."""
    rng = np.random.default_rng([seed, CASES.index((kind, shape, claim))])

    def sample_log_uniform(low, high):
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    def sample_part(weight):
        if kind in ("beta", "gamma"):
            return Part(weight, kind, sample_log_uniform(0.5, 40), sample_log_uniform(0.5, 40))
        df = float(rng.choice([1, 2.5, 4, 30, 300])) if kind == "t" else None
        return Part(weight, kind, rng.normal(0, 0.6), sample_log_uniform(0.05, 2), df)

    model, prior_keys, data_keys = KINDS[kind]
    count = 3 if shape == "mixture" else 2 if shape == "everything" else 1
    parts = [sample_part(weight) for weight in rng.dirichlet(np.ones(count)).tolist()]
    specified = [dict(zip(prior_keys, entry[2:], strict=False)) for entry in parts]
    prior = specified[0]
    if count > 1:
        prior = {
            "mixture": [s | {"weight": p.weight} for s, p in zip(specified, parts, strict=True)]
        }
    if shape == "everything" and model == "effect":
        prior["between_sd"] = sample_log_uniform(0.05, 0.5)
        parts = [entry._replace(b=np.hypot(entry.b, prior["between_sd"])) for entry in parts]
    if shape in ("weight", "everything"):
        prior["weight"] = rng.uniform(0.1, 0.9)
        parts = [entry.apply_power(prior["weight"]) for entry in parts]
    informative = tuple(parts)
    if shape in ("robust", "everything"):
        prior["robust"] = rng.uniform(0.05, 0.5)
        parts = add_vague_part(parts, prior["robust"])

    centre = float(compute_centre_and_scale(parts)[0])
    if model == "effect":
        observation, size = rng.normal(0, 0.8), sample_log_uniform(0.1, 1)
        threshold = {
            "within": sample_log_uniform(0.4, 2),
            "beyond": float(rng.choice([0, 0.3])),
        }.get(claim, rng.normal(0, 0.3))
    elif model == "proportion":
        size = int(sample_log_uniform(1, 50))
        observation, threshold = int(rng.integers(size + 1)), rng.uniform(0.1, 0.9)
    else:
        size = sample_log_uniform(0.3, 15) / centre
        observation, threshold = (
            int(rng.poisson(centre * size * sample_log_uniform(0.3, 3))),
            centre * sample_log_uniform(0.4, 2),
        )
    level = float(rng.choice([0.8, 0.95, 0.975]))
    spec = (model, prior, dict(zip(data_keys, (observation, size), strict=True)))
    oracle = BruteForcePosterior(model, tuple(parts), observation, size, (-np.inf, np.inf))
    return (*spec, {claim: threshold, "probability": level}), oracle, informative


def compute_support(oracle, level):
    """The quantities from which docs/method.md derives a verdict."""
    views = oracle.with_changes(use_data=False), oracle.get_posterior_at_weight(0), oracle
    prior, data, posterior = (view.log_odds() for view in views)
    critical_value, ratio = logit(level), oracle.log_likelihood_ratio()
    return {
        "holds": posterior > critical_value,
        "data suffice": data > critical_value and ratio >= np.log(3),
        "in prior": prior > critical_value,
        "posterior": posterior,
        "prior suffices": prior > max(critical_value, np.log(3)),
        "data against": -data > critical_value and -ratio >= np.log(3),
        "ratio": ratio,
        "data": data,
        "added": posterior - data,
    }


def derive_verdict(actual, weight):
    if not actual["holds"]:
        failure_verdict = "data-weakened" if actual["in prior"] else "unsupported"
        return "prior-suppressed" if actual["data suffice"] else failure_verdict
    if actual["data suffice"]:
        return "concordant" if actual["prior suffices"] else "data-driven"
    prior_decides = actual["prior suffices"] and weight != "data"
    if actual["ratio"] <= 0 or prior_decides or actual["added"] > actual["data"]:
        return "prior-dominated"
    return "weak-evidence" if actual["added"] <= 0 else "joint"


def with_region(oracle, claim, threshold, level):
    if claim == "beyond":
        sides = [
            oracle.with_changes(region=entry)
            for entry in ((threshold, np.inf), (-np.inf, -threshold))
        ]
        return max(sides, key=lambda side: list(compute_support(side, level).values())[:4])
    regions = {"above": (threshold, np.inf), "below": (-np.inf, threshold)}
    return oracle.with_changes(region=regions.get(claim, (-threshold, threshold)))


def check_views(actual, oracle):
    views = {
        "prior": oracle.with_changes(use_data=False),
        "data": oracle.get_posterior_at_weight(0),
        "posterior": oracle,
    }
    for name, view in views.items():
        assert actual[f"{name}_probability"] == approx(view.probability(), 1e-5, 1e-9), name
        assert view.cdf(actual[f"{name}_lower"]) == approx(0.025), name
        assert view.cdf(actual[f"{name}_upper"]) == approx(0.975), name
    assert (actual["posterior_mean"], actual["posterior_sd"]) == approx(
        oracle.compute_moments(), abs=1e-8
    )
    assert actual["data_se"] == approx(views["data"].compute_moments()[1])
    assert actual["variance_ratio"] == approx(
        (oracle.compute_moments()[1] / actual["data_se"]) ** 2, 1e-5
    )
    min_df = min(part.df or np.inf for part in oracle.parts)
    if min_df <= 2:
        assert actual["prior_sd"] is actual["shift"] is actual["contraction"] is None
    else:
        (mean, sd), (after, spread) = views["prior"].compute_moments(), oracle.compute_moments()
        assert (actual["prior_mean"], actual["prior_sd"]) == approx((mean, sd), 1e-4, 1e-8)
        assert actual["shift"] == approx((after - mean) / sd, 1e-4, 1e-7)
        assert 1 - actual["contraction"] == approx((spread / sd) ** 2, 1e-4)


def check_conflict(actual, oracle, informative):
    expected = oracle.with_changes(parts=informative).compute_predictive_p()
    largest_part_p = max(
        oracle.with_changes(parts=(part,)).compute_predictive_p() for part in informative
    )
    expected = min(expected, largest_part_p) if largest_part_p < 0.05 else expected
    assert actual["conflict_p"] == approx(expected, 1e-5, 1e-20)
    assert actual["conflict"] == (expected < 0.05)


def check_tipping(actual, oracle, informative, level):
    holds, weight = oracle.probability() > level, actual["tipping_weight"]
    if weight is not None:
        assert oracle.get_posterior_at_weight(weight).probability() == approx(level)
    for w in (*np.linspace(0, 1, 14), *np.geomspace(1e-4, 0.3, 10)):
        if weight is None or w > weight * 1.001:
            assert (oracle.get_posterior_at_weight(w).probability() > level) == holds, w
    if (mean := actual["tipping_mean"]) is not None and abs(mean) < 20:
        assert oracle.with_changes(
            parts=(informative[0]._replace(a=mean),)
        ).probability() == approx(level)
    if len(oracle.parts) > len(informative):
        vague = oracle.parts[-1]
        ends = {
            oracle.with_changes(parts=parts).probability() > level
            for parts in (informative, (vague,))
        }
        share = actual["tipping_mixture_weight"]
        assert (share is not None) == (len(ends) == 2)
        if share is not None and 1e-9 < share < 1 - 1e-9:
            scaled = [part._replace(weight=part.weight * share) for part in informative]
            parts = (*scaled, vague._replace(weight=1 - share))
            assert oracle.with_changes(parts=parts).probability() == approx(level, 1e-5)
    if (result := actual["tipping_result"]) is None:
        return
    if oracle.model == "effect":
        if abs(result) < 30:
            assert oracle.with_changes(observation=result).probability() == approx(level, 1e-5)
    else:
        count = round(result * oracle.size)
        adjacent_count = count + np.sign(oracle.observation - count)
        assert (oracle.with_changes(observation=count).probability() > level) != holds
        assert (oracle.with_changes(observation=adjacent_count).probability() > level) == holds


def check_false_claims(actual, oracle, claim, threshold, level):
    boundaries = [boundary for boundary in oracle.region if np.isfinite(boundary)]
    expected = max(oracle.compute_claim_rate(level, boundary) for boundary in boundaries)
    if claim == "beyond" and not threshold:
        other = oracle.with_changes(region=(-oracle.region[1], -oracle.region[0]))
        expected += other.compute_claim_rate(level, 0.0)
    assert actual["false_claim_rate"] == approx(expected, 1e-5, 1e-8)


def check_alternatives(actual, oracle, informative, level):
    """A sceptical mixture of betas or gammas has no one definition, so is not checked here."""
    if len(oracle.parts) > len(informative):
        robust = (*add_vague_part(informative, 0.2)[:-1], oracle.parts[-1]._replace(weight=0.2))
    else:
        robust = add_vague_part(informative, 0.2)
    others, centre = (
        [oracle.get_posterior_at_weight(0.5), oracle.with_changes(parts=robust)],
        compute_centre_and_scale(oracle.parts),
    )
    boundary = min(oracle.region, key=lambda boundary: abs(boundary - centre[0]))
    if oracle.region[0] < centre[0] < oracle.region[1]:
        entry = oracle.parts[0]
        if oracle.model == "effect":
            moved = tuple(part._replace(a=part.a + boundary - centre[0]) for part in oracle.parts)
        elif len(oracle.parts) > 1:
            return
        elif oracle.model == "rate":
            moved = (entry._replace(b=entry.a / boundary),)
        else:
            moved = (
                entry._replace(
                    a=boundary * (entry.a + entry.b), b=(1 - boundary) * (entry.a + entry.b)
                ),
            )
        others.append(oracle.with_changes(parts=moved))
    agree = {other.probability() > level for other in (oracle, *others)}
    assert actual["robust_to_alternatives"] == (len(agree) == 1)


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize(("kind", "shape", "claim"), CASES)
def test_continuous_study_columns_match_integration(kind, shape, claim, seed):
    spec, oracle, informative = generate_case(kind, shape, claim, seed)
    threshold, level = spec[-1].values()
    actual, oracle = evaluate_row(*spec), with_region(oracle, claim, threshold, level)
    expected = compute_support(oracle, level)
    check_views(actual, oracle)
    assert actual["verdict"] == derive_verdict(expected, actual["weight"])
    assert actual["data_contradict"] == (expected["holds"] and expected["data against"])
    assert actual["log_likelihood_ratio"] == approx(expected["ratio"], abs=1e-9)
    assert actual["posterior_probability"] == approx(expit(expected["posterior"]), 1e-5, 1e-12)
    assert 0 <= actual["data_share"] <= 1
    if len(oracle.parts) == 1:
        share, centre = actual["data_share"], oracle.parts[0].compute_moments()[0]
        weighted_mean = share * actual["data_estimate"] + (1 - share) * centre
        assert weighted_mean == approx(oracle.compute_moments()[0], abs=1e-6)
    check_conflict(actual, oracle, informative)
    check_tipping(actual, oracle, informative, level)
    check_false_claims(actual, oracle, claim, threshold, level)
    check_alternatives(actual, oracle, informative, level)
