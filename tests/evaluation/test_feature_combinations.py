"""Invariants that tie the results, the `sensitivity` table and the findings, in any combination."""

import numpy as np
import polars as pl
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from priorlens.results.rules import SUPPORTED_VERDICTS
from support.analyses import approx, evaluate_analysis, make_table_block

ROW_COUNT = 24
NORMAL = {"mean": 0, "sd": 1}
BY_ROW = {"mean": "earlier", "sd": 0.5}
PRIORS = [
    NORMAL,
    BY_ROW,
    BY_ROW | {"robust": 0.2, "if_missing": NORMAL},
    {"mean": "earlier", "scale": 0.5, "df": 3},
    {"mean": 0.5, "sd": 1, "null_probability": 0.5},
    {"rows": {"r3": {"mean": -1, "sd": 0.3}}, "if_missing": NORMAL},
    {"pooled": True},
]
CLAIMS = [
    "none",
    {"beyond": 0},
    {"beyond": 0.5, "other_thresholds": [0, 1]},
    {"beyond": 0, "side": "prior", "other_thresholds": [1]},
    {"below": 0, "probability": 0.9},
    {"within": 1.5, "other_thresholds": [3]},
]
OPTIONAL_KEYS = {
    "by": st.just("cluster"),
    "select": st.just({"estimate": {"beyond": 1}}),
    "multiplicity": st.just("none"),
    "alternatives": st.just({"Narrow": {"mean": 0, "sd": 0.2}}),
    "highlight": st.just(["r0", "r1"]),
}


def simulate_table(seed):
    """Row 0 has no data, and row 1 no value of `earlier`."""
    rng = np.random.default_rng(seed)
    truth = rng.normal(0, 1.5, ROW_COUNT)
    columns = {
        "estimate": [None, *rng.normal(truth, 0.4)[1:]],
        "earlier": [0.0, None, *rng.normal(truth, 0.8)[2:]],
        "cluster": np.arange(ROW_COUNT) % 2,
    }
    return make_table_block(("earlier", "cluster"), **columns) | {"se": 0.4}


@settings(derandomize=True, max_examples=20, deadline=None)
@given(
    st.integers(0, 1000),
    st.sampled_from(PRIORS),
    st.sampled_from(CLAIMS),
    st.sampled_from([{}, {"df": 5}]),
    st.sampled_from([0, 3, 30]),
    st.fixed_dictionaries({}, optional=OPTIONAL_KEYS),
)
def test_results_are_consistent(seed, prior, claim, data_keys, cards, keys):
    # Without a direction in any row, `side: prior` is an error.
    assume(prior is not NORMAL or "side" not in claim)
    data = simulate_table(seed) | data_keys
    result = evaluate_analysis("effect", prior, data, claim, {"cards": cards}, **keys)
    table = result.table
    assert table.height == ROW_COUNT
    assert table["reason"].is_null().equals(table["verdict"] != "not-assessed")
    for frame in (table, *result.tables.values()):
        assert not any(frame.select(pl.col(pl.Float64).is_nan().any()).row(0))
    if "multiplicity" not in keys:
        credited = table.filter(pl.col("verdict").is_in(["data-driven", "prior-suppressed"]))
        assert (credited["data_q"] < 0.05).all()

    for analysis in result.findings.analyses:
        is_unadjusted = analysis.data_support == "unadjusted"
        assert "prior-dominated" not in analysis.table["verdict"].filter(is_unadjusted)
        for detail in filter(lambda detail: detail.plots, analysis.details):
            row, stated = detail.row, detail.sensitivity[0]
            assert stated.mean == approx(row["posterior_mean"], 1e-4, 1e-9)
            expected = row["posterior_probability"]
            assert stated.probability == (expected and approx(expected, abs=1e-6))
            assert bool(stated.holds) == (row["verdict"] in SUPPORTED_VERDICTS)
            if stated.holds is not None:
                is_robust = all(other.holds == stated.holds for other in detail.alternatives)
                assert row["robust_to_alternatives"] == is_robust
            assert np.isfinite(list(detail.plots.densities.y.values())).all()
