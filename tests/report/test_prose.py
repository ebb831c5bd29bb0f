"""Checks each sentence against its numbers, over every combination that a seeded search reaches."""

import re
from functools import cache

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import priorlens
from priorlens.models import MODELS
from priorlens.report.context.outcome import Outcome
from priorlens.report.figures.layout import paint_figure
from priorlens.report.figures.svg import render_svg
from priorlens.results.rules import SUPPORTED_VERDICTS, VERDICTS
from support.documents import assert_well_formed, extract_text, parse_number, render_findings

ROW_COUNT = 3000
NUMBER = r"(−?\d[\d,]*(?:\.\d+)?(?: × 10\^−?\d+)?%?)"
PROBABILITY = rf"(over |under )?{NUMBER}"


def simulate_inputs(model):
    """A table of random inputs, and the column names of each block of the spec."""
    rng = np.random.default_rng(5)

    def draw_log_uniform(low, high):
        return 10 ** rng.uniform(np.log10(low), np.log10(high), ROW_COUNT)

    probability = expit(rng.normal(0, 1, ROW_COUNT) * draw_log_uniform(0.1, 5)).clip(1e-6, 1 - 1e-6)
    trials = draw_log_uniform(2, 400).round()
    columns = {
        "effect": {
            "prior": {"mean": rng.normal(0, 0.6, ROW_COUNT), "sd": draw_log_uniform(0.05, 2)},
            "data": {"estimate": rng.normal(0, 0.8, ROW_COUNT), "se": draw_log_uniform(0.05, 2)},
        },
        "proportion": {
            "prior": {"alpha": draw_log_uniform(0.3, 80), "beta": draw_log_uniform(0.3, 80)},
            "data": {
                "events": rng.binomial(trials.astype(int), rng.random(ROW_COUNT)),
                "trials": trials,
            },
        },
        "rate": {
            "prior": {"shape": draw_log_uniform(0.3, 80), "rate": draw_log_uniform(0.3, 80)},
            "data": {"events": rng.poisson(trials * draw_log_uniform(0.05, 3)), "exposure": trials},
        },
        "edge": {
            "prior": {"probability": probability},
            "data": {"correlation": np.tanh(rng.normal(0, 0.4, ROW_COUNT)), "samples": trials + 3},
        },
        "screening": {
            "prior": {"probability": probability},
            "data": {
                "result": rng.choice(["positive", "negative"], ROW_COUNT),
                "sensitivity": rng.uniform(0.51, 0.99, ROW_COUNT),
                "specificity": rng.uniform(0.51, 0.99, ROW_COUNT),
            },
        },
        "variant": {
            "prior": {"probability": probability},
            "data": {
                "alt_reads": rng.binomial(trials.astype(int), draw_log_uniform(0.005, 0.3)),
                "depth": trials,
            },
            "noise": {"mean": draw_log_uniform(0.002, 0.05), "size": draw_log_uniform(50, 5000)},
        },
    }[model]
    frame = pl.DataFrame(
        {key: values for block in columns.values() for key, values in block.items()}
    )
    incomplete_column = list(columns["data"])[-1]
    frame = frame.with_columns(frame[incomplete_column].scatter(0, None))
    frame = frame.select(pl.format("row{}", pl.int_range(pl.len())).alias("id"), pl.all())
    return frame, {name: list(block) for name, block in columns.items()}


CLAIMS = {
    "effect": [{"beyond": 0}, {"within": 0.4}, {"below": -0.2, "probability": 0.6}, "none"],
    "proportion": [{"above": 0.4}, {"below": 0.5, "probability": 0.6}, "none"],
    "rate": [{"above": 0.5}, {"below": 1, "probability": 0.6}, "none"],
    **{
        model: [{"state": "present"}, {"state": "absent"}]
        for model in ("edge", "screening", "variant")
    },
}


def build_spec(model, claim):
    """One row for each combination of results, as a highlighted row and as a single claim."""
    frame, blocks = simulate_inputs(model)
    table = {"name": "Table", "model": model, "claim": claim}
    table |= {name: {key: key for key in keys} for name, keys in blocks.items()}
    table["data"]["table"] = frame
    results = priorlens.evaluate({"analyses": [table]}).table
    kinds = ["verdict", "conflict", "data_contradict", "borderline"]
    chosen = results.group_by(kinds, maintain_order=True).first()["item"].to_list()
    singles = [
        {"name": row["id"], "model": model, "claim": claim}
        | {name: {key: row[key] for key in keys} for name, keys in blocks.items()}
        for row in frame.filter(pl.col("id").is_in(chosen)).drop_nulls().iter_rows(named=True)
    ]
    table["data"]["table"] = frame.filter(pl.col("id").is_in(chosen) | (pl.row_index() < 100))
    return {"settings": {"cards": 0}, "analyses": [*singles, table | {"highlight": chosen}]}


@cache
def list_claims(model):
    """Pairs of a ClaimView and, if it is a single claim, its entry in the spec."""
    pairs = []
    for claim in CLAIMS[model]:
        spec = build_spec(model, claim)
        findings = priorlens.evaluate(spec).findings
        for document in ("methods", "audit"):
            page = render_findings(findings, document)
            assert_well_formed(page.body)
        entries = {entry["name"]: entry for entry in spec["analyses"]}
        pairs += [(view, entries.get(view.name)) for view in page.all_cards]
    return pairs


def assert_probability(relation, text, value):
    printed = parse_number(text)
    assert 0 < printed < 1
    if relation:
        assert value > printed if relation == "over " else value < printed
    else:
        assert printed == pytest.approx(value, abs=0.005)


def check_finding(claim):
    """The expected words follow from the result columns, not from the template context."""
    row, text = claim.row, extract_text(claim.wording.finding())
    if row.verdict in ("not-assessed", "estimate-only"):
        assert "supported" not in text
        return
    is_supported = row.verdict in SUPPORTED_VERDICTS
    assert is_supported == (row.posterior_probability > claim.level)
    if claim.analysis.model == "screening":
        assert text.startswith(f"The claim is {'' if is_supported else 'not '}supported:")
        return
    passes_singly = row.data_probability > claim.level and row.likelihood_ratio >= 3
    is_adjusted = claim.analysis.is_table and row.data_q is not None
    is_significant = passes_singly and not (is_adjusted and row.data_q >= 0.05)
    assert text.startswith("The claim is not") == (not is_supported and not is_significant)
    is_independent = "is supported with or without" in text or "only narrowly without" in text
    assert is_independent == (is_supported and is_significant)
    assert "narrowly" not in text or row.borderline
    assert "mostly the prior’s" not in text or row.data_share <= 0.4 + 1e-9
    assert ("only without the prior" in text) == (is_significant and not is_supported)
    assert ("after adjustment" in text) == (passes_singly and not is_significant)
    assert ("contradict" in text) == bool(row.data_contradict)
    if "only with the prior" in text:
        assert is_supported
        assert not passes_singly
    if "not supported, with or without" in text:
        assert max(row.data_probability, row.posterior_probability) <= claim.level
    if "ratio is only" in text:
        assert row.likelihood_ratio < 3
    match = re.search(f"is {PROBABILITY} without the prior and {PROBABILITY} with it", text)
    match = match or re.search(f"is (?={PROBABILITY}){PROBABILITY} either way", text)
    assert_probability(match[1], match[2], row.data_probability)
    assert_probability(match[3], match[4], row.posterior_probability)


def check_manuscript(claim):
    row, text = claim.row, extract_text(claim.wording.manuscript())
    assert bool(text) == (row.verdict != "not-assessed")
    if not text or claim.analysis.model == "screening":
        assert "without the prior" not in text
        return
    assert ("borderline" in text) == bool(row.borderline)
    assert ("conflicted" in text) == bool(row.conflict)
    if "was met only with the prior" in text or "only because of the prior" in text:
        assert row.data_probability <= claim.level < row.posterior_probability
    if "was not met, with or without" in text:
        assert max(row.data_probability, row.posterior_probability) <= claim.level
    if "support the opposite" in text:
        assert row.likelihood_ratio <= 1 / 3 + 1e-9
    if claim.analysis.is_continuous:
        pattern = rf"was {NUMBER} \(95% interval .*?\) without the prior and {NUMBER} \("
        for printed, view in zip(
            re.search(pattern, text).groups(), ("data", "posterior"), strict=True
        ):
            value = row.data_estimate if view == "data" else row.posterior_mean
            width = getattr(row, f"{view}_upper") - getattr(row, f"{view}_lower")
            assert abs(parse_number(printed) - value) <= width / 4
    if share := re.search(r"supplied (\d+)%", text):
        assert int(share[1]) == pytest.approx(100 * (1 - row.data_share), abs=0.5)


def check_remarks(claim):
    row, wording = claim.row, claim.wording
    text = extract_text(wording.render_all("remarks") + wording.conflict() + wording.error_rate())
    assert ("No conflict" in text) == (row.conflict is False)
    if ratio := re.search(r"times as likely (with|without) the", text):
        assert (ratio[1] == "with") == ((row.likelihood_ratio > 1) == (row.claim == "present"))
        assert abs(row.log_likelihood_ratio) > 0.1
    if rate := re.search(rf"error rate is {NUMBER}", text):
        assert parse_number(rate[1]) == pytest.approx(row.false_claim_rate, abs=0.005)


def check_claim(claim):
    check_finding(claim)
    check_manuscript(claim)
    check_remarks(claim)


@pytest.mark.parametrize("model", CLAIMS)
def test_sentences_agree_with_result_columns(model):
    for claim, _ in list_claims(model):
        check_claim(claim)
    reached = {claim.row.verdict for claim, _ in list_claims(model)}
    assert reached == set(VERDICTS) - (set() if "none" in CLAIMS[model] else {"estimate-only"})


def test_search_reaches_every_outcome():
    assert {claim.outcome for model in CLAIMS for claim, _ in list_claims(model)} == set(Outcome)


def list_tipping_trials(claim, entry):
    """Changes to the spec that the text says give support (True) or do not (False)."""
    text = extract_text(claim.wording.tipping() + " " + claim.wording.arithmetic())
    if match := re.search(rf"exponent {NUMBER}\)", text):
        exponent = parse_number(match[1])
        yield "prior", {"weight": min(exponent * 1.06, 1)}, claim.is_supported
        yield "prior", {"weight": exponent * 0.94}, not claim.is_supported
    if "however far" in text or "No discounting" in text:
        for weight in (0.01, 0.3):
            yield "prior", {"weight": weight}, "however far" in text
    if match := re.search(f"standard error {NUMBER} times", text):
        yield "data", {"se": entry["data"]["se"] * parse_number(match[1])}, not claim.is_supported
    if match := re.search(f"change with {NUMBER} event", text):
        yield "data", {"events": parse_number(match[1])}, not claim.is_supported
    if match := re.search(f"only if the .*? is above about {NUMBER}", text):
        odds = 1 / (1 / parse_number(match[1]) - 1)
        for factor in (0.5, 2):
            probability = 1 / (1 + (odds * factor) ** (-1 if claim.region == "present" else 1))
            yield "prior", {"probability": probability}, factor > 1


@pytest.mark.parametrize("model", CLAIMS)
def test_tipping_points_hold_when_reevaluated(model):
    analyses, expected = [], []
    for claim, entry in list_claims(model):
        if claim.analysis.is_table or not claim.is_judged:
            continue
        fixed_claim = {claim.region: 0} if "beyond" in entry["claim"] else entry["claim"]
        for block, values, is_supported in list_tipping_trials(claim, entry):
            changes = {
                "name": str(len(analyses)),
                "claim": fixed_claim,
                block: entry[block] | values,
            }
            analyses.append(entry | changes)
            expected.append(is_supported)
    verdicts = priorlens.evaluate({"analyses": analyses}).table["verdict"]
    assert len(analyses) > 10
    actual = verdicts.is_in(SUPPORTED_VERDICTS)
    assert [
        one for one, *pair in zip(analyses, actual, expected, strict=True) if len(set(pair)) > 1
    ] == []


def test_search_covers_every_model_but_draws():
    assert {*CLAIMS, "draws"} == set(MODELS)


@pytest.mark.parametrize(
    "analysis",
    [
        {"prior": {"mean": 0, "sd": 1, "weight": 0}, "data": {"estimate": 1, "se": 0.3}},
        {"prior": {"mean": 0, "sd": 1e-3}, "data": {"estimate": 900, "se": 1e-2}},
        {"prior": {"mean": 0, "sd": 1e6}, "data": {"estimate": 1e-9, "se": 1e-10}},
        {"prior": {"mean": 3e12, "sd": 1e11}, "data": {"estimate": -1e12, "se": 4e12}},
        {"prior": {"mean": 0, "scale": 1, "df": 1}, "data": {"estimate": 4, "se": 1}},
        {"prior": {"mean": 0, "sd": 1}, "data": {"estimate": 0, "se": 1}},
        {"posterior": {"mean": 0.5, "sd": 0.2}, "data": {"estimate": 0.6, "se": 0.5}},
        {
            "scale": "ratio",
            "prior": {"median": 1, "log_sd": 10},
            "data": {"estimate": 900, "se": 2},
        },
        {
            "scale": "ratio",
            "prior": {"lower": 0.9, "upper": 1.1},
            "data": {"estimate": 1, "se": 0.01},
            "claim": {"within": 1.25},
        },
        {
            "model": "proportion",
            "prior": {"alpha": 0.01, "beta": 0.01},
            "data": {"events": 0, "trials": 1},
        },
        {
            "model": "proportion",
            "prior": {"alpha": 1, "beta": 1},
            "data": {"events": 10**9, "trials": 10**9},
            "claim": {"above": 0.5},
        },
        {
            "model": "rate",
            "prior": {"shape": 2, "rate": 1, "weight": 0},
            "data": {"events": 0, "exposure": 1e7},
            "claim": {"below": 1e-5},
        },
        {
            "model": "edge",
            "prior": {"probability": 0.3},
            "data": {"result": "positive", "sensitivity": 0.9, "specificity": 1},
        },
        {"model": "edge", "prior": {"probability": 0.99}, "data": {"likelihood_ratio": 0}},
        {"model": "edge", "prior": {"probability": 0.5}, "data": {"likelihood_ratio": 1}},
        {
            "model": "screening",
            "prior": {"probability": 1e-9},
            "data": {"result": "negative", "sensitivity": 1, "specificity": 0.5},
        },
        {
            "model": "variant",
            "prior": {"probability": 1e-6},
            "data": {"alt_reads": 50000, "depth": 100000},
            "noise": {"mean": 1e-4, "size": 1e5},
        },
    ],
)
def test_extreme_inputs_render_and_draw(analysis):
    spec = {"analyses": [{"name": "Edge case", "model": "effect"} | analysis]}
    findings = priorlens.evaluate(spec).findings
    assert_well_formed(render_findings(findings, "methods").body)
    page = render_findings(findings)
    assert_well_formed(page.body)
    check_claim(page.report.singles[0])
    for figure in page.figures.values():
        assert not re.search(rb"\bnan\b|\binf\b", render_svg(paint_figure(figure)))
