"""The rules that combine a row's views with its weight and its q-value."""

import numpy as np
import pytest
from scipy import stats

from support.analyses import (
    approx,
    capture_error,
    evaluate_analysis,
    evaluate_row,
    evaluate_row_detail,
    make_table_block,
)

WIDE = {"mean": 0, "sd": 10}


def evaluate_among_nulls(estimate, prior, **keys):
    """`estimate` ± 1 is the first of 100 rows; the others are 0 ± 1."""
    data = make_table_block(estimate=[estimate, *[0.0] * 99]) | {"se": 1}
    return evaluate_analysis("effect", prior, data, {"above": 0}, **keys)


@pytest.mark.parametrize(
    ("prior", "unadjusted", "adjusted"),
    [
        (WIDE, "data-driven", "weak-evidence"),
        ({"mean": 1, "sd": 1}, "data-driven", "weak-evidence"),
        ({"mean": 3, "sd": 0.1}, "concordant", "joint"),
        ({"mean": 0, "sd": 0.1}, "prior-suppressed", "unsupported"),
    ],
)
def test_row_lost_to_adjustment_is_not_attributed_to_prior(prior, unadjusted, adjusted):
    result = evaluate_among_nulls(2.5, prior)
    assert result.table["data_q"][0] == approx(0.5)
    assert result.table["verdict"][0] == adjusted
    assert result.findings.analyses[0].data_support[:2].to_list() == ["unadjusted", "none"]
    assert result.findings.analyses[0].multiplicity == "fdr"

    result = evaluate_among_nulls(2.5, prior, multiplicity="none")
    assert (result.table["verdict"][0], result.table["data_q"][0]) == (unadjusted, approx(0.5))
    assert result.findings.analyses[0].data_support[0] == "adjusted"


def test_false_discovery_rate_setting_moves_verdict():
    q_value = 100 * stats.norm.sf(3.2)  # 0.069
    assert evaluate_among_nulls(3.2, WIDE).table["verdict"][0] == "weak-evidence"
    table = evaluate_among_nulls(3.2, WIDE, settings={"false_discovery_rate": 0.1}).table
    assert (table["verdict"][0], table["data_q"][0]) == ("data-driven", approx(q_value))


def test_data_contradiction_needs_no_adjustment():
    row = evaluate_among_nulls(-2.5, {"mean": 3, "sd": 0.1}).table.row(0, named=True)
    assert (row["verdict"], row["data_contradict"]) == ("prior-dominated", True)


def test_single_claim_ignores_q_value():
    # The exact p-value of 9 in 10 against 0.5 is 0.011; Jeffreys' view gives 99.6%.
    settings, prior, claim = {"false_discovery_rate": 0.01}, {"alpha": 1, "beta": 1}, {"above": 0.5}
    for data in ({"events": 9, "trials": 10}, make_table_block(events=[9], trials=[10])):
        row = evaluate_row("proportion", prior, data, claim, settings)
        assert (row["verdict"], row["data_q"]) == ("data-driven", approx(11 / 1024))


@pytest.mark.parametrize(
    ("prior", "weight", "verdict"),
    [
        ({"mean": 2, "sd": 1}, "data", "joint"),
        ({"mean": 0.2, "sd": 0.1}, "shared", "prior-dominated"),
    ],
)
def test_sufficient_prior_dominates_unless_data_supply_precision(prior, weight, verdict):
    row = evaluate_row("effect", prior, {"estimate": 0.195, "se": 0.1}, {"above": 0})
    assert row["prior_probability"] > 0.975 > row["data_probability"]
    assert (row["weight"], row["verdict"]) == (weight, verdict)


def test_borderline_marks_log_odds_near_level():
    estimates = np.linspace(1.5, 3.3, 181)
    data = make_table_block(estimate=estimates) | {"se": 1}
    table = evaluate_analysis("effect", {"mean": 0, "sd": 1}, data).table
    z_scores = np.array([estimates, estimates / 2**0.5])
    margins = stats.norm.logcdf(z_scores) - stats.norm.logsf(z_scores) - np.log(39)
    assert table["borderline"].to_list() == list((np.abs(margins) < 0.25).any(axis=0))


@pytest.mark.parametrize(
    ("ratio", "expected"), [(1.1, False), (2.8, True), (3.5, True), (5, False)]
)
def test_borderline_presence_uses_sufficient_likelihood_ratio(ratio, expected):
    row = evaluate_row("edge", {"probability": 0.9}, {"likelihood_ratio": ratio})
    assert row["borderline"] is expected


@pytest.mark.parametrize(
    ("z_score", "expected"), [(1.9, None), (2.0, 29), (2.5, 5), (-4.0, 2), (13.0, None)]
)
def test_tipping_df_matches_t_table(z_score, expected):
    # Two-sided 5% critical values: 12.71 at 1 df, 4.30 at 2, 3.18 at 3, 2.57 at 5, 2.45 at 6.
    detail = evaluate_row_detail("effect", WIDE, {"estimate": z_score, "se": 1})
    assert detail.tipping_df == expected


def test_tipping_df_applies_only_to_known_se():
    detail = evaluate_row_detail("effect", WIDE, {"estimate": 2.5, "se": 1, "df": 20})
    assert (detail.supported_by_data, detail.tipping_df) == (True, None)


def test_side_prior_judges_only_direction_of_prior():
    data = make_table_block(estimate=[6.0, 6.0, -6.0, 6.0]) | {"se": 1}
    prior = make_table_block(mean=[1.0, -1.0, -1.0, 0.0]) | {"sd": 2}
    result = evaluate_analysis("effect", prior, data, {"beyond": 0, "side": "prior"})
    assert result.table.select("claim", "verdict", "reason").rows() == [
        ("above 0", "data-driven", None),
        ("below 0", "unsupported", None),
        ("below 0", "data-driven", None),
        ("beyond 0", "not-assessed", "the prior favours neither direction"),
    ]
    assert result.table["data_q"].to_list() == approx([2 * stats.norm.sf(6)] * 4)
    assert result.table.select("data_estimate", "posterior_mean").row(3) == approx((6, 4.8))
    assert result.table["posterior_probability"][3] is None
    # The claim is made above y = 1.96 √1.25 − 0.25, and on no other side.
    critical = stats.norm.ppf(0.975) * 1.25**0.5 - 0.25
    assert result.table["false_claim_rate"][0] == approx(stats.norm.sf(critical))
    assert result.findings.analyses[0].claim.side == "prior"
    undirected = result.tables["sensitivity"].filter(item="r3")
    assert undirected["posterior_mean"][0] == approx(4.8)
    assert undirected["posterior_probability"].count() == 0


def test_side_prior_rejects_prior_without_direction():
    claim = {"beyond": 0, "side": "prior"}
    assert "favours one direction" in capture_error("effect", WIDE, {"estimate": 1, "se": 1}, claim)
