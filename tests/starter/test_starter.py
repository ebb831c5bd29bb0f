"""The spec that `priorlens init` writes for each kind of file."""

import re

import pytest
import yaml

import priorlens
from priorlens.starter import build_starter_spec
from support.inputs import EXAMPLES, FROM_R, capture_error, write_file, write_workbook

PAIRED_MICE = "mouse,arm,volume\n1,drug,4\n2,drug,8\n3,drug,5\n1,sham,1\n2,sham,3\n3,sham,4.5\n"


def test_starter_without_table_runs(tmp_path):
    path = write_file(tmp_path, build_starter_spec(None, tmp_path), "spec.yaml")
    assert priorlens.evaluate(path).table["verdict"].to_list() == ["prior-dominated"]


def write_starter(table, tmp_path):
    directory = tmp_path / "elsewhere"
    directory.mkdir()
    return write_file(directory, build_starter_spec(table, directory), "spec.yaml")


@pytest.mark.parametrize(
    ("content", "model", "column", "expected"),
    [
        ("gene\u2028name,log2FC,Std. Error\na,0.5,0.1\n", "effect", "data_se", 0.1),
        ("gene,beta,P value,FDR\na,0.5,0.3173105,0.9\n", "effect", "data_se", 0.5),
        ("trial,HR,CI.L,CI.R\na,0.9,0.7,1.16\n", "effect", "data_estimate", 0.9),
        (",log2FoldChange,lfcSE,stat\na,0.5,0.1,5\n", "effect", "data_se", 0.1),
        ("gene,estimate,se,df\na,0.5,0.1,4\n", "effect", "data_df", 4),
        ("gene,estimate,se,cluster\na,0.5,0.1,T\n", "effect", "analysis", "my: results #2: T"),
        ("arm,volume\ndrug,4\ndrug,8\nvehicle,1\nvehicle,3\n", "effect", "data_estimate", 4),
        (PAIRED_MICE, "effect", "data_df", 2),
        ("group,mean,SD,n\nControl,3.9,0.9,4\nDrug,5.1,1.2,4\n", "effect", "data_se", 0.75),
        ("gene,mean_t,sd_t,n_t,mean_c,sd_c,n_c\na,5,1.2,4,3,0.9,4\n", "effect", "data_se", 0.75),
        ("arm,deaths,n\nplacebo,5,25\ndrug,10,30\n", "effect", "data_estimate", 2),
        ("outcome,ai,bi,ci,di\ndeath,10,20,5,20\n", "effect", "data_estimate", 2),
        ("study,yi,sei\na,1,0.3\nb,3,0.3\n", "effect", "data_estimate", 2),
        ("trial,tpos,tneg,cpos,cneg\na,10,20,5,20\nb,5,20,10,20\n", "effect", "data_estimate", 1),
        ("study,n,r\na,20,5\n", "proportion", "data_estimate", 0.25),
        ("ward,events,person-years\na,5,2\n", "rate", "data_estimate", 2.5),
        ("a,b,r,n\nx,y,0.5,9\n", "edge", "item", "x - y"),
        ("a,b,LR\nx,y,4\n", "edge", "likelihood_ratio", 4),
        ("chr,pos,ref,alt,alt_count,depth\n1,5,A,T,3,90\n", "variant", "item", "1:5:A:T"),
    ],
)
def test_starter_runs_once_blanks_are_filled(tmp_path, content, model, column, expected):
    path = write_starter(write_file(tmp_path, content, "my: results #2.csv"), tmp_path)
    assert "the prior is not filled in" in capture_error(priorlens.evaluate, path)
    text = path.read_text("utf-8")
    assert str(tmp_path) not in text
    values = {"mean": 0.1, "sd": 1, "size": 9, "lower": 0.5, "upper": 2, "probability": 0.2}
    text = re.sub(r"(?m)^ +df:  #.*\n", "", text)
    for key, value in (values | {"between_sd_scale": 0.5, "pair": "mouse"}).items():
        text = re.sub(rf"(?m)^( +{key}):(?=  #|$)", rf"\1: {value}", text)
    row = priorlens.evaluate(write_file(path.parent, text, path.name)).table.row(0, named=True)
    assert (row["model"], row[column]) == (model, pytest.approx(expected))


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (FROM_R / "shrunken.csv", r"posterior:\n +table: .*shrunken"),
        (EXAMPLES / "data/simulated-string-format.tsv", r"prior:\n +table: .*string-format"),
        (EXAMPLES / "data/simulated-panel.vcf", r"sample:  #.*NORMAL4, TUMOUR"),
        (
            EXAMPLES / "data/simulated-regression-posterior.csv",
            r"parameters:  #.*: b_dose, b_age, sigma\n",
        ),
        (EXAMPLES / "data/simulated-hotspots.csv", r"columns: chrom, pos.*\n +estimate:\n"),
    ],
)
def test_starter_leaves_unknown_values_blank(tmp_path, table, expected):
    path = write_starter(table, tmp_path)
    assert re.search(expected, path.read_text("utf-8"))
    assert "no value is given" in capture_error(priorlens.evaluate, path)


def test_starter_asks_for_sample_size_behind_se(tmp_path):
    path = write_starter(write_file(tmp_path, "gene,estimate,se\na,1,0.5\n"), tmp_path)
    assert "data.df: no value is given" in capture_error(priorlens.evaluate, path)


def test_starter_recognises_expression_matrix(tmp_path):
    rows = "".join(f"g{index},{index}.5,2,3,4\n" for index in range(60))
    path = write_starter(write_file(tmp_path, f"gene,s1,s2,s3,s4\n{rows}"), tmp_path)
    data = yaml.safe_load(path.read_text())["analyses"][0]["data"]
    assert data == {
        "matrix": "../table.csv",
        "samples": {"table": None, "id": None},
        **dict.fromkeys(("group", "treatment", "control")),
    }


def test_starter_finds_results_sheet(tmp_path):
    table = write_workbook(
        tmp_path / "book.xlsx",
        Samples=[["sample", "batch"], ["a", 1]],
        Genes=[["gene", "estimate", "se"], ["a", 1, 2]],
    )
    assert (
        yaml.safe_load(write_starter(table, tmp_path).read_text())["analyses"][0]["data"]["sheet"]
        == "Genes"
    )


def test_starter_rejects_unusable_files(tmp_path):
    table = write_file(tmp_path, "gene,logFC,FDR\na,1,0.2\n")
    assert "only adjusted p-values" in capture_error(build_starter_spec, table, tmp_path)
    assert "no such file" in capture_error(build_starter_spec, tmp_path / "gone.csv", tmp_path)
