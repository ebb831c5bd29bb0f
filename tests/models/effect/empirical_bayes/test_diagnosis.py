import numpy as np
import pytest

from priorlens.core.adaptive.diagnosis import diagnose_prior
from priorlens.core.distributions.normal import Normal
from priorlens.core.distributions.prior import Prior
from priorlens.core.likelihoods.gaussian import Gaussian
from priorlens.results.adaptive import CentreFault, SpreadFault
from support.analyses import evaluate_analysis, make_table_block


def simulate_study(slope, spread, row_count=1000):
    """The stated prior is N(mean, 0.5), and the truth N(slope · mean, spread · 0.5)."""
    rng = np.random.default_rng(0)
    means = rng.normal(0, 1, row_count)
    estimates = rng.normal(rng.normal(slope * means, spread * 0.5), 0.3)
    data = make_table_block(estimate=estimates, se=[0.3] * row_count)
    return make_table_block(mean=means, sd=[0.5] * row_count), data


def diagnose(prior, data, **keys):
    analysis = evaluate_analysis("effect", prior, data, **keys).findings.analyses[0]
    return analysis.extensions.get("diagnosis")


@pytest.mark.parametrize(
    ("slope", "spread", "centre_fault", "spread_fault"),
    [
        (1, 1, None, None),
        (0.5, 1, CentreFault.TOO_FAR, None),
        (2, 2, CentreFault.TOO_CLOSE, SpreadFault.TOO_NARROW),
        (-1, 0.5, CentreFault.OPPOSITE, SpreadFault.TOO_WIDE),
        (0, 0, CentreFault.UNRELATED, SpreadFault.NO_SPREAD),
    ],
)
def test_diagnosis_recovers_how_the_priors_miss(slope, spread, centre_fault, spread_fault):
    diagnosis = diagnose(*simulate_study(slope, spread))
    assert (diagnosis.centre_fault, diagnosis.spread_fault) == (centre_fault, spread_fault)
    assert diagnosis.fit.centred.slope == pytest.approx(slope, abs=0.08)
    assert diagnosis.spread_factor == pytest.approx(spread, rel=0.1, abs=0.2 * (spread == 0))


def test_correct_priors_are_rarely_faulted_in_small_tables():
    rng, fault_count = np.random.default_rng(0), 0
    for means in rng.normal(0, 1, (80, 20)):
        likelihood = Gaussian(rng.normal(rng.normal(means, 0.5), 0.3), np.full(1, 0.3))
        prior = Prior.from_family(Normal(means, np.full(1, 0.5)))
        with np.errstate(all="ignore"):
            fault_count += diagnose_prior(likelihood, prior, None, np.zeros(0, int), 0.95).has_fault
    assert fault_count <= 4


def test_retained_count_matches_an_adaptive_analysis():
    prior, data = simulate_study(0.4, 0.6)
    stated, fitted = (
        evaluate_analysis("effect", block, data).table
        for block in (prior, prior | {"adaptive": True})
    )
    is_supported = stated["posterior_probability"] > 0.975
    is_retained = (fitted["posterior_probability"] > 0.975) & (fitted["claim"] == stated["claim"])
    diagnosis = diagnose(prior, data)
    assert diagnosis.supported_count == is_supported.sum()
    assert diagnosis.retained_count == (is_supported & is_retained).sum() < is_supported.sum()


def test_no_claim_on_noise_is_retained():
    diagnosis = diagnose({"mean": 0, "sd": 1}, simulate_study(0, 0)[1])
    assert diagnosis.spread_fault == SpreadFault.NO_SPREAD
    assert diagnosis.supported_count > 20
    assert diagnosis.retained_count == 0


def test_small_or_cut_table_is_not_diagnosed():
    assert diagnose(*simulate_study(0.5, 1, 19)) is None
    assert diagnose({"mean": 0, "sd": 1}, simulate_study(0.5, 1, 199)[1]) is None
    prior, data = simulate_study(0.5, 1)
    hits = data["table"].filter(data["table"]["estimate"].abs() > 1.96 * 0.3)
    assert diagnose(prior, data | {"table": hits, "tests": 1000}) is None


def test_vague_component_is_not_called_too_wide():
    prior, data = simulate_study(1, 1)
    assert not diagnose(prior | {"robust": 0.1}, data).has_fault


def test_one_outlier_does_not_make_the_priors_too_narrow():
    prior, data = simulate_study(1, 1)
    data["table"][0, "estimate"] = 1000.0
    assert not diagnose(prior, data).has_fault
