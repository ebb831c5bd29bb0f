"""Root searches resolve narrow features, and raise NumericalError on failure."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import brentq, minimize_scalar
from scipy.special import ndtr

from oracles.brute_force import BruteForcePosterior, Part, add_vague_part
from priorlens.core.hierarchy import lattice
from priorlens.core.numerics import roots
from priorlens.errors import NumericalError
from support.analyses import approx, capture_error, evaluate_row

FIRST_ROW = np.zeros(1, int)


@pytest.mark.parametrize(
    "search",
    [
        lambda: roots.find_bracketed_root(lambda x, _: x + 1, FIRST_ROW, np.zeros(1), np.ones(1)),
        lambda: roots.find_bracketed_root(lambda x, _: x + 1, FIRST_ROW, np.ones(1), np.ones(1)),
        lambda: roots.find_bracketed_root(
            lambda x, _: x * np.nan, FIRST_ROW, np.zeros(1), np.ones(1)
        ),
        lambda: roots.find_increasing_root(lambda x, _: np.full(len(x), -1.0), np.zeros(1), 1.0),
        lambda: roots.find_increasing_root(
            lambda x, _: np.where(x > 2, np.nan, -1), np.zeros(1), 1.0
        ),
        lambda: roots.find_first_sign_change(
            lambda x, _: np.where(x < 1, np.nan, 1), 1, [1, 0.5, 0]
        ),
        lambda: roots.find_positive_point(
            lambda x, _: x * np.nan, FIRST_ROW, np.zeros(1), np.ones(1), 3
        ),
    ],
)
def test_root_search_failure_raises(search):
    with pytest.raises(NumericalError):
        search()


def test_quadrature_failure_raises_input_error(monkeypatch):
    monkeypatch.setattr(lattice, "_MAX_COORDINATE", 1.0)
    prior = {"history": {"estimate": 1, "se": 1}, "between_sd_scale": 1}
    assert "learned prior" in capture_error("effect", prior, {"estimate": 0, "se": 1})


def test_find_increasing_root_is_infinite_without_sign_change():
    shifts = np.array([-5, 0.25, 5])
    actual = roots.find_increasing_root(lambda x, rows: x - shifts[rows], np.zeros(3), 0.1, (-1, 1))
    assert actual == approx([-np.inf, 0.25, np.inf])


@pytest.mark.parametrize("use_search", [False, True])
@pytest.mark.parametrize("argmin_weight", [0.95, 0.62, 0.25, 0.02])
def test_tipping_weight_finds_narrow_sign_change(argmin_weight, use_search):
    """The claim fails only in a narrow range of weights, between the points of any grid."""
    mean, sd = 1.0, 0.5
    observation = mean * (2 + argmin_weight / sd**2)

    def probability(w):
        return ndtr((observation + mean * w / sd**2) / np.sqrt(1 + w / sd**2))

    level = probability(argmin_weight * 1.02)
    prior = {"mean": mean, "sd": sd}
    if use_search:
        prior = {"mixture": [prior | {"weight": 0.5}] * 2}
    actual = evaluate_row(
        "effect", prior, {"estimate": observation, "se": 1}, {"above": 0, "probability": level}
    )
    assert actual["tipping_weight"] == approx(argmin_weight * 1.02, 1e-4)


def test_false_claim_rate_finds_narrow_within_region():
    oracle = BruteForcePosterior(
        "effect", add_vague_part([Part(1, "normal", 0.4, 0.3)], 0.3), 0, 0.4, (-0.6, 0.6)
    )
    peak = minimize_scalar(lambda y: -oracle.with_changes(observation=y).probability(), (-1, 0, 1))
    level = -peak.fun - 1e-5
    ends = [
        brentq(
            lambda y: oracle.with_changes(observation=y).probability() - level,
            peak.x,
            peak.x + side,
        )
        for side in (-1, 1)
    ]
    rate = max(np.ptp(ndtr((np.array(ends) - boundary) / 0.4)) for boundary in oracle.region)
    prior, claim = {"mean": 0.4, "sd": 0.3, "robust": 0.3}, {"within": 0.6, "probability": level}
    actual = evaluate_row("effect", prior, {"estimate": 0, "se": 0.4}, claim)
    assert actual["false_claim_rate"] == approx(rate, 1e-4)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from([np.arcsinh, np.tanh, np.cbrt, np.sign, lambda x: x + x**3]),
    st.floats(-100, 100),
    st.floats(1e-3, 1e3),
)
def test_root_searches_converge_on_flat_steep_and_discontinuous_functions(shape, root, width):
    def evaluate(x, rows):
        return shape((x - root) / width)

    unbracketed = roots.find_increasing_root(evaluate, np.zeros(1), 1.0)
    bracketed = roots.find_bracketed_root(
        evaluate, FIRST_ROW, np.full(1, 150.0), np.full(1, -101.0)
    )
    assert [*unbracketed, *bracketed] == approx([root, root], abs=1e-8)
