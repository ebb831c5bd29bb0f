"""GWAS layouts, and the alignment of a prior's effects to the data's alleles."""

import math

import polars as pl
import pytest

from support.inputs import capture_error, evaluate_effects, evaluate_table, write_file


def make_associations(alleles, first_beta):
    return pl.DataFrame(
        [
            (f"rs{index}", pair[0], pair[1:] or None, first_beta + index / 100, 0.05)
            for index, pair in enumerate(alleles.split())
        ],
        ["rsid", "effect_allele", "other_allele", "beta", "standard_error"],
        orient="row",
    )


@pytest.mark.parametrize(
    ("data", "prior", "expected"),
    [
        ("AG AG AG", "AG GA ag", [1, -1, 1]),
        ("AG AG AG", "TC CT AC", [1, -1, None]),
        ("AT CG AG", "AT GC GA", [1, -1, -1]),
        ("AT CG AG", "AT GC TC", [None, None, 1]),
        ("AAT AAT", "AAT AAC", [1, None]),
        ("AG AG AG", "A G C", [1, -1, None]),
        ("A A A", "A G T", [1, -1, None]),
    ],
)
def test_prior_sign_follows_effect_allele(data, prior, expected):
    actual = evaluate_effects(
        make_associations(data, 0.1), {"table": make_associations(prior, 0.5)}
    )
    means = [sign and sign * (0.5 + index / 100) for index, sign in enumerate(expected)]
    assert actual["prior_mean"].to_list() == pytest.approx(means)


def test_recoding_the_data_keeps_the_verdicts():
    prior = {"table": make_associations("AG CT GT", 0.12)}
    data = make_associations("AG CT GT", 0.08)
    recoded = data.with_columns(
        effect_allele="other_allele", other_allele="effect_allele", beta=-pl.col("beta")
    )
    original, actual = evaluate_effects(data, prior), evaluate_effects(recoded, prior)
    assert actual["verdict"].equals(original["verdict"])
    assert (-actual["posterior_mean"]).to_list() == pytest.approx(
        original["posterior_mean"].to_list()
    )


def test_mismatched_alleles_give_reason_or_fallback():
    data, prior = make_associations("AG AG", 0.1), {"table": make_associations("AG AC", 0.5)}
    assert "alleles differ" in evaluate_effects(data, prior)["reason"][1]
    prior["if_missing"] = {"mean": 0, "sd": 0.1}
    assert evaluate_effects(data, prior)["prior_mean"].to_list() == [0.5, 0]


def test_explicit_allele_keys_apply_to_mean_and_sd():
    prior = pl.DataFrame({"rsid": ["rs0"], "x": ["G"], "y": ["A"], "mean": [0.5], "sd": [0.1]})
    keys = {"table": prior, "effect_allele": "x", "other_allele": "y"}
    assert evaluate_effects(make_associations("AG", 0.1), keys)["prior_mean"][0] == -0.5


@pytest.mark.parametrize(
    "content",
    [
        pytest.param("MarkerName Allele1 Allele2 Effect StdErr\nrs0 g a 0.5 0.2\n", id="METAL"),
        pytest.param(
            "CHROM GENPOS ID ALLELE0 ALLELE1 BETA SE\n1 5 rs0 A G 0.5 0.2\n", id="REGENIE"
        ),
        pytest.param("SNP CHR BP ALLELE1 ALLELE0 BETA SE\nrs0 1 5 G A 0.5 0.2\n", id="BOLT-LMM"),
        pytest.param(
            "CHR POS MarkerID Allele1 Allele2 AF_Allele2 BETA SE\n1 5 rs0 A G 0.3 0.5 0.2\n",
            id="SAIGE",
        ),
        pytest.param(
            f"#CHROM POS ID REF ALT A1 TEST OR LOG(OR)_SE\n1 5 rs0 G A G ADD {math.exp(0.5)} 0.2\n",
            id="PLINK 2",
        ),
        pytest.param(
            f" CHR  SNP  BP  A1  OR  SE\n   1  rs0   5   G  {math.exp(0.5)} 0.2\n", id="PLINK 1"
        ),
        pytest.param("SNP A1 BETA STAT P\nrs0 G 0.5 2.5 0.01242\n", id="PLINK 1 without SE"),
        pytest.param(
            "#chrom pos ref alt rsids beta sebeta\n1 5 A G rs0 0.5 0.2\n", id="REF and ALT"
        ),
    ],
)
def test_gwas_adapter_reads_layout(tmp_path, content):
    actual = evaluate_effects(
        make_associations("AG", 0.1), {"table": write_file(tmp_path, content)}
    )
    assert actual.select("prior_mean", "prior_sd").row(0) == pytest.approx((-0.5, 0.2))


def test_gwas_adapter_requires_ratio_scale_for_odds_ratios(tmp_path):
    table = write_file(tmp_path, "SNP A1 A2 OR SE\nrs0 G A 1.5 0.2\n")
    assert "Add `scale: ratio`" in capture_error(evaluate_effects, table)
    prior = {"table": make_associations("AG", 0.1)}
    actual = evaluate_table(data={"table": table}, prior=prior, scale="ratio")
    assert actual["prior_mean"][0] == pytest.approx(math.exp(-0.1))


def test_gwas_adapter_rejects_covariate_rows(tmp_path):
    table = write_file(tmp_path, "SNP A1 TEST BETA SE\nrs0 G ADD 0.5 0.2\nrs0 G AGE 0.1 0.01\n")
    assert "where: {TEST: ADD}" in capture_error(evaluate_effects, table)
    assert evaluate_effects(table, where={"TEST": "ADD"})["data_estimate"].to_list() == [0.5]


def test_allele_columns_with_study_name_are_aligned():
    names = {"effect_allele": "UKB_A1", "other_allele": "UKB_A2", "beta": "UKB_beta_A1"}
    data = make_associations("AG AG", 0.3).rename(names)
    prior = {"table": make_associations("AG GA", 0.1)}
    table = evaluate_effects(data, prior, estimate="UKB_beta_A1", se="standard_error")
    assert table["prior_mean"].to_list() == pytest.approx([0.1, -0.11])


def test_alleles_specified_on_one_side_are_rejected():
    prior_table = make_associations("AG GA", 0.1).rename(
        {"effect_allele": "x", "other_allele": "y"}
    )
    prior = {"table": prior_table, "mean": "beta", "sd": "standard_error"}
    data = make_associations("AG AG", 0.3)
    assert "cannot be aligned" in capture_error(
        evaluate_effects, data, prior, effect_allele="effect_allele"
    )
