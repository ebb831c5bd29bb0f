import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

from oracles.genomics_inputs import MATRIX_CASES, STORED_ROW_COUNT, load_expected, simulate_matrix
from support.analyses import SHARED, capture_error, evaluate_analysis, needs_shared

PRIOR = {"mean": 0, "sd": 1}
SAMPLES = [f"{index}-s" for index in range(8)]


def make_data(values, blocks=None, columns=SAMPLES, samples=SAMPLES, **keys):
    genes = {"gene": [f"G{index}" for index in range(len(values))]}
    matrix = pl.DataFrame(genes | dict(zip(columns, values.T, strict=True)))
    sheet = {"sample": samples, "condition": ["control", "treated"] * 4, "donor": blocks}
    return {
        "matrix": matrix,
        "samples": {"table": pl.DataFrame(sheet).reverse(), "id": "sample"},
        "group": "condition",
        "treatment": "treated",
        "control": "control",
        **({} if blocks is None else {"pair": "donor"}),
        **keys,
    }


def write_gene_sets(directory, prefix="G", set_count=10):
    lines = (
        "\t".join([f"Set {index}", "-", *(f"{prefix}{20 * index + n}" for n in range(20))])
        for index in range(set_count)
    )
    (directory / "sets.gmt").write_text("\n".join(lines))
    return str(directory / "sets.gmt")


@pytest.mark.parametrize("case", MATRIX_CASES)
def test_matrix_matches_limma(case):
    values, _, blocks = simulate_matrix(case)
    data = make_data(values, blocks if blocks.any() else None)
    table = evaluate_analysis("effect", PRIOR, data).table.head(STORED_ROW_COUNT)
    expected = load_expected("limma", case)
    for name in ("estimate", "se", "q"):
        assert_allclose(table[f"data_{name}"].to_numpy(), expected[name], 1e-8, 1e-12)


def test_noise_matrix_is_not_credited_to_the_data():
    rng = np.random.default_rng(1)
    values = rng.normal(8, np.sqrt(0.4 / rng.chisquare(4, (2000, 1))), (2000, 8))
    table = evaluate_analysis("effect", PRIOR, make_data(values)).table
    assert not table["verdict"].is_in(["data-driven", "concordant", "prior-suppressed"]).any()
    assert (table["data_probability"] > 0.975).mean() == pytest.approx(0.05, abs=0.015)


def test_set_scores_are_analysed_like_genes(tmp_path):
    values = simulate_matrix("unpaired")[0]
    data = make_data(values, gene_sets=write_gene_sets(tmp_path))
    actual = evaluate_analysis("effect", PRIOR, data).table
    scores = values[:200].reshape(10, 20, 8).mean(axis=1)
    expected = evaluate_analysis("effect", PRIOR, make_data(scores)).table
    for column in ("data_estimate", "data_se", "data_df"):
        assert_allclose(actual[column], expected[column], 1e-9)


def test_correlated_noise_gives_sets_the_nominal_error_rate(tmp_path):
    rng = np.random.default_rng(2)
    values = rng.normal(8, 1, (8000, 8)) + rng.normal(0, 0.7, (400, 8)).repeat(20, axis=0)
    data = make_data(values, gene_sets=write_gene_sets(tmp_path, set_count=400))
    table = evaluate_analysis("effect", PRIOR, data).table
    assert (table["data_probability"] > 0.975).mean() == pytest.approx(0.05, abs=0.025)


@pytest.mark.parametrize("has_label_table", [False, True])
def test_gene_sets_match_by_label(tmp_path, has_label_table):
    data = make_data(simulate_matrix("unpaired")[0], gene_sets=write_gene_sets(tmp_path))
    expected = evaluate_analysis("effect", PRIOR, data).table
    write_gene_sets(tmp_path, "SYMBOL")
    assert "as `label`" in capture_error("effect", PRIOR, data)
    labelled = data["matrix"].with_columns(symbol=pl.col("gene").str.replace("G", "SYMBOL"))
    if has_label_table:
        data["label"] = {"table": labelled["gene", "symbol"].reverse(), "column": "symbol"}
    else:
        data |= {"matrix": labelled, "label": "symbol"}
    assert evaluate_analysis("effect", PRIOR, data).table.equals(expected)


@pytest.mark.parametrize(
    "columns",
    [
        [f"X{index}.s" for index in range(8)],
        [f"aligned/{index}-S.sorted.bam" for index in range(8)],
    ],
)
def test_samples_match_columns_that_a_tool_renamed(columns):
    values = simulate_matrix("unpaired")[0][:20]
    expected = evaluate_analysis("effect", PRIOR, make_data(values)).table
    actual = evaluate_analysis("effect", PRIOR, make_data(values, columns=columns)).table
    assert actual.equals(expected)


VALUES = simulate_matrix("unpaired")[0][:20]


@pytest.mark.parametrize(
    ("data", "fragment"),
    [
        (make_data(VALUES, samples=[*SAMPLES[:7], "7-t"]), "no column for this sample"),
        (make_data(VALUES, samples=[*SAMPLES[:7], "0-s"]), "List each sample once"),
        (make_data(VALUES, samples=list("abcdefgh")), "no sample is a column"),
        (make_data(VALUES, columns=["0.s", "0_s", *SAMPLES[2:]]), "several columns"),
        (make_data(VALUES, blocks=np.arange(8)), "no `pair` has a value in both groups"),
        (make_data(np.round(2**VALUES)), "Run DESeq2"),
        (make_data(2**VALUES), "matrix_values: linear"),
        (make_data(VALUES, correlation=0.05), "`correlation` cannot be used"),
        (make_data(VALUES) | {"samples": {"id": "sample"}}, "needs a sample sheet"),
    ],
)
def test_invalid_matrix_is_rejected(data, fragment):
    assert fragment in capture_error("effect", PRIOR, data)


def test_linear_values_are_logged():
    actual = evaluate_analysis("effect", PRIOR, make_data(2**VALUES - 1, matrix_values="linear"))
    expected = evaluate_analysis("effect", PRIOR, make_data(VALUES))
    assert_allclose(actual.table["data_se"], expected.table["data_se"])


@needs_shared
def test_counts_with_an_untidy_sample_sheet_match_limma():
    data = {
        "matrix": str(SHARED / "data/expression/hfff2_raw_counts_matrix.tsv.gz"),
        "samples": {"table": str(SHARED / "data/expression/hfff2_sampleInfo.csv"), "id": "Run"},
        "group": "condition",
        "treatment": "TGF",
        "control": "CTR",
        "gene_sets": str(SHARED / "data/pathways/h.all.v7.0.ensembl_mapped.gmt.gz"),
    }
    result = evaluate_analysis("effect", PRIOR, data)
    experiment = result.findings.analyses[0].extensions["measurements"]
    assert (experiment.treatment.max_size, experiment.control.spellings) == (3, ("CTR", "ctr"))
    row = result.table.filter(item="HALLMARK_TGF_BETA_SIGNALING")
    # From DESeq2 1.38.3's size factors and limma 3.54.1, on the sets' mean log2 values.
    expected = (0.0568005338289, 0.02645470277, 9.60226533494, 0.0974217444391)
    assert_allclose(row["data_estimate", "data_se", "data_df", "data_q"].row(0), expected, 1e-8)


@pytest.mark.parametrize(("offset_sd", "expected"), [(0, False), (2, True)])
def test_sample_offsets_are_flagged_for_gene_sets(tmp_path, offset_sd, expected):
    rng = np.random.default_rng(0)
    values = rng.normal(8, 1, (200, 8)) + rng.normal(0, offset_sd, 8)
    result = evaluate_analysis(
        "effect", PRIOR, make_data(values, gene_sets=write_gene_sets(tmp_path))
    )
    assert result.findings.analyses[0].extensions["measurements"].matrix.overstates_df == expected
