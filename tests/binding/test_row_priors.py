"""`prior.rows`, and citations taken from a column of the prior's table."""

import pytest

from support.inputs import NORMAL, capture_error, evaluate_analysis, write_file

GENES = "gene,symbol,estimate,se\nENSG1.4,CCL2,2,1\nENSG2,IL6,1,1\nENSG3,TNF,-1,1\n"


@pytest.fixture
def evaluate_prior(tmp_path):
    data = {"table": write_file(tmp_path, GENES), "label": "symbol"}
    return lambda prior: evaluate_analysis(data=data, prior=prior)


def test_rows_match_by_label_and_unversioned_id(evaluate_prior):
    rows = {"IL6": {"mean": 3, "sd": 1, "source": "Cohort A"}, "ENSG1": {"mean": 4, "sd": 1}}
    result = evaluate_prior({"rows": rows, "if_missing": NORMAL, "source": "Review"})
    # With equal prior SD and SE, the posterior mean is the midpoint.
    assert result.table["posterior_mean"].to_list() == pytest.approx([3, 2, -0.5])
    prior = result.findings.analyses[0].prior
    assert {name: row.source for name, row in prior.rows.items()} == {
        "IL6": "Cohort A",
        "ENSG1": "Review",
    }
    assert prior.rows["IL6"].specified == {"mean": 3, "sd": 1}
    assert (prior.matched, prior.fallback_rows) == (2, 1)


def test_rows_inherit_modifiers_and_leave_other_rows_unassessed(evaluate_prior):
    table = evaluate_prior({"rows": {"TNF": {"mean": 0, "sd": 3}}, "between_sd": 4}).table
    assert table["prior_sd"].to_list() == [None, None, 5]
    assert table["reason"].to_list() == ["no prior for this id"] * 2 + [None]


@pytest.mark.parametrize(
    ("prior", "expected"),
    [
        ({"rows": {"CCL3": NORMAL}}, "Did you mean 'CCL2'"),
        ({"rows": {"CCL2": NORMAL, "ENSG1.4": NORMAL}}, "name the same row"),
        ({"rows": {"CCL2": NORMAL}, **NORMAL}, "`mean` cannot be combined with `rows`"),
        ({"rows": {"CCL2": {"pooled": True}}}, "`pooled` cannot be used inside `rows`"),
        ({"rows": {"CCL2": {"mean": 0, "sd": -1}}}, "prior.rows.CCL2.sd"),
        ({"rows": {}}, "got 0"),
    ],
)
def test_rows_errors(evaluate_prior, prior, expected):
    assert expected in capture_error(evaluate_prior, prior)


def test_source_column_gives_each_row_its_citation(evaluate_prior, tmp_path):
    text = "gene,mean,sd,Reference\nENSG3,1,2,Study C\nENSG9,0,1,Study X\nENSG2,5,1,Study B\n"
    block = {"table": write_file(tmp_path, text, "prior.csv"), "source": "reference"}
    prior = evaluate_prior(block).findings.analyses[0].prior
    assert (prior.source, prior.source_column) == (None, "Reference")
    assert {
        name: (row.source, row.parts[0].parameters["mean"]) for name, row in prior.rows.items()
    } == {"IL6": ("Study B", 5), "TNF": ("Study C", 1)}
    assert (prior.unmatched, prior.unmatched_count) == (("ENSG9",), 1)
