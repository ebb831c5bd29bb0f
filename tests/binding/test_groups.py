"""`by` and `select`."""

import pytest

from support.inputs import NORMAL, capture_error, evaluate_analysis, write_file

MARKERS = """\
gene,cluster,estimate,se,padj,kind
a,10,2,1,0.01,up
b,10,-4,1,NA,down
a,2,6,1,0.2,up
c,2,-8,1,0.001,down
"""


@pytest.fixture
def evaluate_markers(tmp_path):
    def evaluate(prior=NORMAL, content=MARKERS, **keys):
        return evaluate_analysis(data={"table": write_file(tmp_path, content)}, prior=prior, **keys)

    return evaluate


def test_by_orders_groups_numerically(evaluate_markers):
    table = evaluate_markers(by="Cluster").table
    assert table.select("analysis", "item").rows() == [
        ("A: 2", "a"),
        ("A: 2", "c"),
        ("A: 10", "a"),
        ("A: 10", "b"),
    ]
    assert table["posterior_mean"].to_list() == pytest.approx([3, -4, 1, -2])


def test_by_matches_prior_table_within_group(evaluate_markers, tmp_path):
    def get_prior_means(text):
        prior = {"table": write_file(tmp_path, text, "prior.csv")}
        return evaluate_markers(prior, by="cluster").table["prior_mean"].to_list()

    header = "gene,cluster,mean,sd\n"
    assert get_prior_means(f"{header}a,10,7,1\na,2.0,9,1\n") == [9, None, 7, None]
    assert get_prior_means(f"{header}a,10,7,1\n") == [None, None, 7, None]
    assert get_prior_means("gene,mean,sd\nc,5,1\n") == [None, 5, None, None]
    assert "in any group" in capture_error(get_prior_means, f"{header}a,3,7,1\n")


def test_by_needs_each_row_prior_in_some_group(evaluate_markers):
    table = evaluate_markers({"rows": {"b": {"mean": 3, "sd": 1}}}, by="cluster").table
    assert table["prior_mean"].to_list() == [None, None, None, 3]
    assert "`prior.rows`: z" in capture_error(
        evaluate_markers, {"rows": {"b": NORMAL, "z": NORMAL}}, by="cluster"
    )


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [("0.2,up", "0.2,", "line 4"), ("0.2,up", "0.2,Up", "several ways: up, Up")],
)
def test_by_rejects_blank_and_inconsistent_groups(evaluate_markers, old, new, expected):
    assert expected in capture_error(evaluate_markers, content=MARKERS.replace(old, new), by="kind")


@pytest.mark.parametrize(
    ("select", "expected"),
    [
        ({"padj": {"below": 0.05}}, [True, False, False, True]),
        ({"estimate": {"beyond": 4}}, [False, False, True, True]),
        ({"estimate": {"above": -5, "below": 5}, "kind": "UP"}, [True, False, False, False]),
        ({"gene": ["b", "c"]}, [False, True, False, True]),
    ],
)
def test_select_marks_rows(evaluate_markers, select, expected):
    assert evaluate_markers(select=select).table["selected"].to_list() == expected


def test_select_value_may_be_absent_from_a_group(evaluate_markers):
    table = evaluate_markers(select={"gene": "b"}, by="cluster").table
    assert table["selected"].to_list() == [False, False, False, True]


def test_select_rejects_unknown_column(evaluate_markers):
    assert "Did you mean 'padj'" in capture_error(evaluate_markers, select={"pad": {"below": 1}})
