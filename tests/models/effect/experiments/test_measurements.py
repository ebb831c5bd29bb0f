import numpy as np
import polars as pl
import pytest
from scipy import stats

from support.analyses import approx, capture_error, evaluate_analysis, evaluate_row

PRIOR = {"mean": 0, "sd": 10}
DRUG, VEHICLE = [5.1, 6.3, 4.8, 7.0], [4.9, 4.6, 4.1, 5.5]
KEYS = {"value": "volume", "group": "arm", "treatment": "drug", "control": "vehicle"}


def make_mice(drug=DRUG, vehicle=VEHICLE):
    columns = {
        "litter": [*range(len(drug)), *range(len(vehicle))],
        "arm": ["drug"] * len(drug) + ["vehicle"] * len(vehicle),
        "volume": [*drug, *vehicle],
    }
    return pl.DataFrame(columns, strict=False)


def evaluate_mice(table, prior=PRIOR, scale=None, **keys):
    result = evaluate_analysis("effect", prior, {"table": table} | KEYS | keys, scale=scale)
    experiment = result.findings.analyses[0].extensions["measurements"]
    return result.table.row(0, named=True), experiment


def assert_matches_test(row, expected):
    assert row["data_df"] == approx(expected.df)
    assert row["data_probability"] == approx(1 - expected.pvalue / 2)
    assert (row["data_lower"], row["data_upper"]) == approx(tuple(expected.confidence_interval()))


def test_four_pairs_of_mice_do_not_suffice():
    # Differences with a mean of 1 and t = 2.97.
    differences = 1 + np.array([-3, -1, 1, 3]) / np.sqrt(20 / 3) * 2 / 2.971
    drug = list(np.array(VEHICLE) + differences)
    assert stats.ttest_rel(drug, VEHICLE).pvalue == pytest.approx(0.059, abs=5e-4)
    row, _ = evaluate_mice(make_mice(drug), {"mean": 1, "sd": 1}, pair="litter")
    assert row["data_probability"] == pytest.approx(0.9705, abs=3e-4)
    assert row["verdict"] == "joint"


def test_unpaired_measurements_match_welch_test():
    row, experiment = evaluate_mice(make_mice(vehicle=VEHICLE[:3]))
    assert_matches_test(row, stats.ttest_ind(DRUG, VEHICLE[:3], equal_var=False))
    assert row["item"] == "Case"
    assert [list(group.values) for group in experiment.rows[0]] == [DRUG, VEHICLE[:3]]


def test_paired_measurements_match_by_pair_not_by_order():
    row, _ = evaluate_mice(make_mice()[[5, 0, 7, 2, 1, 4, 3, 6]], pair="litter")
    assert_matches_test(row, stats.ttest_rel(DRUG, VEHICLE))


def test_missing_value_removes_its_pair_and_is_counted():
    row, experiment = evaluate_mice(make_mice([*DRUG[:3], None]), pair="litter")
    assert_matches_test(row, stats.ttest_rel(DRUG[:3], VEHICLE[:3]))
    assert (experiment.missing_count, experiment.unpaired_count, experiment.control.max_size) == (
        1,
        1,
        3,
    )


def test_ratio_scale_compares_logs():
    row, _ = evaluate_mice(make_mice(), {"median": 1, "log_sd": 1}, "ratio")
    expected = stats.ttest_ind(np.log(DRUG), np.log(VEHICLE), equal_var=False)
    assert row["data_estimate"] == approx(stats.gmean(DRUG) / stats.gmean(VEHICLE))
    assert row["data_upper"] == approx(np.exp(expected.confidence_interval().high))


def test_workbook_with_untidy_labels_gives_the_clean_result(tmp_path):
    labels = ["drug", "Drug ", "DRUG", "drug", *["vehicle"] * 4]
    other_rows = pl.DataFrame({"litter": [9, 9], "arm": ["sham", None], "volume": [99.0, 1.0]})
    pl.concat([make_mice().with_columns(arm=pl.Series(labels)), other_rows]).write_excel(
        tmp_path / "mice.xlsx"
    )
    row, experiment = evaluate_mice(str(tmp_path / "mice.xlsx"))
    assert_matches_test(row, stats.ttest_ind(DRUG, VEHICLE, equal_var=False))
    assert experiment.treatment.spellings == ("drug", "Drug", "DRUG")
    assert experiment.ungrouped_count == 1


@pytest.mark.parametrize(("treatment", "control"), [("AA", "aa"), (["AA"], ["aa"])])
def test_genotypes_that_differ_in_case_stay_apart(treatment, control):
    table = make_mice([*DRUG, 50.0]).with_columns(arm=pl.Series(["AA"] * 4 + ["Aa"] + ["aa"] * 4))
    row, _ = evaluate_mice(table, treatment=treatment, control=control)
    assert row["data_estimate"] == approx(np.mean(DRUG) - np.mean(VEHICLE))


def test_id_gives_one_item_for_each_value_with_its_own_prior():
    tables = [
        make_mice().with_columns(outcome=pl.lit("weight"), guess=1.0),
        make_mice(DRUG[:1]).with_columns(outcome=pl.lit("length"), guess=2.0),
        make_mice(VEHICLE, DRUG).with_columns(outcome=pl.lit("girth"), guess=3.0),
    ]
    data = {"table": pl.concat(tables), "id": "outcome"} | KEYS
    table = evaluate_analysis("effect", {"mean": "guess", "sd": 1}, data).table
    assert table["item"].to_list() == ["weight", "length", "girth"]
    assert table["data_estimate"].to_list() == [approx(1.025), None, approx(-1.025)]
    assert table["prior_mean"].to_list() == [1, None, 3]
    assert table["reason"][1] == "fewer than 2 values in a group"


@pytest.mark.parametrize(
    "treatment", [{"mean": 5.1, "sd": 1.2, "n": 4}, {"mean": 5.1, "sem": 0.6, "n": 4}]
)
def test_group_summaries_match_welch_test(treatment):
    data = {"treatment": treatment, "control": {"mean": 3.9, "sd": 0.9, "n": 6}}
    row = evaluate_row("effect", PRIOR, data)
    expected = stats.ttest_ind_from_stats(5.1, 1.2, 4, 3.9, 0.9, 6, equal_var=False)
    assert row["data_probability"] == approx(1 - expected.pvalue / 2)


def test_group_summaries_on_a_ratio_scale_give_the_ratio_of_means():
    data = {"treatment": {"mean": 6, "sd": 1.2, "n": 4}, "control": {"mean": 3, "sd": 0.6, "n": 4}}
    row = evaluate_row("effect", {"median": 1, "log_sd": 1}, data, scale="ratio")
    assert (row["data_estimate"], row["data_se"], row["data_df"]) == approx((2, 0.02**0.5, 6))


@pytest.mark.parametrize(
    ("table", "keys", "fragment"),
    [
        (make_mice(), {"treatment": "drg"}, "Did you mean 'drug'"),
        (make_mice(), {"control": "drug"}, "both include drug"),
        (make_mice(), {"group": None}, "need `group`"),
        (make_mice(), {"value": None}, "need `table` and `value`"),
        (make_mice(), {"se": 1}, "`se` cannot be used with raw measurements"),
        (make_mice(), {"id": "litter"}, "not the animal"),
        (make_mice(DRUG[:1]), {}, "fewer than 2 values"),
        (make_mice([0.3] * 3, [0.1] * 3), {}, "no variation"),
        (make_mice([1.1, 2.2, 3.3], [1.0, 2.1, 3.2]), {"pair": "litter"}, "no variation"),
        (make_mice(["5", "died", "4", "6"]), {}, "not a number"),
        (make_mice([float("inf"), 1, 2]), {}, "infinite"),
        (pl.concat([make_mice()] * 2), {"pair": "litter"}, "already has a value"),
    ],
)
def test_invalid_measurements_are_rejected(table, keys, fragment):
    data = {
        key: value for key, value in ({"table": table} | KEYS | keys).items() if value is not None
    }
    assert fragment in capture_error("effect", PRIOR, data)


@pytest.mark.parametrize(
    ("treatment", "keys", "fragment"),
    [
        ({"mean": 5, "sd": 1, "n": 1}, {}, "fewer than 2"),
        ({"mean": 5, "sd": -1, "n": 3}, {}, "negative"),
        ({"mean": 5, "n": 3}, {}, "`sd` or `sem`"),
        ("drug", {}, "only one of"),
        ({"mean": 5, "sd": 1, "n": 3}, {"pair": "litter"}, "do not show the pairs"),
    ],
)
def test_invalid_summaries_are_rejected(treatment, keys, fragment):
    data = {"treatment": treatment, "control": {"mean": 4, "sd": 1, "n": 3}} | keys
    assert fragment in capture_error("effect", PRIOR, data)
