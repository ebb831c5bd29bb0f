"""Page one, the reply and the terminal's summary, on inputs whose truth is known."""

import re

import numpy as np
import polars as pl
import pytest
import yaml
from scipy import stats

import priorlens
from priorlens.report.options import ReportOptions
from priorlens.report.summary import format_terminal_summary, summarize_report
from support.documents import (
    WORKED_EXAMPLES,
    assert_well_formed,
    extract_text,
    parse_number,
    render_body,
    render_findings,
)


def build_effect(name="A", **blocks):
    return {"name": name, "model": "effect", **blocks}


def build_data(estimates, se=0.3, **columns):
    ids = [f"g{index}" for index in range(len(estimates))]
    frame = pl.DataFrame({"gene": ids, "y": estimates, **columns})
    return {"table": frame, "id": "gene", "estimate": "y", "se": se}


def render_text(*analyses, document="audit"):
    body = render_body({"analyses": list(analyses)}, document)
    assert_well_formed(body)
    return extract_text(body)


def render_summary(*analyses):
    body = render_body({"analyses": list(analyses)})
    assert_well_formed(body)
    return re.search(r'<section class="summary".*?</section>', body)[0]


def parse_crosstab(summary):
    table = re.search(r'class="crosstab.*?<tbody>(.*?)</tbody>', summary)[1]
    rows = (re.findall(r"<td.*?</td>", row)[1:] for row in table.split("</tr>")[:-1])
    cells = ([re.findall(r"[\d,]+", extract_text(cell)) for cell in row] for row in rows)
    return [[sum(map(parse_number, numbers)) for numbers in row] for row in cells]


@pytest.mark.parametrize(
    "prior", [{"mean": 0, "sd": 1}, {"mean": 0, "sd": 0.1}, {"mean": 0.5, "sd": 0.2}]
)
def test_pure_noise_is_reported_as_no_finding(prior):
    data = build_data(np.random.default_rng(0).normal(0, 0.3, 2000))
    text = extract_text(render_summary(build_effect(data=data, prior=prior)))
    assert "Result The data are consistent with no effect at all: of 2,000 genes, none is" in text
    assert "chance alone would give about 100" in text  # 5% of 2,000
    assert "do not establish the claim for any gene" in text
    assert "The prior removes" not in text


def test_one_sided_claim_does_not_deny_opposite_effects():
    estimates = np.random.default_rng(0).normal(0, 0.3, 180) - 3 * (np.arange(180) < 40)
    analysis = build_effect(data=build_data(estimates), prior={"mean": 0, "sd": 1})
    text = extract_text(render_summary(analysis | {"claim": {"above": 0}}))
    assert "consistent with no effect in the direction claimed" in text


@pytest.mark.parametrize("signal", ["shift", "agreement"])
def test_weak_aggregate_signal_is_not_called_chance(signal):
    noise = np.random.default_rng(3).permutation(stats.norm.ppf(np.arange(0.5, 100) / 100))
    means = np.resize([0.1, -0.1], 100) if signal == "agreement" else np.zeros(100)
    estimates = 0.3 * noise + (means if signal == "agreement" else 0.1)
    analysis = build_effect(data=build_data(estimates, m=means), prior={"mean": "m", "sd": 0.3})
    assert "consistent with no effect" not in extract_text(render_summary(analysis))
    analysis["data"] = build_data(0.3 * noise, m=np.zeros(100))
    assert "consistent with no effect" in extract_text(render_summary(analysis))


def test_crosstab_matches_independent_counts():
    rng = np.random.default_rng(1)
    truth = rng.normal(0, 0.6, 180) * (rng.random(180) < 0.5)
    estimates, means = truth + rng.normal(0, 0.3, (2, 180))
    analysis = build_effect(
        data=build_data(estimates, m=means), prior={"mean": "m", "sd": 0.3}, claim={"above": 0}
    )
    p_values = stats.norm.sf(estimates / 0.3)
    is_supported = stats.norm.cdf((estimates + means) / 2 / (0.3 / np.sqrt(2))) > 0.975
    is_significant = (p_values < 0.025) & (stats.false_discovery_control(p_values) < 0.05)
    columns = (is_significant, (p_values < 0.025) & ~is_significant, p_values >= 0.025, True)
    expected = [
        [np.sum(np.broadcast_to(row & column, 180)) for column in columns]
        for row in (is_supported, ~is_supported, True)
    ]
    summary = render_summary(analysis)
    assert parse_crosstab(summary) == expected
    assert min(expected[0]) > 0
    result = f"{expected[0][3]} of 180 genes meet the criterion; {expected[0][0]} of them are also"
    assert result in extract_text(summary)


def test_significant_rows_without_prior_are_counted():
    data = build_data([3.0, 2.5, 0.1, 2.8, 0.0], m=[1.0, 1.0, 0.0, None, None])
    summary = render_summary(build_effect(data=data, prior={"mean": "m", "sd": 1}))
    assert parse_crosstab(summary)[-1] == [1, 0, 2]
    text = extract_text(summary)
    assert "3 have an adjusted p below 0.05: 2 in the first column and one not assessed." in text


def test_significant_total_does_not_depend_on_prior():
    data = build_data([3.0, -1.5, -1.4, 0.1])
    summary = render_summary(build_effect(data=data, prior={"mean": 2, "sd": 0.05}))
    expected = "3 have an adjusted p below 0.05: one in the first column and 2 in the opposite"
    assert expected in extract_text(summary)


@pytest.mark.parametrize(
    ("transform", "expected"),
    [
        (np.negative, "contrast may be reversed"),
        (np.random.default_rng(1).permutation, "show no information on individual genes"),
        (np.positive, "carry information on individual genes"),
    ],
)
def test_permutation_test_is_reported(transform, expected):
    rng = np.random.default_rng(0)
    estimates, means = rng.normal(0, 1, 150) + rng.normal(0, 0.3, (2, 150))
    data = build_data(estimates, m=transform(means))
    assert expected in render_text(build_effect(data=data, prior={"mean": "m", "sd": 0.3}))


def test_manuscript_sentence_gives_both_estimates():
    data = {"estimate": 2, "lower": 1.01, "upper": 3.96}
    analysis = build_effect(scale="ratio", unit="odds ratio", data=data, claim={"above": 1})
    text = render_text(analysis | {"prior": {"median": 3.8, "log_sd": 0.1}})
    assert (
        "The odds ratio was 2.00 (95% interval 1.01 to 3.96) without the prior and "
        "3.62 (3.00 to 4.37) with it; the prior supplied 92% of the precision."
    ) in text
    assert "The result is borderline." in text
    assert "Lead with the estimate without the prior" in text
    assert "Report the type I error rate" in text


def test_one_sided_criterion_explains_interval_across_boundary():
    analysis = build_effect(data={"estimate": 1.8, "se": 1}, prior={"mean": 0, "sd": 100})
    text = extract_text(render_summary(analysis | {"claim": {"above": 0, "probability": 0.95}}))
    assert "met although the two-sided interval includes 0." in text


def test_reversed_estimates_are_counted():
    data = build_data([-0.1, -0.2, 0.1, -3.0])
    summary = render_summary(build_effect(data=data, prior={"mean": 1, "sd": 0.2}))
    # The last gene's posterior mean is -0.23, so only the first two change sign.
    assert "For 2 of the supported genes, the estimate without" in extract_text(summary)


def test_empty_selection_is_stated():
    analysis = build_effect(data=build_data([0.1, 0.2]), prior={"mean": 0, "sd": 1})
    assert "No row meets the selection." in render_text(analysis | {"select": {"y": {"above": 5}}})


def test_opposite_direction_is_stated():
    analysis = build_effect(scale="ratio", unit="hazard ratio", claim={"below": 1})
    analysis["data"] = {"estimate": 1.6, "lower": 1.3, "upper": 1.97}
    text = render_text(analysis | {"prior": {"lower": 0.5, "upper": 0.95}})
    assert "report that the result is in the opposite direction" in text
    assert "with the prior, it was met for the opposite direction" in text


def test_known_standard_error_caveat_gives_tipping_df():
    # t = 2.1 is under the 97.5% quantile at 18 degrees of freedom (2.101), and over it at 19.
    analysis = build_effect(data={"estimate": 2.1, "se": 1}, prior={"mean": 2, "sd": 5})
    assert "18 degrees of freedom or fewer (as when comparing the means" in render_text(analysis)
    analysis["data"]["df"] = 25
    assert "taken as known" not in render_text(analysis)


def test_screening_never_reports_support_without_prevalence():
    screening = yaml.safe_load(WORKED_EXAMPLES.read_text())["analyses"][3]
    for document in ("audit", "methods"):
        text = render_text(screening, document=document)
        assert "4.72%" in text
        assert not re.search(r"without the prior|data alone|[^y] 99%", text.split("Appendix B")[0])


def test_wrong_manuscript_number_is_on_page_one():
    analyses = yaml.safe_load(WORKED_EXAMPLES.read_text())["analyses"]
    analyses[3]["reported"] = {"ppv": "4.95%"}
    analyses[1]["reported"] = {"posterior_mean": "0.53", "verdict": "prior-dominated"}
    text = extract_text(render_summary(*analyses))
    assert "For Cancer screening, it gives the PPV as 4.95%; it is 4.72%." in text
    assert "Correct the number named above." in text


def test_reply_and_methods_repeat_every_caveat():
    data = build_data(np.random.default_rng(2).normal(0, 1, 150))
    analysis = build_effect(data=data, prior={"mean": 0.5, "sd": 0.1}, note="Shared controls")
    findings = priorlens.evaluate({"analyses": [analysis]}).findings
    audit, methods = render_findings(findings), render_findings(findings, "methods")
    reply = extract_text(audit.body.split('id="reply"')[1].split("</blockquote>")[0])
    caveats = [extract_text(topic.entries[0].text) for topic in audit.report.caveats]
    assert "Shared controls." in caveats
    assert len(caveats) >= 4
    assert all(text in reply and text in extract_text(methods.body) for text in caveats)


def test_row_priors_reach_methods_with_sources():
    rows = {
        f"g{index}": {"mean": index, "sd": 0.5, "source": f"Study {index}"} for index in range(4)
    }
    prior = {"rows": rows, "if_missing": {"mean": 0, "sd": 2}}
    text = render_text(
        build_effect(data=build_data(np.arange(6.0)), prior=prior), document="methods"
    )
    assert "g3 Normal(mean 3, SD 0.5) Study 3" in text
    assert "For the 2 genes with no prior of their own" in text


def test_unmatched_prior_is_named():
    table = pl.DataFrame({"gene": ["g0", "g1", "TP53"], "m": [1.0, 0.0, 2.0], "s": 0.5})
    prior = {"table": table, "id": "gene", "mean": "m", "sd": "s"}
    summary = render_summary(build_effect(data=build_data([0.5, 1.5]), prior=prior))
    assert "matched no gene in the data: TP53." in extract_text(summary)


def test_threshold_table_defines_each_prior():
    analysis = build_effect(data={"estimate": 1, "se": 1}, prior={"mean": 0, "sd": 1})
    analysis["alternatives"] = {"Optimistic": {"mean": 2, "sd": 1}}
    text = render_text(analysis | {"claim": {"above": 0, "other_thresholds": [1.5]}})
    # The posterior is N(1.5, 0.707): 98.3% above 0, and 50% above 1.5.
    assert "Above 0 Above 1.5" in text
    assert "Optimistic: Normal(mean 2, SD 1) 1.5 (0.1 to 2.9) 98.3% 50%" in text


def test_point_mass_gives_bayes_factor():
    prior = {"mean": 0, "sd": 1, "null_probability": 0.5}
    text = render_text(build_effect(data={"estimate": 3, "se": 1}, prior=prior, claim={"above": 0}))
    # N(3; 0, 2) / N(3; 0, 1) = exp(2.25) / sqrt(2) = 6.71, and 1 / 7.71 = 13%.
    assert "The probability of no effect goes from 50% to 13%." in text
    assert "The Bayes factor for an effect, against none, is 6.7;" in text


def test_groups_are_counted_separately():
    frame = pl.DataFrame(
        {"cluster": ["x"] * 3 + ["y"] * 3, "gene": list("abcabc"), "y": [3, 3, 0, 3, 0, 0]}
    )
    data = {"table": frame, "id": "gene", "estimate": "y", "se": 0.3}
    summary = render_summary(build_effect(by="cluster", data=data, prior={"mean": 0, "sd": 3}))
    assert parse_crosstab(summary) == [[2, 0, 0, 0, 1, 3], [1, 0, 0, 0, 2, 3]]


def test_many_single_claims_get_sections_only_if_doubtful():
    sound = {"data": {"estimate": 2, "se": 0.3, "df": 20}, "prior": {"mean": 1.5, "sd": 1}}
    doubtful = {"data": {"estimate": 0.1, "se": 0.5, "df": 20}, "prior": {"mean": 0.6, "sd": 0.2}}
    analyses = [
        build_effect(f"C{index}", **(doubtful if index == 7 else sound)) for index in range(9)
    ]
    body = render_body({"analyses": analyses})
    assert re.findall(r'<h3 data-name="(.*?)"', body) == ["C7"]
    assert "1 is supported only with the prior; 8 are" in extract_text(body)
    assert extract_text(body).count("Normal(mean 1.5, SD 1)") == 8


@pytest.mark.parametrize("document", ["audit", "methods"])
def test_terminal_summary_lists_author_tasks_only_with_methods(document):
    analysis = build_effect(data={"estimate": 0.1, "se": 0.5}, prior={"mean": 0.6, "sd": 0.2})
    findings = priorlens.evaluate({"analyses": [analysis]}).findings
    summary = summarize_report(findings, ReportOptions.from_arguments(document, "html"))
    text = " ".join(format_terminal_summary(summary).split())
    assert text.startswith("The claim is supported only with the prior: its probability is 58%")
    assert ("Give the prior’s `source`." in text) == (document == "methods")


def test_worked_examples_print_hand_calculated_values():
    text = extract_text(render_body(WORKED_EXAMPLES))
    for sentence in (
        "0.10 (95% interval −0.88 to 1.08) without the prior and 0.53 (0.17 to 0.89) with it",
        "the prior supplied 86% of the precision",  # 25 / 29
        "With this prior, the type I error rate is 99%",
        "2.7 times as likely without the edge as with it",  # 0.8 / 0.3
        "only if the prior probability is above about 73%",  # 8 / 11
        "The positive predictive value is 4.72%",
        "Beta(2.6 + 5, 9.7 + 10) = Beta(7.6, 19.7)",
    ):
        assert sentence in text
