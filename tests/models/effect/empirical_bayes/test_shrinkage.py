import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

from support.analyses import SHARED, evaluate_analysis, needs_shared
from support.documents import SPECS

RESULTS = pl.read_csv(SPECS / "data/simulated-deseq2-results.csv")
FACTOR = 0.4**2 / (0.4**2 + pl.col("lfcSE") ** 2)


def evaluate_shrunken(se_factor, **keys):
    shrunken = RESULTS.with_columns(pl.col("log2FoldChange") * FACTOR, pl.col("lfcSE") * se_factor)
    return evaluate_analysis(
        "effect", None, {"table": RESULTS}, posterior={"table": shrunken}, **keys
    )


def test_sandwich_errors_give_the_results_of_the_prior_behind_them():
    actual = evaluate_shrunken(FACTOR).table
    expected = evaluate_analysis("effect", {"mean": 0, "sd": 0.4}, {"table": RESULTS}).table
    for column in ("prior_sd", "posterior_sd", "posterior_probability"):
        assert_allclose(actual[column], expected[column], 1e-9)


def test_posterior_sd_is_taken_as_given():
    table = evaluate_shrunken(FACTOR.sqrt()).table
    assert table["prior_sd"].is_null().all()
    expected = RESULTS.select(pl.col("lfcSE") * FACTOR.sqrt()).to_series()
    assert_allclose(table["posterior_sd"], expected)


def test_summary_describes_the_selected_hits():
    result = evaluate_shrunken(FACTOR, select={"padj": {"below": 0.05}})
    shrinkage = result.findings.analyses[0].extensions["shrinkage"]
    hits = RESULTS.filter(pl.col("padj") < 0.05)
    assert shrinkage.hit_count == len(hits)
    assert shrinkage.created_count == 0
    assert shrinkage.median_reduction == pytest.approx(1 - np.median(hits.select(FACTOR)))


@needs_shared
def test_real_shrunken_table_invents_no_claims():
    path = SHARED / "data/de/hfff2_deseq2_TGF_vs_CTR"
    posterior = {"table": f"{path}_lfcShrink_normal.csv.gz"}
    table = evaluate_analysis(
        "effect", None, {"table": f"{path}.csv.gz"}, posterior=posterior
    ).table
    is_supported = table["posterior_probability"] > 0.975
    assert is_supported.sum() > 500
    assert not (is_supported & (table["data_probability"] <= 0.975)).any()
