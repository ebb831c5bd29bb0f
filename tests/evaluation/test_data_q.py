"""`data_q`: independent of the prior, equal to a tool's own, and right for a cut table."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

from support.analyses import approx, capture_error, evaluate_analysis, make_table_block

NORMAL = {"mean": 0, "sd": 1}
TEST_COUNT = 2000


@pytest.fixture(scope="module")
def deseq2():
    """A table in DESeq2's layout, whose first 200 rows were filtered before the adjustment."""
    rng = np.random.default_rng(0)
    z_scores = rng.normal(rng.choice([0, 0, 0, 4, -4], TEST_COUNT), 1)
    p_values = 2 * stats.norm.sf(np.abs(z_scores))
    return pl.DataFrame(
        {
            "id": [f"g{index}" for index in range(TEST_COUNT)],
            "baseMean": 50.0,
            "log2FoldChange": z_scores / 4,
            "lfcSE": 0.25,
            "stat": z_scores,
            "pvalue": p_values,
            "padj": [*[None] * 200, *stats.false_discovery_control(p_values[200:])],
        }
    )


def make_plain_block(table, **keys):
    return {"table": table.select("id", estimate="log2FoldChange", se="lfcSE")} | keys


def test_data_q_is_same_under_every_prior(deseq2):
    data, claim = make_plain_block(deseq2), {"beyond": 0.25}
    p_values = np.minimum(1, 2 * stats.norm.sf(deseq2["stat"].abs() - 1))
    priors = [
        NORMAL,
        {"mean": 5, "sd": 0.01},
        {"table": deseq2.head(300).select("id", mean=pl.lit(-3.0), sd=pl.lit(0.1))},
    ]
    for prior in priors:
        result = evaluate_analysis("effect", prior, data, claim)
        assert result.table["data_q"].to_numpy() == approx(stats.false_discovery_control(p_values))
        assert result.findings.analyses[0].adjustment.test_count == TEST_COUNT


def test_data_q_is_tools_own_for_tools_test(deseq2):
    result = evaluate_analysis("effect", NORMAL, {"table": deseq2})
    assert result.table["data_q"].to_list() == deseq2["padj"].fill_null(1).to_list()
    assert "data-driven" not in result.table["verdict"][:200]
    adjustment = result.findings.analyses[0].adjustment
    assert (adjustment.tool, adjustment.filtered_count) == ("DESeq2", 200)


def test_data_q_is_recomputed_for_another_claim(deseq2):
    result = evaluate_analysis("effect", NORMAL, {"table": deseq2}, {"above": 0})
    expected = stats.false_discovery_control(stats.norm.sf(deseq2["stat"]))
    assert result.table["data_q"].to_numpy() == approx(expected)
    assert result.findings.analyses[0].adjustment.tool is None


def test_cut_table_requires_test_count(deseq2):
    is_hit = deseq2["pvalue"] < 0.05
    hits = deseq2.filter(is_hit)
    message = capture_error("effect", NORMAL, make_plain_block(hits))
    assert "cut at a p-value of 0.05" in message
    assert "data.tests" in message

    result = evaluate_analysis("effect", NORMAL, make_plain_block(hits, tests=TEST_COUNT))
    expected = stats.false_discovery_control(deseq2["pvalue"])[is_hit]
    actual = result.table["data_q"].to_numpy()
    assert actual[expected < 0.05] == approx(expected[expected < 0.05])
    assert np.all(actual[expected >= 0.05] >= 0.05)
    analysis = result.findings.analyses[0]
    assert (analysis.is_cut, analysis.p_value_cutoff) == (True, 0.05)
    assert (analysis.checks.calibrations, analysis.checks.expected_false_claims) == ((), None)


def test_cut_noise_shows_neither_discoveries_nor_conflict():
    estimates = np.random.default_rng(2).normal(0, 1, 10_000)
    data = make_table_block(estimate=estimates[np.abs(estimates) > 1.96])
    data |= {"se": 1, "tests": 10_000}
    table = evaluate_analysis("effect", {"mean": 0, "sd": 0.1}, data).table
    assert (table["conflict_p"] < 0.05).mean() > 0.9
    assert (table["conflict"].sum(), (table["data_q"] < 0.05).sum()) == (0, 0)


def test_cut_table_without_multiplicity_has_no_data_q(deseq2):
    data = make_plain_block(deseq2.filter(pl.col("pvalue") < 0.05))
    table = evaluate_analysis("effect", NORMAL, data, multiplicity="none").table
    assert table["data_q"].count() == 0
    assert set(table["verdict"]) <= {"data-driven", "prior-suppressed"}


def test_test_count_equal_to_row_count_declares_table_whole(deseq2):
    hits = deseq2.filter(pl.col("pvalue") < 0.05)
    result = evaluate_analysis("effect", {"pooled": True}, make_plain_block(hits, tests=len(hits)))
    assert not result.findings.analyses[0].is_cut
    assert "at least the" in capture_error("effect", NORMAL, make_plain_block(hits, tests=20))


@pytest.mark.parametrize("cut", ["padj", "top"])
def test_cut_tool_table_infers_test_count(deseq2, cut):
    tested = deseq2.drop_nulls().sort("pvalue")
    hits = tested.filter(pl.col("padj") < 0.05) if cut == "padj" else tested.head(100)
    result = evaluate_analysis("effect", NORMAL, {"table": hits}, {"beyond": 0.25})
    analysis = result.findings.analyses[0]
    assert (analysis.is_cut, analysis.is_cutoff_adjusted) == (True, cut == "padj")
    assert analysis.adjustment.test_count == approx(len(tested), 0.02)
    assert analysis.checks.calibrations == ()


@pytest.mark.parametrize("prior", [{"pooled": True}, {"adaptive": True}])
def test_cut_table_is_not_fitted(deseq2, prior):
    data = {"table": deseq2.filter(pl.col("padj") < 0.05)}
    assert "significant rows alone" in capture_error("effect", prior, data)


def test_cut_applies_to_every_group(deseq2):
    hits = deseq2.filter(pl.col("pvalue") < 0.01).sort("pvalue")
    hits = hits.with_columns(cluster=(pl.int_range(pl.len()) < 5).cast(int))
    result = evaluate_analysis("effect", NORMAL, {"table": hits}, by="cluster")
    assert [(x.table.height, x.p_value_cutoff) for x in result.findings.analyses] == [
        (len(hits) - 5, 0.01),
        (5, 0.01),
    ]


def test_prior_table_may_be_cut(deseq2):
    rng = np.random.default_rng(1)
    data = make_table_block(estimate=rng.normal(0, 1, TEST_COUNT)) | {"se": 1}
    data["table"] = data["table"].with_columns(deseq2["id"])
    hits = deseq2.filter(pl.col("padj") < 0.05)
    analysis = evaluate_analysis("effect", {"table": hits}, data).findings.analyses[0]
    assert not analysis.is_cut
    assert analysis.checks.calibrations[0].row_count == len(hits)


def test_s_value_averages_false_sign_rates(deseq2):
    prior = NORMAL | {"null_probability": 0.6}
    table = evaluate_analysis("effect", prior, {"table": deseq2}).table.sort("false_sign_rate")
    expected = table["false_sign_rate"].cum_sum() / np.arange(1, TEST_COUNT + 1)
    assert table["s_value"].to_numpy() == approx(expected.to_numpy())
