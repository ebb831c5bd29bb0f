"""Degrees of freedom, p-values of 0, and columns that do not mean what their keys assume."""

import sys

import numpy as np
import polars as pl
import pytest
from scipy import stats

from support.inputs import (
    NORMAL,
    capture_error,
    evaluate_effects,
    evaluate_table,
    get_shared_path,
    write_file,
)

RNG = np.random.default_rng(11)
SE = RNG.uniform(0.2, 0.5, 40)
ESTIMATE = SE * RNG.normal(0, 2, 40)
T = ESTIMATE / SE


def make_frame(**columns):
    return pl.DataFrame({"gene": [f"g{index}" for index in range(len(T))], **columns})


def compute_p_value(df=np.inf):
    return 2 * stats.t.sf(np.abs(T), df)


def test_typed_df_gives_t_test_probability():
    # Four pairs with t = 2.969 have a two-sided p of 0.059.
    data = {"estimate": 2.969, "se": 1, "df": 3}
    row = evaluate_table(data=data, prior=NORMAL, claim={"above": 0}).row(0, named=True)
    assert row["data_df"] == 3
    assert row["data_probability"] == pytest.approx(stats.t.cdf(2.969, 3))
    assert row["verdict"] != "data-driven"


@pytest.mark.parametrize("form", [{"lower": -0.776445, "upper": 4.776445}, {"p_value": 0.1161165}])
def test_typed_df_applies_to_interval_and_p_value(form):
    actual = evaluate_table(data={"estimate": 2, "df": 4, **form}, prior=NORMAL)
    assert actual["data_se"][0] == pytest.approx(1, rel=1e-5)


def test_typed_df_is_validated():
    for df, expected in ((0.5, "fewer than 1 degree of freedom"), (-1, "cannot be negative")):
        data = {"estimate": 2, "se": 1, "df": df}
        assert expected in capture_error(evaluate_table, data=data, prior=NORMAL)


def test_df_column_allows_missing_and_infinite_values(tmp_path):
    table = write_file(tmp_path, "gene,estimate,se,df\na,2,1,4\nb,2,1,Inf\nc,2,1,NA\nd,2,1,0\n")
    assert evaluate_effects(table).select("data_df", "reason").rows() == [
        (4, None),
        (None, None),
        (None, "no value for df"),
        (None, "fewer than 1 degree of freedom"),
    ]


def test_df_column_of_ones_is_not_an_error_df():
    actual = evaluate_effects(make_frame(estimate=ESTIMATE, se=SE, DF=np.ones(len(T))))
    assert actual["data_df"].null_count() == len(T)


@pytest.mark.parametrize("rounding", [lambda cells: cells, lambda cells: cells.round_sig_figs(3)])
@pytest.mark.parametrize("form", ["se", "interval", "statistic"])
def test_common_df_is_inferred_from_p_values(form, rounding):
    half_width = SE * stats.t.ppf(0.975, 6)
    columns, keys = {
        "se": ({"se": SE}, {}),
        "interval": ({"lower": ESTIMATE - half_width, "upper": ESTIMATE + half_width}, {}),
        "statistic": ({"t value": T}, {"p_value": "p"}),
    }[form]
    frame = make_frame(estimate=ESTIMATE, p=compute_p_value(6), **columns)
    actual = evaluate_effects(frame.with_columns(rounding(pl.col(pl.Float64))), **keys)
    assert actual["data_df"].unique().to_list() == [6]
    assert actual["data_se"].to_numpy() == pytest.approx(SE, rel=0.02)


@pytest.mark.parametrize("form", ["se", "interval"])
def test_row_df_are_inferred_for_welch_tests(form):
    groups = np.random.default_rng(3).normal(size=(2, len(T), 3))
    test = stats.ttest_ind(*groups, axis=1, equal_var=False)
    estimate = groups[0].mean(axis=1) - groups[1].mean(axis=1)
    lower, upper = test.confidence_interval()
    columns = (
        {"se": estimate / test.statistic} if form == "se" else {"lower": lower, "upper": upper}
    )
    frame = make_frame(estimate=estimate, p=test.pvalue, **columns)
    assert evaluate_effects(frame)["data_df"].to_numpy() == pytest.approx(test.df, rel=1e-3)


@pytest.mark.parametrize(
    "p_value",
    [
        pytest.param(compute_p_value(), id="normal"),
        pytest.param(compute_p_value() / 2, id="one-sided"),
        pytest.param(stats.chi2.sf(T**2 / 1.1, 1), id="genomic control"),
        pytest.param(stats.chi2.sf(T**2 * RNG.uniform(0.8, 1.2, len(T)), 1), id="another test"),
        pytest.param(np.maximum(compute_p_value().round(3), 0.001), id="permutation"),
    ],
)
def test_se_stays_known_without_a_t_test(p_value):
    actual = evaluate_effects(make_frame(estimate=ESTIMATE, se=SE, p=p_value))
    assert actual["data_df"].null_count() == len(T)
    assert actual["data_se"].to_numpy() == pytest.approx(SE)


@pytest.mark.parametrize(("name", "df"), [("GSE12050", 18.42), ("GSE25401", 55.23)])
def test_common_df_of_real_interval_tables(name, df):
    table = pl.read_csv(get_shared_path(f"de/metavolcano_{name}.csv.gz")).head(300)
    actual = evaluate_effects(table, estimate="Log2FC", lower="CI.L", upper="CI.R")
    assert actual["data_df"].unique().to_list() == [pytest.approx(df, abs=0.01)]


def test_prior_table_with_df_gives_t_prior():
    data = make_frame(estimate=ESTIMATE[::-1], se=SE)
    prior = make_frame(estimate=ESTIMATE, se=SE, p=compute_p_value(5))
    actual = evaluate_effects(data, {"table": prior, "estimate": "estimate"})
    expected = ESTIMATE + SE * stats.t.ppf(0.975, 5)
    assert actual["prior_upper"].to_numpy() == pytest.approx(expected, rel=1e-4, abs=1e-4)


def test_prior_intervals_with_p_values_give_t_prior():
    half_width = SE * stats.t.ppf(0.975, 5)
    prior = make_frame(a=ESTIMATE - half_width, b=ESTIMATE + half_width, p=compute_p_value(5))
    data = make_frame(estimate=ESTIMATE[::-1], se=SE)
    actual = evaluate_effects(data, {"table": prior, "lower": "a", "upper": "b"})
    assert actual["prior_sd"].to_numpy() == pytest.approx(SE * stats.t.std(5), rel=1e-4)


@pytest.mark.parametrize(
    ("p_values", "bound"),
    [
        ("0 1e-200 0.3", sys.float_info.min),
        ("0.000 0.012 0.300", 0.0005),
        ("0 0.0123 0.5432", 0.00005),
        ("0 0.00000123 0.543 0.0123", None),
    ],
)
def test_zero_p_value_is_an_upper_bound(tmp_path, p_values, bound):
    rows = "".join(f"g{index},2,{p}\n" for index, p in enumerate(p_values.split()))
    row = evaluate_effects(write_file(tmp_path, f"gene,estimate,p_value\n{rows}")).row(
        0, named=True
    )
    if bound is None:
        assert row["reason"].startswith("a p-value of 0")
    else:
        assert row["data_se"] == pytest.approx(2 / stats.norm.isf(bound / 2))


@pytest.mark.parametrize("name", ["FC", "fold_change", "Fold Change (A/B)", "HR", "effect"])
def test_unlogged_ratio_is_rejected_without_scale(name):
    frame = make_frame(**{name: np.exp(ESTIMATE)}, p=compute_p_value())
    keys = {"estimate": name, "p_value": "p"}
    assert "`scale: ratio`" in capture_error(evaluate_effects, frame, **keys)
    prior = {"median": 1, "log_sd": 1}
    actual = evaluate_table(data={"table": frame, **keys}, prior=prior, scale="ratio")
    assert actual["data_se"].to_numpy() == pytest.approx(SE)


def test_exponentiated_estimate_with_log_se_is_rejected_without_scale():
    frame = make_frame(estimate=np.exp(ESTIMATE), se=SE, p=compute_p_value()).head(2)
    assert "`scale: ratio`" in capture_error(evaluate_effects, frame)


def test_signed_fold_change_is_rejected():
    frame = make_frame(FC=np.sign(ESTIMATE) * 2 ** np.abs(ESTIMATE), p=compute_p_value())
    assert "signed fold changes" in capture_error(
        evaluate_effects, frame, estimate="FC", p_value="p"
    )


@pytest.mark.parametrize("name", ["log2FC", "avg_log2_fc", "log fold change"])
def test_positive_log_fold_change_is_accepted(name):
    frame = make_frame(**{name: np.abs(ESTIMATE)}, p=compute_p_value())
    actual = evaluate_effects(frame, estimate=name, p_value="p")
    assert actual["data_se"].to_numpy() == pytest.approx(SE)


@pytest.mark.parametrize("is_logged", [True, False])
def test_se_of_ratio_is_identified_by_p_values(is_logged):
    ratio = np.exp(ESTIMATE)
    frame = make_frame(estimate=ratio, se=SE if is_logged else SE * ratio, p=compute_p_value())
    actual = evaluate_table(data={"table": frame}, prior={"median": 1, "log_sd": 1}, scale="ratio")
    assert actual["data_se"].to_numpy() == pytest.approx(SE)


@pytest.mark.parametrize("se", [SE**2, SE * 3], ids=["variance", "SD"])
def test_se_that_contradicts_interval_or_p_value_is_rejected(se):
    interval = {"conf.low": ESTIMATE - 1.96 * SE, "conf.high": ESTIMATE + 1.96 * SE}
    frame = make_frame(estimate=ESTIMATE, se=se, **interval)
    assert "conf.low and conf.high give" in capture_error(evaluate_effects, frame)
    frame = make_frame(estimate=ESTIMATE, se=se, p=compute_p_value())
    assert "the p-values in p give" in capture_error(evaluate_effects, frame)
    assert evaluate_effects(frame, df="inf")["data_se"].to_numpy() == pytest.approx(se)


@pytest.mark.parametrize(
    "columns",
    [
        {"logFC.b": ESTIMATE, "logFC.c": SE, "PValue": compute_p_value()},
        {"logFC.b": ESTIMATE, "F value": T**2, "pvalue": stats.f.sf(T**2, 2, 10)},
        {"logFC.b": ESTIMATE, "LR": T**2, "pvalue": stats.chi2.sf(T**2, 3)},
    ],
)
def test_joint_test_p_value_is_rejected(columns):
    keys = {"estimate": "logFC.b", "p_value": "pvalue"}
    assert "joint test" in capture_error(evaluate_effects, make_frame(**columns), **keys)


def test_single_coefficient_f_test_gives_df():
    frame = make_frame(b=ESTIMATE, F=T**2, pvalue=stats.f.sf(T**2, 1, 10))
    actual = evaluate_effects(frame, estimate="b", p_value="pvalue")
    assert actual["data_df"].unique().to_list() == [10]
    assert actual["data_se"].to_numpy() == pytest.approx(SE)


@pytest.mark.parametrize(
    "cell",
    ["Inf", "-inf", "Infinity", "−∞", "1.#INF", "1.79769e+308", "#NUM!", "#NAME?", "#DIV/0!"],
)
def test_infinite_estimate_excludes_only_its_row(tmp_path, cell):
    actual = evaluate_effects(write_file(tmp_path, f"gene,estimate,se\na,{cell},1\nb,0.5,1\n"))
    expected = "no value for estimate" if cell.startswith("#") else "an infinite value"
    assert actual["reason"].to_list() == [expected, None]
