"""Ids, `where`, labels, highlights, and giving each row its prior."""

import unicodedata

import numpy as np
import pytest

from support.inputs import (
    NORMAL,
    capture_error,
    evaluate_analysis,
    evaluate_effects,
    evaluate_table,
    write_file,
)


def match_ids(directory, data_ids, prior_ids, **keys):
    """The index in the prior table that each row of the data got."""
    data = "gene,estimate,se\n" + "".join(f"{name},0.5,1\n" for name in data_ids)
    prior = "name,mean,sd\n" + "".join(
        f"{name},{index},1\n" for index, name in enumerate(prior_ids)
    )
    prior = {"table": write_file(directory, prior, "prior.csv"), **keys}
    return evaluate_effects(write_file(directory, data), prior)["prior_mean"].to_list()


@pytest.mark.parametrize(
    ("data", "prior", "expected"),
    [
        (["b", "a", "b", "c"], ["a", "b"], [1, 0, 1, None]),
        (["7", "007", "Tp53"], ["007", "TP53"], [None, 0, None]),
        (["ENSG1.4", "ENSG2", "ENSMUSG3.1"], ["ENSG1", "ENSG2.9", "ENSMUSG3.2"], [0, 1, 2]),
        (["ENSG1.2", "ENSG1.3"], ["ENSG1.1", "ENSG1.2"], [1, None]),
        (["ENSG1.2_PAR_Y", "ENSG1.2"], ["ENSG1.1"], [None, 0]),
        (["AC1.1", "a"], ["AC1.2", "a"], [None, 1]),
        (["NA", "a"], ["NA", "a"], [0, 1]),
        (["NA", "NA", "a"], ["NA", "a"], [None, None, 1]),
        ([".", ".", "a"], [".", "a"], [None, None, 1]),
        (["NA", "", "a"], ["NA", "NA", "", "a"], [None, None, 3]),
        (["a"], ["a", "unneeded", "unneeded"], [0]),
        ([unicodedata.normalize("NFD", "Zürich")], ["Zürich"], [0]),
    ],
)
def test_join_matches_ids(tmp_path, data, prior, expected):
    assert match_ids(tmp_path, data, prior) == expected


def test_ids_that_cannot_be_match_ids(tmp_path):
    message = capture_error(match_ids, tmp_path, ["a"], ["a", "b", "a"])
    assert "line 4: duplicate id: line 2 has different values (found 'a')" in message
    message = capture_error(match_ids, tmp_path, ["TP53", "MYC"], ["7157", "4609"])
    assert "the data has TP53, MYC" in message
    assert "prior.csv has 7157, 4609" in message


def test_join_counts_matches(tmp_path):
    data = write_file(tmp_path, "gene,estimate,se\nENSG1.1,1,1\nENSG2,2,1\nENSG3,3,1\n")
    prior = write_file(tmp_path, "gene,mean,sd\nENSG1,5,1\nENSG2,6,1\n", "prior.csv")
    result = evaluate_analysis(data={"table": data}, prior={"table": prior, "if_missing": NORMAL})
    metadata = result.evaluation.analyses[0].bound.prior
    assert (metadata.matched, metadata.matched_without_version, metadata.fallback_rows) == (2, 1, 1)
    assert result.table["prior_mean"].to_list() == [5, 6, 0]
    assert evaluate_effects(data, {"table": prior})["reason"][2] == "no prior for this id"


def test_if_missing_ignores_modifiers(tmp_path):
    data = write_file(tmp_path, "gene,estimate,se\na,1,1\nb,2,1\n")
    prior = {"table": write_file(tmp_path, "gene,mean,sd\na,5,3\n", "prior.csv"), "between_sd": 4}
    assert evaluate_effects(data, prior | {"if_missing": NORMAL})["prior_sd"].to_list() == [5, 1]


def test_join_rejects_row_numbers_but_accepts_entrez_ids(tmp_path):
    data = write_file(tmp_path, '"",estimate,se,gene\n1,0.5,1,a\n2,0.7,1,b\n')
    prior = {"table": write_file(tmp_path, '"",mean,sd,gene\n1,3,1,b\n2,4,1,a\n', "prior.csv")}
    assert "by row numbers" in capture_error(evaluate_effects, data, prior)
    assert evaluate_effects(data, prior, id="gene")["prior_mean"].to_list() == [4, 3]
    data = write_file(tmp_path, '"",estimate,se\n7157,0.5,1\n')
    prior = {"table": write_file(tmp_path, '"",mean,sd\n7157,3,1\n', "prior.csv")}
    assert evaluate_effects(data, prior)["prior_mean"].to_list() == [3]


def test_item_names_default_to_row_number(tmp_path):
    table = write_file(tmp_path, "estimate,se,chr,pos\n0.5,1,X,10\n0.7,1,Y,20\n")
    assert evaluate_effects(table)["item"].to_list() == ["X", "Y"]
    unnamed = write_file(tmp_path, "estimate,se\n0.5,1\n0.7,1\n", "unnamed.csv")
    assert evaluate_effects(unnamed)["item"].to_list() == ["1", "2"]
    assert evaluate_effects(table, id=["chr", "pos"])["item"].to_list() == ["X:10", "Y:20"]
    assert evaluate_table(data={"estimate": 1, "se": 1}, prior=NORMAL)["item"].to_list() == ["A"]


def test_prior_reads_data_columns_only_when_named(tmp_path):
    table = write_file(tmp_path, "gene,estimate,p,sd,old\na,1,0.05,7,3\nb,2,0.01,8,5\n")
    results = evaluate_effects(table, {"estimate": "old", "se": 2}, p_value="p")
    assert results.select("prior_mean", "prior_sd").rows() == [(3, 2), (5, 2)]
    assert "`mean` with `sd`" in capture_error(evaluate_effects, table, {"mean": 0}, p_value="p")
    assert "count twice" in capture_error(
        evaluate_effects, table, {"mean": "estimate", "sd": 1}, p_value="p"
    )


def test_single_item_needs_single_prior_row(tmp_path):
    prior = {"table": write_file(tmp_path, "gene,mean,sd\na,3,1\nb,4,1\n")}
    data = {"estimate": 1, "se": 1}
    assert evaluate_table(data=data, prior=prior | {"where": {"gene": "b"}})["prior_mean"][0] == 4
    assert "Pick one row with `where`" in capture_error(evaluate_table, data=data, prior=prior)


@pytest.mark.parametrize(("directed", "expected"), [(False, [0.8, 0.8]), (True, [0.8, None])])
def test_edge_join_is_undirected_by_default(tmp_path, directed, expected):
    data = {"table": write_file(tmp_path, "from,to,likelihood_ratio\nA,B,2\nB,A,3\n")}
    prior = {"table": write_file(tmp_path, "x,y,probability\nA,B,0.8\n", "prior.csv")}
    results = evaluate_table("edge", data=data, prior=prior, directed=directed)
    assert results["item"].to_list() == ["A - B", "B - A"]
    assert results["prior_probability"].to_list() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({"tissue": "liver"}, "ab"),
        ({"tissue": "LIVER", "dose": 10}, "b"),
        ({"tissue": ["lung", "liver"]}, "abc"),
        ({"tissue": ["Skin", "skin."]}, "de"),
        ({"tissue": "skin"}, "in several ways: Skin, skin."),
        ({"tissue": "livr"}, "Did you mean 'liver'"),
        ({"tisue": "liver"}, "Did you mean 'tissue'"),
        ({"tissue": "lung", "dose": 10}, "no row meets all of `where`"),
    ],
)
def test_where_filters_rows(tmp_path, where, expected):
    rows = "a,liver,1,1\nb,liver ,10.0,1\nc,lung,1,1\nd,Skin,1,1\ne,skin.,1,1\nf,gut,1,bad\n"
    table = write_file(tmp_path, f"gene,tissue,dose,estimate\n{rows}")
    if " " in expected:
        assert expected in capture_error(evaluate_effects, table, se=1, where=where)
    else:
        assert "".join(evaluate_effects(table, se=1, where=where)["item"]) == expected


def test_highlight_resolves_labels_and_ids(tmp_path):
    table = write_file(
        tmp_path, "gene,symbol,estimate,se\nENSG1.2,NO,1,1\nENSG2.1,,2,1\nx,LEP,3,1\n"
    )
    names = write_file(tmp_path, "name,id\nSecond,ENSG2\n", "names.csv")
    keys = {"data": {"table": table}, "prior": NORMAL}
    result = evaluate_analysis(**keys, label="symbol", highlight=np.array(["LEP", "ENSG2", "NO"]))
    assert result.table["label"].to_list() == ["NO", None, "LEP"]
    assert result.evaluation.highlights == [[2, 1, 0]]
    results = evaluate_effects(table, label={"table": names, "id": "id", "column": "name"})
    assert results["label"].to_list() == [None, "Second", None]
    assert "Did you mean 'LEP'" in capture_error(
        evaluate_table, **keys, label="symbol", highlight="LEPP"
    )


def test_highlight_accepts_reversed_edge(tmp_path):
    data = {"table": write_file(tmp_path, "a,b,likelihood_ratio\nA,B,2\nC,D,3\n")}
    result = evaluate_analysis("edge", data=data, prior={"probability": 0.2}, highlight="D - C")
    assert result.evaluation.highlights == [[1]]


@pytest.mark.parametrize("distinct_first", [True, False])
@pytest.mark.parametrize(("distinct_count", "is_rejected"), [(19, True), (21, False)])
def test_double_counting_threshold_is_80_percent(
    tmp_path, distinct_count, is_rejected, distinct_first
):
    prior_means = [5] * distinct_count + [1] * (100 - distinct_count)
    rows = "".join(
        f"1,0.5,{old}\n" for old in (prior_means if distinct_first else reversed(prior_means))
    )
    table, prior = write_file(tmp_path, f"estimate,se,old\n{rows}"), {"mean": "old", "sd": 1}
    if is_rejected:
        assert "in 81 of 100 matched rows" in capture_error(evaluate_effects, table, prior)
    else:
        assert evaluate_effects(table, prior)["prior_mean"].sum() == sum(prior_means)
