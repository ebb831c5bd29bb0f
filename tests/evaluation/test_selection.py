"""What `select` and `by` change in the findings and in `reported`."""

import numpy as np
import polars as pl
import pytest

from support.analyses import capture_error, evaluate_analysis

NORMAL = {"mean": 0, "sd": 1}


@pytest.fixture(scope="module")
def data():
    """The same 100 genes in 4 clusters; genes 0 to 9 are marked as hits."""
    rng = np.random.default_rng(0)
    table = pl.DataFrame(
        {
            "gene": [f"g{index}" for index in range(100)] * 4,
            "cluster": np.repeat(list("abcd"), 100),
            "estimate": np.tile(np.r_[[6.0] * 9, 0.5, np.zeros(90)], 4) + rng.normal(0, 0.3, 400),
            "hit": np.tile(np.arange(100) < 10, 4).astype(int),
        }
    )
    return {"table": table, "id": "gene", "estimate": "estimate", "se": 1}


def test_select_restricts_findings_but_not_results(data):
    data = data | {"where": {"cluster": "a"}}
    whole = evaluate_analysis("effect", NORMAL, data)
    result = evaluate_analysis(
        "effect", NORMAL, data, select={"hit": 1}, reported={"claims": 9, "rows": 10}
    )
    assert result.table.drop("selected").equals(whole.table.drop("selected"))
    assert whole.table["selected"].count() == 0
    assert [check.matches for check in result.reported] == [True, True]
    analysis = result.findings.analyses[0]
    assert (analysis.tally.rows, analysis.tally.supported, result.findings.tally.rows) == (
        10,
        9,
        10,
    )
    assert {detail.index for detail in analysis.details} == set(range(10))
    assert analysis.checks.calibrations[0].row_count == 100


def test_select_details_unsupported_claims_first(data):
    data = data | {"where": {"cluster": "a"}}
    prior = {"mean": 0, "sd": 5}
    result = evaluate_analysis("effect", prior, data, None, {"cards": 1}, select={"hit": 1})
    assert [detail.name for detail in result.findings.analyses[0].details] == ["g9"]


def test_by_shares_detailed_rows_between_groups(data):
    result = evaluate_analysis("effect", NORMAL, data, by="cluster", highlight=["g50", "c: g60"])
    analyses = result.findings.analyses
    assert [(x.name, x.group.value) for x in analyses] == [(f"Case: {x}", x) for x in "abcd"]
    assert [len(analysis.details) for analysis in analyses] == [5] * 4
    highlights = [
        [detail.name for detail in analysis.details if detail.selection_reason == "highlight"]
        for analysis in analyses
    ]
    assert highlights == [["g50"], ["g50"], ["g50", "g60"], ["g50"]]
    assert set(result.tables["sensitivity"]["analysis"]) == {x.name for x in analyses}


def test_by_checks_reported_across_groups(data):
    reported = {"claims": 36, "b: g0": {"verdict": "data-driven"}}
    result = evaluate_analysis("effect", NORMAL, data, by="cluster", reported=reported)
    assert [(x.analysis, x.matches) for x in result.reported] == [("Case", True), ("Case: b", True)]
    ambiguous = {"g0": {"verdict": "data-driven"}}
    assert '"a: g0"' in capture_error("effect", NORMAL, data, by="cluster", reported=ambiguous)
