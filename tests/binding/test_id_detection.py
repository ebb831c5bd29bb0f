"""Default id columns, and rows that summarise other rows."""

import pytest

from support.inputs import capture_error, evaluate_effects, evaluate_table, write_file


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("estimate,se,gene\n0.5,1,a\n1.5,1,b\n", "a b"),
        ("estimate,se,tissue,gene\n0.5,1,liver,a\n1.5,1,liver,b\n", "a b"),
        ("n,estimate,se,gene\n3,0.5,1,a\n4,1.5,1,b\n", "a b"),
        ("batch,estimate,se,gene\n3,0.5,1,a\n3,1.5,1,b\n", "a b"),
        ("entrez,estimate,se,gene\n7157,0.5,1,a\n672,1.5,1,b\n", "7157 672"),
        (",estimate,se,gene\n1,0.5,1,a\n2,1.5,1,b\n", "1 2"),
        (",estimate,se,gene\nRPL3,0.5,1,RPL3\nRPL31,1.5,1,RPL3\n", "RPL3 RPL3"),
        (",estimate,se,gene\nRPL3,0.5,1,RPL3\nRPL3.1,1.5,1,RPL3\n", "RPL3 RPL3"),
        (",estimate,se,gene\nAT1.1,0.5,1,AT1\nAT1.2,1.5,1,AT1\n", "AT1.1 AT1.2"),
    ],
)
def test_find_id_columns_selects_identifying_column(tmp_path, content, expected):
    assert evaluate_effects(write_file(tmp_path, content))["item"].to_list() == expected.split()


def test_find_id_columns_accepts_edge_ids_after_values(tmp_path):
    data = {"table": write_file(tmp_path, "likelihood_ratio,a,b\n2.5,X,Y\n")}
    actual = evaluate_table("edge", data=data, prior={"probability": 0.1})
    assert actual["item"].str.extract_all("[XY]").to_list() == [["X", "Y"]]


def evaluate_history(directory, label):
    rows = f"study,estimate,se\nA,0.3,0.2\n{label},0.25,0.1\nB,0.2,0.2\nC,0.2,0.3\n"
    prior = {"history": {"table": write_file(directory, rows)}, "between_sd_scale": 0.25}
    return evaluate_table(data={"estimate": 0.1, "se": 0.25}, prior=prior)


@pytest.mark.parametrize(
    "label", ["Overall", "RE Model", "Total (95% CI)", "Random effects model", "Pooled estimate"]
)
def test_pooled_row_among_studies_is_rejected(tmp_path, label):
    assert "line 3: this row pools the other studies" in capture_error(
        evaluate_history, tmp_path, label
    )


@pytest.mark.parametrize("label", ["RE-LY", "ALLHAT", "Total 2015 trial"])
def test_study_with_similar_name_is_accepted(tmp_path, label):
    assert 0.2 < evaluate_history(tmp_path, label)["prior_mean"][0] < 0.3


def test_overall_row_among_subgroups_is_an_item(tmp_path):
    table = write_file(
        tmp_path, "group,estimate,se\nMen,0.3,0.2\nWomen,0.1,0.2\nOverall,0.2,0.14\n"
    )
    assert evaluate_effects(table)["item"].to_list() == ["Men", "Women", "Overall"]
