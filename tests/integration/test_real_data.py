"""Published tables, read in place where they are present. The counts are the tools' own."""

import gzip

import numpy as np
import polars as pl
import pytest
from scipy import stats

from support.inputs import (
    NORMAL,
    capture_error,
    evaluate_analysis,
    evaluate_effects,
    evaluate_table,
    get_shared_path,
)

TGF = "de/hfff2_deseq2_TGF_vs_CTR.csv.gz"
SHRUNKEN = "de/hfff2_deseq2_TGF_vs_CTR_lfcShrink_normal.csv.gz"
INTERVAL = {"estimate": "Log2FC", "lower": "CI.L", "upper": "CI.R"}
AMPLICON_ROWS = {"N1": 3677, "N2": 3652, "N3": 3748, "N4": 3742, "N5": 3492, "T1": 3748}
RARE = {"probability": 0.001}


@pytest.mark.parametrize(
    ("name", "keys", "rows", "not_assessed"),
    [
        (TGF, {}, 57_914, 16_215),
        ("de/hfff2_deseq2_IR_vs_CTR.txt.gz", {}, 19_100, 14),
        ("de/hfff2_limma_voom_TGF_vs_CTR_confint.tsv.gz", {}, 5_000, 0),
        ("de/hfff2_edgeR_QLF_TGF_vs_CTR.csv.gz", {}, 5_000, 0),
        ("de/panc1_ttop_KOvsWT.csv.gz", {}, 11_093, 0),
        ("de/SRP254919.salmon.merged.deseq2.results.tsv", {}, 1_000, 23),
        ("de/metavolcano_GSE12050.csv.gz", INTERVAL, 6_573, 0),
        ("de/metavolcano_GSE25401.csv.gz", INTERVAL, 6_944, 0),
        ("pathways/hfff2_gsva_limma_TGF_vs_CTR.csv", {}, 50, 0),
        ("pathways/hfff2_gsva_limma_IR_vs_CTR.csv", {}, 50, 0),
        (
            "pathways/qusage_GSE75574_adipose_calorierestricted-control.tsv",
            {"estimate": "log.fold.change", "p_value": "p.Value"},
            186,
            44,
        ),
    ],
)
def test_evaluate_keeps_every_row(name, keys, rows, not_assessed):
    actual = evaluate_effects(get_shared_path(name), **keys)
    assert (actual.height, actual["reason"].count()) == (rows, not_assessed)
    assert (actual["verdict"] == "not-assessed").sum() == not_assessed


def test_evaluate_reads_csv_saved_by_excel():
    path = get_shared_path("de/data-lung-cancer.csv.gz")
    actual = evaluate_effects(path, estimate="log2FC", p_value="P.Value", label="GeneName")
    raw = pl.read_csv(path, infer_schema_length=None)
    no_error = (raw["log2FC"] == 0) | raw["P.Value"].is_in([0.0, 1.0])
    assert actual["item"].to_list() == raw["GeneID"].to_list()
    assert actual["reason"].is_not_null().to_list() == no_error.to_list()
    assert "1-Mar" in actual["label"]


@pytest.mark.parametrize(
    ("name", "threshold", "expected"),
    [
        ("panc1_ttop_KOvsWT.csv.gz", 0, 824),
        *(
            ("hfff2_limma_voom_TGF_vs_CTR_confint.tsv.gz", *pair)
            for pair in ((0, 2280), (0.5, 263), (1, 84), (2, 7))
        ),
    ],
)
def test_data_probability_matches_limma_counts(name, threshold, expected):
    actual = evaluate_table(
        data={"table": get_shared_path(f"de/{name}")}, prior=NORMAL, claim={"beyond": threshold}
    )
    assert (actual["data_probability"] > 0.975).sum() == expected


@pytest.mark.parametrize("name", [SHRUNKEN, "de/nb_cell_line_mycn_amplified_v_nonamplified.tsv.gz"])
def test_data_rejects_shrunken_tables(name):
    assert "lfcShrink" in capture_error(evaluate_effects, get_shared_path(name))


def test_shrunken_table_is_accepted_only_as_posterior():
    data, shrunken = {"table": get_shared_path(TGF)}, {"table": get_shared_path(SHRUNKEN)}
    with_p_value = pl.read_csv(get_shared_path(SHRUNKEN), null_values="NA")["pvalue"].count()
    assert evaluate_table(data=data, posterior=shrunken)["posterior_mean"].count() == with_p_value
    assert "count twice" in capture_error(evaluate_table, data=data, prior=shrunken)


def test_data_rejects_workbook_with_only_adjusted_p_values():
    path = get_shared_path("de/onsen_Table_S10.xlsx")
    message = capture_error(evaluate_effects, path, sheet=2, estimate="log2FC HS vs NS")
    assert "only adjusted p-values (Welch BH-adjusted P, Wilcoxon BH-adjusted P)" in message


@pytest.mark.parametrize(
    ("table", "sets"),
    [
        ("de/panc1_ttop_KOvsWT.csv.gz", "h.all.v7.0.symbols.gmt"),
        ("de/hfff2_deseq2_IR_vs_CTR.txt.gz", "h.all.v7.0.ensembl_mapped.gmt.gz"),
    ],
)
def test_gene_sets_assess_all_hallmark_sets(table, sets):
    actual = evaluate_effects(
        get_shared_path(table), gene_sets=get_shared_path(f"pathways/{sets}"), correlation=0.05
    )
    assert (actual.height, actual["reason"].count()) == (50, 0)


def test_gene_set_id_mismatch_error_lists_ids_of_both_files():
    sets = get_shared_path("pathways/wikipathways-20201010-gmt-Homo_sapiens.gmt.gz")
    first_member = gzip.decompress(sets.read_bytes()).decode().split("\t")[2]
    message = capture_error(
        evaluate_effects, get_shared_path(TGF), gene_sets=sets, correlation=0.05
    )
    assert "has ENSG00000000003" in message
    assert f"has {first_member}, " in message


def test_string_layouts_give_equal_priors():
    data = {
        "table": get_shared_path("networks/hfff2_pair_correlations.tsv"),
        "correlation": "r",
        "samples": "n",
    }
    export = get_shared_path("networks/nsclc_string_interactions.tsv.gz")
    assert (
        evaluate_table("edge", data=data, prior={"table": export})["prior_probability"].count()
        == 803
    )
    pairs = pl.read_csv(export, separator="\t", infer_schema_length=None)
    data = {"table": export, "id": ["node1_string_id", "node2_string_id"], "likelihood_ratio": 2}
    links = {"table": get_shared_path("networks/nsclc_protein.links_reformatted.txt.gz")}
    actual = evaluate_table("edge", data=data, prior=links)["prior_probability"]
    assert actual.to_list() == pytest.approx(pairs["combined_score"].to_list())


def test_variant_model_recovers_hiv_mixture():
    path = get_shared_path("variants/deepsnv_HIVmix_alt_depth.tsv.gz")
    data = {"table": path, "id": ["pos", "alt"], "alt_reads": "test_alt", "depth": "test_depth"}
    noise = {"alt_reads": "control_alt", "depth": "control_depth"}
    actual = evaluate_table("variant", data=data, noise=noise, prior=RARE)
    truth = pl.read_csv(path, separator="\t")["true_snv"].filter(
        actual["posterior_probability"] > 0.5
    )
    assert (truth.sum(), (~truth).sum()) == (92, 9)


def test_variant_model_reads_vcf_of_merged_callers():
    pytest.importorskip("cyvcf2")
    data = {"table": get_shared_path("variants/HCC1395_annotated.expression.vcf.gz")}
    data["sample"] = "HCC1395_TUMOR_DNA"
    actual = evaluate_table(
        "variant", data=data, noise={"samples": "HCC1395_NORMAL_DNA"}, prior=RARE
    )
    assert (actual.height, actual["reason"].count()) == (252, 52)  # 52 fail their FILTER


@pytest.mark.parametrize(
    ("name", "keys", "rows"),
    [
        *(
            (f"amplisolve_chr17_{sample}.PILEUP.ASEQ.gz", {"alt_reads": "T", "depth": "RD"}, rows)
            for sample, rows in AMPLICON_ROWS.items()
        ),
        ("amplisolve_chr17_long.tsv.gz", {"alt_reads": "alt_count"}, 64_269),
    ],
)
def test_variant_model_reads_amplicon_counts(name, keys, rows):
    data = {"table": get_shared_path(f"variants/{name}"), **keys}
    actual = evaluate_table("variant", data=data, noise={"mean": 0.001, "size": 500}, prior=RARE)
    assert (actual.height, actual["reason"].count()) == (rows, 0)


def test_variant_model_rejects_counts_without_depth():
    data = {"table": get_shared_path("variants/deepsnv_HIVmix_counts.tsv.gz")}
    message = capture_error(
        evaluate_table, "variant", data=data, noise={"alpha": 1, "beta": 99}, prior=RARE
    )
    assert "Give `alt_reads` with `depth`. The columns of" in message


def evaluate_two_cohorts(**prior):
    keys = {"id": "Symbol", "lower": "CI.L", "upper": "CI.R"}
    data = {"table": get_shared_path("de/metavolcano_GSE12050.csv.gz"), "estimate": "Log2FC"}
    earlier = {"table": get_shared_path("de/metavolcano_GSE25401.csv.gz")}
    return evaluate_table(data=data | keys, prior=prior or earlier | keys)


def test_discovery_count_is_independent_of_prior():
    raw = pl.read_csv(get_shared_path("de/metavolcano_GSE12050.csv.gz"))
    expected = np.sum(stats.false_discovery_control(raw["pvalue"]) < 0.05)
    tables = [evaluate_two_cohorts(), evaluate_two_cohorts(mean=1, sd=0.05)]
    assert tables[0]["data_q"].equals(tables[1]["data_q"])
    assert (tables[0]["data_q"] < 0.05).sum() == expected


@pytest.mark.parametrize(
    ("name", "column"),
    [
        (TGF, "padj"),
        ("de/hfff2_limma_voom_TGF_vs_CTR_confint.tsv.gz", "adj.P.Val"),
        ("de/hfff2_edgeR_QLF_TGF_vs_CTR.csv.gz", "FDR"),
    ],
)
def test_data_supported_rows_are_tools_hits(name, column):
    path = get_shared_path(name)
    separator = "\t" if ".tsv" in name else ","
    raw = pl.read_csv(path, separator=separator, null_values="NA", infer_schema_length=None)
    table = evaluate_effects(path, prior={"mean": 0, "sd": 1000})
    is_hit = (raw[column] < 0.05).fill_null(False)
    assert (table["verdict"] == "data-driven").to_list() == is_hit.to_list()


def test_fallback_is_calibrated_apart_from_real_priors():
    prior = {
        "table": get_shared_path("de/hfff2_deseq2_IR_vs_CTR.txt.gz"),
        "between_sd": 0.25,
        "if_missing": NORMAL,
    }
    result = evaluate_analysis(data={"table": get_shared_path(TGF)}, prior=prior)
    stated, fallback = result.findings.analyses[0].checks.calibrations
    assert (round(stated.coverage, 2), stated.fault) == (0.83, "narrow")
    assert fallback.coverage > 0.95
