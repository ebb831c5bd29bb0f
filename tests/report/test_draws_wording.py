"""What the documents say about a fitted model, in each state that its draws can be in."""

import numpy as np
import polars as pl
import pytest

from support.documents import assert_well_formed, extract_text, render_findings
from support.draws import evaluate_draws, make_normal_fit, write_netcdf

pytest.importorskip("arviz_stats")

WEAK = make_normal_fit(0, 9, 3, 1, 1000)
TIGHT = make_normal_fit(0.6, 0.1, 0.1, 0.5, 1000)
SHIFTED = WEAK.with_columns(pl.col("mu") + 5)
REPLICATES = pl.DataFrame(np.random.default_rng(0).normal(size=(1000, 3)), ["y[1]", "y[2]", "y[3]"])
CHECK = {"replicates": "y", "observed": {"table": pl.DataFrame({"y": [0, 1, 9]}), "column": "y"}}
CASES = {
    "unreliable": ([TIGHT], {}, "Removing the prior by reweighting the draws leaves only"),
    "strong prior": ([TIGHT], {}, "sensitive to the prior, but hardly to the likelihood"),
    "no log prior": ([WEAK.drop("lprior")], {}, "do not record the prior’s density"),
    "not converged": ([WEAK, SHIFTED], {}, "R-hat exceeds 1.05 for"),
    "stuck": ([WEAK.with_columns(mu=float(k)) for k in (1, 2)], {}, "R-hat exceeds 1.05 for"),
    "unresolved": ([make_normal_fit(0, 9, 1.96, 1, 1000)], {}, "the draws are too few to tell"),
    "divergent": (
        [WEAK.with_columns(divergent__=(pl.int_range(1000) < 7).cast(int))],
        {},
        "7 transitions diverged",
    ),
    "misfit": ([WEAK.hstack(REPLICATES)], {"predictive_check": CHECK}, "maximum lie outside"),
    "refit": ([TIGHT], {"analysis": {"reference": {"files": [WEAK]}}}, "a second fit with weak"),
    "no claim": ([TIGHT], {"analysis": {"claim": "none"}}, "There is no result without the prior"),
}


def render_documents(result):
    bodies = [render_findings(result.findings, name).body for name in ("audit", "methods")]
    for body in bodies:
        assert_well_formed(body)
    return list(map(extract_text, bodies))


@pytest.mark.parametrize("parameters", [["mu"], ["mu", "<b>nu", "fixed"]], ids=["single", "table"])
@pytest.mark.parametrize("case", CASES)
def test_documents_describe_the_state_of_the_draws(case, parameters):
    fits, keys, expected = CASES[case]

    def add_parameters(fit):
        return fit.with_columns((-pl.col("mu")).alias("<b>nu"), fixed=1.0)

    if reference := keys.get("analysis", {}).get("reference"):
        keys = {"analysis": {"reference": {"files": list(map(add_parameters, reference["files"]))}}}
    result = evaluate_draws(*map(add_parameters, fits), parameters=parameters, **keys)
    has_data_view = result.table["data_estimate"].count() or case in (
        "unresolved",
        "not converged",
        "stuck",
    )
    for text in render_documents(result):
        assert expected in text
        assert ("<b>nu" in text) == (len(parameters) > 1)
        assert has_data_view or "repeated the analysis" not in text
        assert "prior predictive check, " not in text


def test_audit_without_verdicts_has_no_section_for_each_parameter(tmp_path):
    fit = TIGHT.with_columns((pl.col("mu") - k / 4).alias(f"b[{k}]") for k in range(6))
    result = evaluate_draws(fit, parameters="b", analysis={"claim": {"above": 0}})
    result.report(tmp_path, "audit", "html")
    audit = extract_text((tmp_path / "audit.html").read_text())
    assert "With the prior, 2 of 6 parameters meet the criterion; these draws cannot show" in audit
    assert audit.count("Fit the model again with weak priors") == 1
    assert "<article" not in (tmp_path / "audit.html").read_text()


def test_terms_of_an_arviz_group_are_called_priors(tmp_path):
    fit = make_normal_fit(0, 1, 1, 0.6)
    mu, log_prior = ((("chain", "draw"), fit[name].to_numpy()[None]) for name in ("mu", "lprior"))
    path = write_netcdf(tmp_path / "fit.nc", posterior={"mu": mu}, log_prior={"mu": log_prior})
    for text in render_documents(evaluate_draws(path)):
        assert "to remove the prior on mu" in text
        assert "Any other prior, such as the population distribution" in text
