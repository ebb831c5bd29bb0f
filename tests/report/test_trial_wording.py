import polars as pl
import pytest

from support.analyses import evaluate_analysis, make_table_block
from support.documents import MALFORMED_TEXT, extract_text, render_findings

RATIO_PRIOR = {"median": 1, "log_sd": 1}
BORROWED = {"control": {"alpha": 25, "beta": 75, "robust": 0.2}}
SMALL_TRIAL = {
    "treatment": {"events": 14, "trials": 24},
    "control": {"events": 1, "trials": 6},
    "measure": "risk_difference",
}
EMPTY_CELL = {
    "treatment": {"events": 7, "trials": 50},
    "control": {"events": 0, "trials": 50},
    "measure": "risk_ratio",
}


def render_texts(result):
    texts = [
        extract_text(render_findings(result.findings, name).body) for name in ("audit", "methods")
    ]
    for text in texts:
        assert not (match := MALFORMED_TEXT.search(text)), text[
            match.start() - 60 : match.end() + 60
        ]
    return texts


def test_borrowing_trial_gives_worst_type_one_error_on_page_one():
    result = evaluate_analysis(
        "effect",
        None,
        SMALL_TRIAL,
        {"above": 0},
        arm_priors=BORROWED,
        design={"control_risks": [0.2, 0.3]},
    )
    worst = result.tables["operating_characteristics"]["claim_probability"].max()
    audit, methods = render_texts(result)
    page_one = audit.partition("What to change in the manuscript")[0]
    assert f"error rate is {100 * worst:.1f}%, at 30%" in page_one
    # The listed control risks must not hide the peak beyond them.
    assert "With the prior it reaches" in page_one
    assert "effective sample size" in page_one
    assert "summing over every possible outcome" in methods


def test_shift_by_reference_prior_is_not_attributed_to_stated_prior():
    audit, _ = render_texts(evaluate_analysis("effect", None, SMALL_TRIAL, arm_priors=BORROWED))
    assert (
        "observed risk difference is 0.42; its posterior estimate is 0.33" in audit
    )  # 15/26 − 2/8


def test_empty_cell_under_cauchy_prior_has_no_mean():
    result = evaluate_analysis("effect", RATIO_PRIOR | {"df": 1}, EMPTY_CELL)
    assert result.table["posterior_mean"].item() is None
    audit, _ = render_texts(result)
    assert "The counts do not bound the estimate" in audit
    assert "supplied under 1%" not in audit


def test_planned_trial_gives_power_and_no_result():
    planned = {"treatment": {"trials": 24}, "control": {"trials": 6}}
    design = {"control_risks": 0.25, "effects": [1, 4]}
    audit, _ = render_texts(evaluate_analysis("effect", RATIO_PRIOR, planned, design=design))
    assert "There are no data yet" in audit
    assert "If the true odds ratio is 4, the power is" in audit
    assert "Fisher" not in audit


@pytest.mark.parametrize("claim", [{"above": 0}, {"within": 1.5}, "none"])
def test_two_studies_warn_that_between_study_prior_stays(claim):
    data = {
        "studies": make_table_block(estimate=[0.5, 0.62], se=[0.15, 0.2]),
        "between_sd_scale": 0.2,
    }
    audit, methods = render_texts(evaluate_analysis("effect", {"mean": 0, "sd": 1}, data, claim))
    assert "With 2 studies, the between-study SD depends on its prior" in audit
    assert "prediction interval" in audit
    assert "half-normal with scale 0.2" in methods


def test_sparse_table_has_no_diagnosis_from_normal_approximations():
    frame = pl.DataFrame({"id": range(220), "a": [0, 1, 2, 3] * 55, "c": [1, 0] * 110})
    data = {
        "table": frame,
        "treatment": {"events": "a", "trials": 40},
        "control": {"events": "c", "trials": 20},
    }
    result = evaluate_analysis("effect", RATIO_PRIOR, data, settings={"cards": 2})
    assert "diagnosis" not in result.findings.analyses[0].extensions
    assert "220 comparisons" in render_texts(result)[0]


def test_prior_wider_than_reference_is_named_as_cause():
    data = {
        "treatment": {"events": 20, "trials": 1000},
        "control": {"events": 10, "trials": 1000},
        "measure": "risk_ratio",
    }
    audit, _ = render_texts(evaluate_analysis("effect", {"median": 1, "log_sd": 2}, data))
    assert "The prior is wider than the reference prior" in audit
    assert "supplies under 1%" not in audit


def test_meta_analysis_takes_prior_from_history():
    earlier = make_table_block(estimate=[0.1, 0.3, 0.2], se=[0.2, 0.1, 0.15])
    data = {
        "studies": make_table_block(estimate=[0.5, 0.62], se=[0.15, 0.2]),
        "between_sd_scale": 0.2,
    }
    _, methods = render_texts(
        evaluate_analysis("effect", {"history": earlier, "between_sd_scale": 0.3}, data)
    )
    assert "3 earlier studies" in methods
