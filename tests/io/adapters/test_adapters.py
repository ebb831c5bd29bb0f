"""Other tools' output. from_r/ holds what DESeq2, edgeR and limma really wrote."""

import math

import numpy as np
import polars as pl
import pytest
from scipy import stats

from support.inputs import (
    FROM_R,
    NORMAL,
    capture_error,
    evaluate_analysis,
    evaluate_effects,
    evaluate_table,
    write_file,
)

FLOATS = pl.col(pl.Float64)
ROUNDINGS = {
    "as written": FLOATS,
    "four decimals": FLOATS.round(4),
    "two decimals": FLOATS.round(2),
    "three figures": FLOATS.round_sig_figs(3),
    "two figures": FLOATS.round_sig_figs(2),
}
UNSHRUNKEN = sorted(path.stem for path in FROM_R.glob("deseq2-*.csv"))


def read_r_output(name):
    return pl.read_csv(FROM_R / f"{name}.csv", null_values="NA", infer_schema_length=None)


def assert_estimates_unchanged(table, frame):
    is_tested = frame["pvalue"].is_not_null()
    actual = evaluate_effects(table).filter(is_tested).select("data_estimate", "data_se")
    assert actual.rows() == frame.filter(is_tested).select("log2FoldChange", "lfcSE").rows()


def write_frame(frame, directory):
    return write_file(directory, frame.write_csv(null_value="NA"))


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("name", UNSHRUNKEN)
def test_deseq2_accepts_unshrunken_table(tmp_path, name, rounding):
    frame = read_r_output(name).with_columns(ROUNDINGS[rounding])
    actual = evaluate_effects(write_frame(frame, tmp_path))
    tested = frame["pvalue"].is_not_null()
    assert (actual["verdict"] != "not-assessed").to_list() == tested.to_list()
    assert actual["data_se"].filter(tested).to_list() == frame["lfcSE"].filter(tested).to_list()


@pytest.mark.parametrize("dropped", ["stat", "pvalue"])
@pytest.mark.parametrize("name", UNSHRUNKEN)
def test_deseq2_accepts_unshrunken_table_without_column(tmp_path, name, dropped):
    table = write_frame(read_r_output(name).drop(dropped), tmp_path)
    if (name, dropped) == ("deseq2-lrt", "stat"):  # now just like apeglm's output
        assert "no `stat` column to show that another test did" in capture_error(
            evaluate_effects, table
        )
    else:
        assert_estimates_unchanged(table, read_r_output(name))


@pytest.mark.parametrize("columns", [pl.all(), pl.exclude("stat")])
def test_deseq2_accepts_two_tailed_threshold_test(tmp_path, columns):
    frame = read_r_output("deseq2-wald").drop_nulls()
    size, se = frame["log2FoldChange"].abs().to_numpy(), frame["lfcSE"].to_numpy()
    p_value = stats.norm.cdf((0.585 - size) / se) + stats.norm.cdf((-0.585 - size) / se)
    table = write_frame(frame.with_columns(pvalue=p_value).select(columns), tmp_path)
    assert_estimates_unchanged(table, frame)


@pytest.mark.parametrize("dropped", [(), ("stat",), ("pvalue",)])
@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_deseq2_rejects_shrunken_data(tmp_path, rounding, dropped):
    table = write_frame(
        read_r_output("shrunken").with_columns(ROUNDINGS[rounding]).drop(dropped), tmp_path
    )
    message = capture_error(evaluate_effects, table)
    assert "lfcShrink" in message
    assert "Export results(dds)" in message


def test_deseq2_rejects_shrunken_data_with_explicit_columns(tmp_path):
    keys = {"estimate": "log2FoldChange", "se": "lfcSE"}
    assert "shrunken" in capture_error(evaluate_effects, FROM_R / "shrunken.csv", **keys)
    table = write_file(tmp_path, "gene,log2FoldChange,lfcSE,svalue\na,1,0.5,0.01\n")
    assert "s-values" in capture_error(evaluate_effects, table)


def test_deseq2_shrunken_table_is_rejected_as_prior_of_its_data():
    data, shrunken = {"table": FROM_R / "deseq2-wald.csv"}, {"table": FROM_R / "shrunken.csv"}
    assert "count twice" in capture_error(evaluate_table, data=data, prior=shrunken)


@pytest.mark.parametrize("change", [FLOATS, FLOATS.round(2), -pl.col("log2FoldChange")])
def test_prior_that_copies_data_is_rejected(tmp_path, change):
    copy = read_r_output("deseq2-wald").with_columns(change).drop("pvalue").reverse()
    prior = {"table": write_frame(copy, tmp_path)}
    assert "count twice" in capture_error(evaluate_effects, FROM_R / "deseq2-wald.csv", prior)


def test_deseq2_excludes_count_outliers(tmp_path):
    header = "gene,log2FoldChange,lfcSE,stat,pvalue\n"
    data = write_file(tmp_path, f"{header}a,1,0.5,2,NA\nb,1,0.5,2,0.0455\n")
    prior = write_file(tmp_path, f"{header}a,3,1,3,0.0027\nb,3,1,3,NA\n", "prior.csv")
    actual = evaluate_effects(data, {"table": prior, "if_missing": {"mean": 0.25, "sd": 1}})
    assert "withheld the p-value" in actual["reason"][0]
    assert actual["prior_mean"][1] == 0.25


@pytest.mark.parametrize(
    ("name", "tool", "p_value"),
    [
        ("limma", "limma", "P.Value"),
        ("edger-qlf", "edgeR quasi-likelihood", "PValue"),
        ("edger-lrt", "edgeR likelihood-ratio", "PValue"),
        ("edger-exact", "edgeR exact-test", "PValue"),
    ],
)
def test_data_view_reproduces_tool_p_values(name, tool, p_value):
    result = evaluate_analysis(data={"table": FROM_R / f"{name}.csv"}, prior=NORMAL)
    assert result.evaluation.analyses[0].bound.data.tool == tool
    informative = read_r_output(name)[p_value] < 1
    actual = result.table.filter(informative)
    t = (actual["data_estimate"] / actual["data_se"]).abs()
    two_sided = 2 * stats.t.sf(t, actual["data_df"].fill_null(np.inf))
    assert two_sided == pytest.approx(
        read_r_output(name)[p_value].filter(informative), rel=1e-5, abs=0
    )


@pytest.mark.parametrize("threshold", [0, 0.5, 1, 2])
def test_limma_data_view_matches_intervals_at_any_threshold(threshold):
    data = {"table": FROM_R / "limma.csv"}
    actual, limma = (
        evaluate_table(data=data, prior=NORMAL, claim={"beyond": threshold}),
        read_r_output("limma"),
    )
    expected = (limma["CI.L"] > threshold) | (limma["CI.R"] < -threshold)
    assert (actual["data_probability"] > 0.975).to_list() == expected.to_list()


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("rows", [12, 150])
def test_limma_accepts_table_without_b_column(tmp_path, rounding, rows):
    frame = read_r_output("limma").drop("B").head(rows).with_columns(ROUNDINGS[rounding])
    actual = evaluate_effects(write_frame(frame, tmp_path))
    is_nonzero = (frame["logFC"] != 0) & (frame["t"] != 0)
    assert actual["data_estimate"].filter(is_nonzero).equals(frame["logFC"].filter(is_nonzero))


def test_treat_tables_are_rejected(tmp_path):
    assert "glmTreat" in capture_error(evaluate_effects, FROM_R / "edger-treat.csv")
    assert "treat()" in capture_error(evaluate_effects, FROM_R / "limma-treat.csv")
    assert "treat()" in capture_error(
        evaluate_effects, write_frame(read_r_output("limma-treat").head(20), tmp_path)
    )


@pytest.mark.parametrize("row_count", [3, 4, 8])
@pytest.mark.parametrize("rounding", [FLOATS, FLOATS.round_sig_figs(5)])
def test_short_treat_table_is_rejected(tmp_path, row_count, rounding):
    frame = read_r_output("limma-treat").head(row_count).with_columns(rounding)
    assert "treat()" in capture_error(evaluate_effects, write_frame(frame, tmp_path))


def test_glm_treat_is_rejected_with_unshrunken_estimate():
    keys = {"estimate": "unshrunk.logFC", "p_value": "PValue"}
    assert "glmTreat" in capture_error(evaluate_effects, FROM_R / "edger-treat.csv", **keys)


def test_limma_posterior_does_not_depend_on_claim():
    frame = pl.DataFrame(
        {"id": ["a"], "logFC": [3.0], "t": [3.0], "P.Value": [2 * stats.t.sf(3, 4)]}
    )
    theta = np.linspace(-10, 15, 20_001)
    weights = stats.norm.pdf(theta) * stats.t.pdf(3 - theta, 4)
    for threshold in (0, 1, 2.5):
        actual = evaluate_table(data={"table": frame}, prior=NORMAL, claim={"above": threshold})
        assert actual.select("data_se", "data_df").row(0) == (1, 4)
        assert actual["posterior_mean"][0] == pytest.approx(
            np.average(theta, weights=weights), 1e-4
        )


@pytest.mark.parametrize("columns", [pl.all(), pl.exclude("stat")])
def test_deseq2_use_t_gives_residual_df(tmp_path, columns):
    frame = read_r_output("sparse-use-t").drop_nulls("pvalue")
    actual = evaluate_effects(write_frame(frame.select(columns), tmp_path))
    assert actual["data_df"].unique().to_list() == [4]  # six samples, two coefficients
    assert 2 * (1 - actual["data_probability"].to_numpy()) == pytest.approx(
        frame["pvalue"], abs=1e-5
    )


def test_deseq2_beta_prior_is_rejected(tmp_path):
    frame = read_r_output("sparse-beta-prior")
    assert "lfcMLE" in capture_error(evaluate_effects, write_frame(frame, tmp_path))
    table = write_frame(frame.drop("lfcMLE"), tmp_path)
    assert "almost no reads" in capture_error(evaluate_effects, table)


@pytest.mark.parametrize("name", ["sparse-wald", "sparse-lrt"])
def test_deseq2_accepts_low_counts(name):
    assert_estimates_unchanged(FROM_R / f"{name}.csv", read_r_output(name))


def test_deseq2_use_t_with_threshold_gives_df():
    frame = read_r_output("sparse-use-t").drop_nulls("pvalue")
    estimate = frame["log2FoldChange"]
    t = (estimate.sign() * (estimate.abs() - 0.5).clip(0) / frame["lfcSE"]).to_numpy()
    actual = evaluate_effects(frame.with_columns(stat=t, pvalue=2 * stats.t.sf(np.abs(t), 4)))
    assert actual["data_df"].unique().to_list() == [4]


def test_deseq2_shrinkage_is_detected_under_other_column_names():
    names = {"log2FoldChange": "estimate", "lfcSE": "se"}
    assert "shrunken" in capture_error(evaluate_effects, read_r_output("shrunken").rename(names))
    frame = read_r_output("deseq2-wald")
    assert_estimates_unchanged(frame.rename(names), frame)


@pytest.mark.parametrize(
    ("name", "column", "claim"),
    [
        ("deseq2-wald", "padj", {"beyond": 0}),
        ("deseq2-threshold-greaterAbs", "padj", {"beyond": 0.585}),
        ("deseq2-threshold-greater", "padj", {"above": 0.585}),
        ("deseq2-threshold-less", "padj", {"below": -0.585}),
        ("deseq2-threshold-lessAbs", "padj", {"within": 0.585}),
        ("deseq2-lrt", "padj", None),
        ("limma", "adj.P.Val", {"beyond": 0}),
        ("edger-qlf", "FDR", {"beyond": 0}),
    ],
)
def test_data_q_is_tool_value_only_for_tool_test(tmp_path, name, column, claim):
    # Half of the rows, so that adjusting them again cannot give the tool's values.
    frame = read_r_output(name).drop_nulls(column).gather_every(2)
    data = {"table": write_frame(frame, tmp_path)}
    for candidate in (claim or {"beyond": 0}, {"beyond": 1}):
        actual = evaluate_table(data=data, prior=NORMAL, claim=candidate)
        assert actual["data_q"].equals(frame[column]) == (candidate == claim)


def test_explicit_keys_override_adapter():
    actual = evaluate_effects(FROM_R / "limma.csv", lower="CI.L", upper="CI.R")
    assert actual["data_lower"].to_list() == pytest.approx(read_r_output("limma")["CI.L"].to_list())


def test_id_detection_accepts_last_column(tmp_path):
    frame = read_r_output("deseq2-wald").select(FLOATS, gene=pl.first())
    assert (
        evaluate_effects(write_frame(frame, tmp_path))["item"].to_list() == frame["gene"].to_list()
    )


@pytest.mark.parametrize("column", ["padj", "adj.P.Val", "FDR", "q-value", "p_val_adj", "BH P"])
def test_adjusted_p_value_is_rejected_as_se_source(tmp_path, column):
    table = write_file(tmp_path, f"gene,lfc,{column}\na,1,0.2\n")
    assert "only adjusted p-values" in capture_error(evaluate_effects, table, estimate="lfc")
    assert "an adjusted p-value cannot" in capture_error(
        evaluate_effects, table, estimate="lfc", p_value=column
    )


@pytest.mark.parametrize(
    "content",
    [
        "#node1\tnode2\tcombined_score\nA\tB\t0.85\nB\tA\t0.85\n",
        "protein1 protein2 combined_score\nA B 850\nB A 850\n",
        "protein1,protein2,combined_score\nA,B,0.85\n",
        "stringId_A\tstringId_B\tpreferredName_A\tpreferredName_B\tscore\n9.x\t9.y\tA\tB\t0.85\n",
    ],
)
def test_string_scores_are_prior_probabilities(tmp_path, content):
    string = {"table": write_file(tmp_path, content, "string.txt")}
    data = {"table": write_file(tmp_path, "x,y,likelihood_ratio\nB,A,2\n")}
    assert evaluate_table("edge", data=data, prior=string)["prior_probability"][0] == pytest.approx(
        0.85
    )
    assert "base rate" in capture_error(
        evaluate_table, "edge", data=string, prior={"probability": 0.1}
    )


@pytest.mark.parametrize("ids", [("x", "y"), ("id_a", "id_b")])
def test_streamed_prior_table_gives_same_result(tmp_path, monkeypatch, ids):
    names = "PQ" if ids[0] == "id_a" else "AB"
    rows = "".join(f"A{index} B{index} P{index} Q{index} {index + 100}\n" for index in range(500))
    links = write_file(tmp_path, f"protein1 protein2 id_a id_b combined_score\n{rows}", "links.txt")
    pairs = f"{names[1]}300,{names[0]}300,2\nC,D,2\n"
    data = {"table": write_file(tmp_path, f"{','.join(ids)},likelihood_ratio\n{pairs}")}
    monkeypatch.setattr("priorlens.io.formats.delimited._MIN_STREAMED_BYTES", 0)
    result = evaluate_analysis("edge", data=data, prior={"table": links})
    assert result.table["prior_probability"].to_list() == [pytest.approx(0.4), None]
    provenance = result.evaluation.analyses[0].bound.prior.provenance
    assert (provenance.rows_read, provenance.rows_kept) == (500, 500)


def test_gene_set_averages_distinct_measured_members(tmp_path):
    genes = write_file(tmp_path, "gene,estimate,se\nENSG1.4,1,0.3\nb,2,0.4\nc,NA,1\nd,9,1\n")
    sets = write_file(tmp_path, "Set 1\tabout\tENSG1\tb\tb\tc\tz\t\r\n\nNone\t\tz\n", "sets.gmt")
    actual = evaluate_effects(genes, gene_sets=sets, correlation=0.1)
    assert actual["item"].to_list() == ["Set 1", "None"]
    assert actual["data_estimate"][0] == 1.5
    assert actual["data_se"][0] == pytest.approx(math.sqrt(0.25 + 0.1 * (0.49 - 0.25)) / 2)
    assert actual["reason"][1] == "no member of the set was measured"
    assert "needs `correlation`" in capture_error(evaluate_effects, genes, gene_sets=sets)
    assert "not a line of a GMT" in capture_error(
        evaluate_effects, genes, gene_sets=genes, correlation=0
    )
