"""Seeded simulations of small experiments, whose true effects and SEs are known."""

import numpy as np
import pytest

from priorlens.results.rules import SUPPORTED_VERDICTS
from support.analyses import approx, evaluate_analysis, evaluate_row, make_table_block

TRUE_SE = 0.4


def simulate_table(theta, df, seed):
    rng = np.random.default_rng(seed)
    se = TRUE_SE * np.sqrt(rng.chisquare(df, len(theta)) / df)
    return make_table_block(estimate=rng.normal(theta, TRUE_SE), se=se) | {"df": df}


@pytest.mark.parametrize(
    ("prior", "claim", "theta"),
    [
        ({"mean": 0, "sd": 1}, {"beyond": 0}, 0),
        ({"mean": 0.6, "sd": 0.4}, {"above": 0}, 0),
        ({"mean": 0, "sd": 0.4}, {"within": 0.6}, 0.6),
        ({"mean": 0.5, "sd": 1, "null_probability": 0.3}, {"above": 0, "probability": 0.8}, 0),
    ],
)
def test_t_false_claim_rate_equals_observed_rate(prior, claim, theta):
    data = simulate_table(np.full(5000, theta), 4, seed=0)
    verdicts = evaluate_analysis("effect", prior, data, claim).table["verdict"]
    rate = evaluate_row("effect", prior, {"estimate": 1, "se": TRUE_SE, "df": 4}, claim)[
        "false_claim_rate"
    ]
    observed = verdicts.is_in(list(SUPPORTED_VERDICTS)).mean()
    assert observed == approx(rate, abs=3 * np.sqrt(rate * (1 - rate) / len(verdicts)))


@pytest.mark.parametrize("df", [3, 20])
@pytest.mark.parametrize("kind", ["normal", "t", "pooled"])
def test_t_intervals_cover_effects_drawn_from_prior(kind, df):
    rng = np.random.default_rng(df)
    theta = 0.2 + 0.6 * (rng.standard_t(4, 2500) if kind == "t" else rng.normal(size=2500))
    prior = {
        "normal": {"mean": 0.2, "sd": 0.6},
        "t": {"mean": 0.2, "scale": 0.6, "df": 4},
        "pooled": {"pooled": True},
    }[kind]
    table = evaluate_analysis("effect", prior, simulate_table(theta, df, seed=1), "none").table
    lower, upper = (table[f"posterior_{end}"].to_numpy() for end in ("lower", "upper"))
    assert 0.93 <= np.mean((lower < theta) & (theta < upper)) <= 0.97
