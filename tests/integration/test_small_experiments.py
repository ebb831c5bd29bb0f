"""Verdicts on small experiments, through the readers of the tools that produce them."""

import numpy as np
import polars as pl
from scipy import integrate, stats

from support.analyses import approx, evaluate_analysis, evaluate_row

NORMAL = {"mean": 0, "sd": 1}
ESTIMATES = np.array([3.0, -0.4, 0.9, 0.1, -1.3, 0.5])


def test_limma_posterior_is_same_under_every_claim():
    t = ESTIMATES / np.array([0.5, 0.3, 0.4, 0.6, 0.35, 0.45])
    p_values = 2 * stats.t.sf(np.abs(t), 4)
    table = pl.DataFrame(
        {
            "id": list("abcdef"),
            "logFC": ESTIMATES,
            "AveExpr": 5.0,
            "t": t,
            "P.Value": p_values,
            "adj.P.Val": stats.false_discovery_control(p_values),
            "B": 0.0,
        }
    )

    def integrate_moment(order):
        return integrate.quad(
            lambda x: x**order * stats.norm.pdf(x) * stats.t.pdf(3, 4, x, 0.5), -9, 9
        )[0]

    expected = integrate_moment(1) / integrate_moment(0)
    for threshold in (0, 1, 2.5):
        row = evaluate_row("effect", NORMAL, {"table": table}, {"above": threshold})
        assert (row["data_df"], row["posterior_mean"]) == approx((4, expected), 1e-4)


def test_deseq2_t_test_at_six_percent_is_unsupported():
    t = np.array([stats.t.isf(0.03, 4), -1.1, 0.7, 0.2, -1.9, 1.4])
    p_values = 2 * stats.t.sf(np.abs(t), 4)
    table = pl.DataFrame(
        {
            "id": list("abcdef"),
            "baseMean": 100.0,
            "log2FoldChange": 0.3 * t,
            "lfcSE": 0.3,
            "stat": t,
            "pvalue": p_values,
            "padj": stats.false_discovery_control(p_values),
        }
    )
    row = evaluate_row("effect", NORMAL, {"table": table}, multiplicity="none")
    assert (row["verdict"], row["data_probability"]) == ("unsupported", approx(0.97))


def test_paired_measurements_at_six_percent_do_not_suffice():
    control = np.array([5.0, 6.1, 4.4, 5.6])
    residuals = np.array([-1.5, -0.5, 0.5, 1.5])
    differences = residuals + stats.t.isf(0.0293, 3) * stats.sem(residuals)
    table = pl.DataFrame(
        {
            "litter": [1, 2, 3, 4] * 2,
            "arm": ["drug"] * 4 + ["vehicle"] * 4,
            "volume": np.r_[control + differences, control],
        }
    )
    data = {"table": table, "value": "volume", "group": "arm", "pair": "litter"}
    data |= {"treatment": "drug", "control": "vehicle"}
    row = evaluate_row("effect", {"mean": 0, "sd": 10}, data)
    assert (row["verdict"], row["data_probability"]) == ("unsupported", approx(0.9707))


def test_seven_events_against_none_suffice():
    data = {"treatment": {"events": 7, "trials": 50}, "control": {"events": 0, "trials": 50}}
    result = evaluate_analysis("effect", {"median": 1, "log_sd": 2}, data, {"above": 1})
    assert result.table["data_probability"][0] == approx(0.9971, abs=1e-4)
    assert result.table["verdict"][0] == "data-driven"
