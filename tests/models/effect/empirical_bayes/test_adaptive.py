import numpy as np
import pytest
from numpy.testing import assert_allclose

from oracles.genomics_inputs import STORED_ROW_COUNT, TABLE_CASES, load_expected, simulate_table
from support.analyses import (
    SHARED,
    capture_error,
    evaluate_analysis,
    make_table_block,
    needs_shared,
)

ADAPTIVE = {"adaptive": True}
ASHR_COLUMNS = {
    "posterior_mean": "PosteriorMean",
    "false_sign_rate": "lfsr",
    "s_value": "svalue",
    "null_probability": "lfdr",
}


def make_data(case="sparse", row_count=2000):
    estimate, se = simulate_table(case, row_count)
    return make_table_block(estimate=estimate, se=se)


def make_discovery(data, row_count):
    rng = np.random.default_rng(0)
    estimate = data["table"]["estimate"].to_numpy()[:row_count]
    return make_table_block(mean=rng.normal(2 * estimate, 0.5), sd=[0.5] * row_count) | ADAPTIVE


@pytest.mark.parametrize("case", TABLE_CASES)
def test_adaptive_prior_matches_ashr(case):
    table = evaluate_analysis("effect", ADAPTIVE, make_data(case)).table
    expected = load_expected("ashr", case)
    for column, name in ASHR_COLUMNS.items():
        assert_allclose(table[column].head(STORED_ROW_COUNT), expected[name], atol=1e-3)
    assert table["prior_source"].unique().to_list() == ["fitted"]


@needs_shared
def test_adaptive_prior_matches_ashr_on_a_deseq2_table():
    data = {"table": str(SHARED / "data/de/SRP254919.salmon.merged.deseq2.results.tsv")}
    result = evaluate_analysis("effect", ADAPTIVE, data)
    fit = result.findings.analyses[0].extensions["adaptive"].zero_centred
    assert fit.null_probability == pytest.approx(0.991856, abs=1e-5)  # ashr 2.2-63


def test_t_likelihood_finds_no_effects_in_small_sample_noise():
    rng = np.random.default_rng(3)
    data = make_table_block(estimate=rng.normal(size=1000), se=np.sqrt(rng.chisquare(4, 1000) / 4))
    as_normal = evaluate_analysis("effect", ADAPTIVE, data).table
    as_t = evaluate_analysis("effect", ADAPTIVE, data | {"df": 4}).table
    assert (as_normal["false_sign_rate"] < 0.025).sum() > 5
    assert as_t["verdict"].unique().to_list() == ["unsupported"]


def test_adaptive_alternative_equals_the_adaptive_prior():
    data = make_data(row_count=300)
    expected = evaluate_analysis("effect", ADAPTIVE, data).table["posterior_probability"] > 0.975
    result = evaluate_analysis("effect", {"mean": 0, "sd": 1}, data, alternatives={"EB": ADAPTIVE})
    assert result.findings.analyses[0].checks.alternatives[0].supported == expected.sum()


def test_rows_without_a_discovery_estimate_take_the_zero_centred_fit():
    data = make_data(row_count=300)
    table = evaluate_analysis("effect", make_discovery(data, 40), data).table
    expected = evaluate_analysis("effect", ADAPTIVE, data).table
    assert_allclose(table["posterior_mean"][40:], expected["posterior_mean"][40:], atol=1e-12)
    assert table["prior_source"].to_list() == ["fitted"] * 40 + ["fallback"] * 260
    assert table["null_probability"][:40].is_null().all()


def test_small_table_leaves_rows_without_a_discovery_estimate_unassessed():
    data = make_data(row_count=50)
    table = evaluate_analysis("effect", make_discovery(data, 40), data).table
    assert table["reason"].to_list() == [None] * 40 + ["no prior for this id"] * 10


def test_too_few_rows_are_rejected():
    data = make_data(row_count=199)
    assert "needs 200 rows with data, got 199" in capture_error("effect", ADAPTIVE, data)
    assert "needs 20 matched rows, got 19" in capture_error(
        "effect", make_discovery(data, 19), data
    )


def test_adaptive_prior_does_not_depend_on_row_order():
    data = make_data(row_count=300)
    prior = make_discovery(data, 300)
    forward = evaluate_analysis("effect", prior, data).table
    backward = evaluate_analysis("effect", prior, data | {"table": data["table"].reverse()}).table
    assert_allclose(forward["posterior_mean"], backward["posterior_mean"].reverse(), atol=1e-7)


@pytest.mark.parametrize("row_count", [40, 300])
def test_reversed_effects_are_not_replications(row_count):
    rng = np.random.default_rng(0)
    means = rng.choice([-1, 1], row_count) * rng.uniform(1, 2, row_count)
    data = make_table_block(estimate=rng.normal(-means, 0.3)) | {"se": 0.3}
    prior = make_table_block(mean=means) | {"sd": 0.3} | ADAPTIVE
    table = evaluate_analysis("effect", prior, data, {"beyond": 0, "side": "prior"}).table
    assert table["claim"].to_list() == np.where(means > 0, "above 0", "below 0").tolist()
    assert table["posterior_probability"].max() < 0.5
