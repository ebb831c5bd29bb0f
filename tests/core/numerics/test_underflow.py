"""Where doubles underflow or cancel, against mpmath."""

import mpmath
import numpy as np
import pytest
from scipy import stats

from oracles.brute_force import BruteForcePosterior, Part
from priorlens.core.numerics import special
from support.analyses import approx, evaluate_row, evaluate_row_detail

pytestmark = pytest.mark.filterwarnings("ignore:divide by zero", "ignore:invalid value")


@pytest.fixture(autouse=True)
def _set_mpmath_precision():
    with mpmath.workdps(40):
        yield


def to_row_arrays(*values):
    return np.array(values, float)[:, None]


@pytest.mark.parametrize(
    ("a", "b", "x"), [(900, 3, 0.01), (5000, 5000, 0.25), (0.5, 9, 1e-300), (2e4, 0.5, 0.9)]
)
def test_beta_logcdf_is_accurate_past_underflow(a, b, x):
    expected = mpmath.log(mpmath.betainc(a, b, 0, x, regularized=True))
    assert special.beta_logcdf(*to_row_arrays(a, b, x))[0] == approx(float(expected), 1e-10)


@pytest.mark.parametrize(("a", "x"), [(900, 2), (1e4, 6000), (0.5, 900), (1e4, 15000), (3, 4)])
def test_gamma_log_tails_are_accurate_past_underflow(a, x):
    tails = (mpmath.gammainc(a, *ends, regularized=True) for ends in ((0, x), (x, mpmath.inf)))
    expected = [float(mpmath.log(tail)) for tail in tails]
    assert np.ravel(special.gamma_logcdf_and_logsf(*to_row_arrays(a, x))) == approx(
        expected, 1e-10, 1e-30
    )


def test_beta_binomial_tails_match_their_sums():
    rng = np.random.default_rng(0)
    for _ in range(150):
        n = int(10 ** rng.uniform(0, 5))
        a, b = 10 ** rng.uniform(-2, 5, 2)
        k = rng.binomial(n, rng.beta(a, b) ** rng.choice([1, 0.8, 1.3, 0]))
        masses = stats.betabinom.pmf(np.arange(n + 1), n, a, b)
        actual = np.ravel(special.beta_binomial_tails(*to_row_arrays(k, n, a, b)))
        assert actual == approx([masses[: k + 1].sum(), masses[k:].sum()], 1e-6, 1e-290), (
            k,
            n,
            a,
            b,
        )


@pytest.mark.parametrize("size", [1e6, 1e10, 1e14, 1e30])
def test_concentrated_beta_predictive_matches_mpmath(size):
    actual = evaluate_row("proportion", {"mean": 0.2, "size": size}, {"events": 11, "trials": 20})
    a, b = mpmath.mpf(size) / 5, mpmath.mpf(size) * 4 / 5
    terms = [mpmath.binomial(20, k) * mpmath.rf(a, k) * mpmath.rf(b, 20 - k) for k in range(21)]
    assert actual["conflict_p"] == approx(float(2 * sum(terms[11:]) / sum(terms)))


@pytest.mark.parametrize(
    ("model", "spike", "data"),
    [
        ("proportion", {"mean": 0.2, "size": 1e14}, {"events": 8, "trials": 20}),
        ("rate", {"mean": 0.2, "sd": 1e-8}, {"events": 8, "exposure": 20}),
    ],
)
def test_concentrated_part_weight_matches_point_mass(model, spike, data):
    parts = evaluate_row_detail(model, spike | {"robust": 0.5}, data).diagnostics.parts
    point, vague = stats.binom.pmf(8, 20, 0.2), 1 / 21
    if model == "rate":
        point, vague = stats.poisson.pmf(8, 4), stats.nbinom.pmf(8, 0.5, 2.5 / 22.5)
    assert parts[0].posterior_weight == approx(point / (point + vague))


def test_beta_tail_is_accurate_at_tiny_threshold():
    prior, data = {"alpha": 2, "beta": 1e9}, {"events": 0, "trials": 10}
    actual = evaluate_row("proportion", prior, data, {"above": 3e-9})
    assert actual["prior_probability"] == approx(stats.gamma(2).sf(3))


@pytest.mark.parametrize(
    ("model", "prior", "data", "claim"),
    [
        ("effect", {"mean": 9, "sd": 0.01}, {"estimate": -5, "se": 0.1}, {"above": 0}),
        ("effect", {"mean": 0, "sd": 0.001}, {"estimate": 50, "se": 1}, {"within": 0.2}),
        ("proportion", {"mean": 0.9, "size": 1e6}, {"events": 0, "trials": 9000}, {"above": 0.5}),
        ("rate", {"shape": 1e6, "rate": 1e5}, {"events": 0, "exposure": 9000}, {"above": 1}),
    ],
)
def test_verdict_is_defined_when_probabilities_underflow(model, prior, data, claim):
    actual = evaluate_row(model, prior, data, claim)
    assert (actual["verdict"], actual["data_contradict"]) == ("prior-dominated", True)
    assert actual["conflict"]
    assert 0 < actual["tipping_weight"] < 1


@pytest.mark.parametrize("df", [1, 4, 1000])
@pytest.mark.parametrize("observation", [30, 3000])
def test_t_prior_posterior_is_accurate_for_distant_data(df, observation):
    actual = evaluate_row(
        "effect", {"mean": 0, "scale": 0.1, "df": df}, {"estimate": observation, "se": 0.2}
    )
    oracle = BruteForcePosterior(
        "effect", (Part(1, "t", 0, 0.1, df),), observation, 0.2, (0, np.inf)
    )
    u = np.linspace(observation - 3, observation + 2, 4001)
    logs = oracle.parts[0].logpdf(u) + oracle.log_likelihood(u)
    assert actual["posterior_mean"] == approx(
        np.average(u, weights=np.exp(logs - logs.max())), 1e-8
    )


def test_t_prior_tipping_result_is_accurate_for_distant_threshold():
    prior, data = {"mean": 0, "scale": 0.05, "df": 300}, {"estimate": 0.1, "se": 0.3}
    actual = evaluate_row("effect", prior, data, {"above": 2})
    at_tipping_point = BruteForcePosterior(
        "effect", (Part(1, "t", 0, 0.05, 300),), actual["tipping_result"], 0.3, (2, np.inf)
    )
    assert at_tipping_point.probability() == approx(0.975)


@pytest.mark.parametrize("unit", [1e-60, 1e-9, 1e9, 1e60])
@pytest.mark.parametrize("claim", ["above", "within"])
def test_probabilities_are_scale_invariant(unit, claim):
    def evaluate_in_unit(unit):
        prior = {"mean": 0.6 * unit, "scale": 0.2 * unit, "df": 5, "robust": 0.1}
        data = {"estimate": 0.4 * unit, "se": 0.3 * unit}
        result = evaluate_row(
            "effect", prior, data, {claim: (0.1 if claim == "above" else 1) * unit}
        )
        names = ["posterior_probability", "conflict_p", "false_claim_rate"]
        return [*(result[name] for name in names), result["posterior_lower"] / unit]

    assert evaluate_in_unit(unit) == approx(evaluate_in_unit(1.0))
