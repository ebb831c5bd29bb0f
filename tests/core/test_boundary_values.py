"""Boundary values of each model's inputs, typed in a spec and read from a table."""

import math

import pytest

from support.analyses import (
    approx,
    capture_error,
    diff_rows,
    evaluate_analysis,
    evaluate_row,
    make_table_block,
)

ASSAY = {"result": "positive", "sensitivity": 0.9, "specificity": 0.8}
BASELINE_ANALYSES = {
    "se": ("effect", {"mean": 0, "sd": 1}, {"estimate": 0.5, "se": 0.2}),
    "p": ("effect", {"mean": 0, "sd": 1}, {"estimate": 0.5, "p_value": 0.2}),
    "trials": ("proportion", {"alpha": 2, "beta": 3}, {"events": 0, "trials": 9}),
    "exposure": ("rate", {"shape": 2, "rate": 3}, {"events": 0, "exposure": 2.5}),
    "depth": ("variant", {"probability": 0.1}, {"alt_reads": 0, "depth": 90}),
    "r": ("edge", {"probability": 0.1}, {"correlation": 0.5, "samples": 9}),
    "ratio": ("edge", {"probability": 0.1}, {"likelihood_ratio": 2.0}),
    "assay": ("screening", {"probability": 0.1}, ASSAY),
}
UNUSABLE = [
    ("se", "se", 0.0),
    ("se", "se", math.inf),
    ("se", "sd", 0),
    ("p", "p_value", 1.0),
    ("p", "p_value", 0.0),
    ("trials", "trials", 0),
    ("trials", "alpha", 0),
    ("exposure", "exposure", 0.0),
    ("exposure", "rate", 0),
    ("depth", "depth", 0),
    ("r", "correlation", 1.0),
    ("r", "correlation", -1.0),
    ("r", "samples", 3),
    *((name, "probability", end) for name in ("depth", "r", "assay") for end in (0.0, 1.0)),
]
IMPOSSIBLE = [
    ("se", "se", -0.2),
    ("se", "sd", -1),
    ("trials", "events", 10),
    ("trials", "beta", -1),
    ("exposure", "events", -1),
    ("exposure", "exposure", -1.0),
    ("depth", "alt_reads", 91),
    ("r", "correlation", 1.2),
    ("ratio", "likelihood_ratio", -1.0),
    ("ratio", "probability", 1.5),
    ("assay", "sensitivity", 0.2),
]


def build_modified_analysis(name, key, value, in_table):
    """The baseline analysis with one value changed; in a table, in the second of two rows."""
    model, prior, data = BASELINE_ANALYSES[name]
    keys = {"noise": {"alpha": 1, "beta": 99}} if model == "variant" else {}
    if in_table:
        columns = {name: [baseline, baseline] for name, baseline in (prior | data).items()}
        columns[key][1] = value
        return (model, {name: name for name in prior}, make_table_block(prior, **columns)), keys
    blocks = (block | {key: value} if key in block else block for block in (prior, data))
    return (model, *blocks), keys


@pytest.mark.parametrize("change", UNUSABLE + IMPOSSIBLE)
def test_typed_invalid_value_error_names_key(change):
    analysis, keys = build_modified_analysis(*change, in_table=False)
    assert change[1] in capture_error(*analysis, **keys)


@pytest.mark.parametrize("change", UNUSABLE)
def test_unusable_row_is_excluded_without_affecting_others(change):
    analysis, keys = build_modified_analysis(*change, in_table=True)
    result = evaluate_analysis(*analysis, **keys)
    baseline, unusable = result.table.rows(named=True)
    assert unusable["verdict"] == "not-assessed"
    assert unusable["reason"]
    assert unusable["posterior_probability"] is unusable["weight"] is None
    assert not diff_rows(baseline, evaluate_row(*BASELINE_ANALYSES[change[0]], **keys))
    assert result.findings.tally.assessed == 1


@pytest.mark.parametrize("change", IMPOSSIBLE)
def test_invalid_row_raises_input_error(change):
    analysis, keys = build_modified_analysis(*change, in_table=True)
    assert change[1] in capture_error(*analysis, **keys)


@pytest.mark.parametrize("in_table", [False, True])
def test_contradictory_perfect_assays_raise_input_error(in_table):
    second = ASSAY | {"result": "result" if in_table else "negative", "sensitivity": 1}
    data = {"assays": [ASSAY | {"specificity": 1}, second]}
    if in_table:
        data |= make_table_block(["result"], result=["positive", "negative"])
    assert "contradict" in capture_error("edge", {"probability": 0.5}, data)


@pytest.mark.parametrize("prior", [1e-12, 0.5, 1 - 1e-12])
@pytest.mark.parametrize(
    ("data", "ratio"),
    [
        (ASSAY | {"specificity": 1}, math.inf),
        (ASSAY | {"result": "negative", "sensitivity": 1}, 0),
        ({"likelihood_ratio": 0}, 0),
        (make_table_block(likelihood_ratio=[math.inf]), math.inf),
    ],
)
def test_perfect_assay_posterior_ignores_prior(data, ratio, prior):
    actual = evaluate_row("edge", {"probability": prior}, data)
    assert (actual["likelihood_ratio"], actual["posterior_probability"]) == (ratio, ratio > 0)
    assert actual["verdict"] in (
        ("concordant", "data-driven") if ratio else ("data-weakened", "unsupported")
    )
    assert actual["tipping_weight"] is actual["tipping_probability"] is None
    assert (actual["weight"], actual["robust_to_alternatives"]) == ("data", True)


@pytest.mark.parametrize("name", ["se", "trials", "exposure"])
@pytest.mark.parametrize("zero_weight_key", ["robust", "mixture", "weight"])
def test_zero_weight_part_has_no_effect(name, zero_weight_key):
    model, prior, data = BASELINE_ANALYSES[name]
    other = {key: value + 30 for key, value in prior.items()}
    same = {
        "robust": prior | {"robust": 0},
        "mixture": {"mixture": [other | {"weight": 0}, prior | {"weight": 1}]},
        "weight": prior | {"weight": 1},
    }[zero_weight_key]
    claim = {"below": 0.4}
    assert not diff_rows(
        evaluate_row(model, same, data, claim), evaluate_row(model, prior, data, claim)
    )


@pytest.mark.parametrize("zero_weight_key", ["robust", "mixture"])
@pytest.mark.parametrize("name", ["se", "trials", "exposure"])
def test_zero_weight_part_in_one_row_has_no_effect(name, zero_weight_key):
    model, prior, data = BASELINE_ANALYSES[name]
    other = {key: value + 30 for key, value in prior.items()}
    mixed = {"mixture": [other | {"weight": "w"}, prior | {"weight": "rest"}]}
    rows = make_table_block(["w", "rest"], w=[0, 0.3], rest=[1, 0.7]) | data
    same = prior | {"robust": "w"} if zero_weight_key == "robust" else mixed
    actual, plain = (
        evaluate_row(model, same, rows, {"below": 0.4}),
        evaluate_row(model, prior, data, {"below": 0.4}),
    )
    table_level_columns = ("tipping_mean", "data_q", "conflict_q")
    assert not diff_rows(actual, plain, table_level_columns)


@pytest.mark.parametrize("mixed", [False, True])
@pytest.mark.parametrize("name", ["se", "trials", "exposure"])
def test_zero_weight_posterior_equals_data_view(name, mixed):
    model, prior, data = BASELINE_ANALYSES[name]
    if mixed:
        other = {key: value + 3 for key, value in prior.items()}
        prior = {"mixture": [prior | {"weight": 0.4}, other | {"weight": 0.6}]}
    actual = evaluate_row(
        model, prior | {"weight": 0}, data, {"below": 0.4 if model == "proportion" else 2}
    )
    for column in ("lower", "upper", "probability"):
        assert actual[f"posterior_{column}"] == approx(actual[f"data_{column}"])
        assert (actual[f"prior_{column}"] is None) == (model != "proportion")
    assert (actual["verdict"], actual["weight"]) == ("data-driven", "data")
    assert actual["tipping_weight"] is None


def test_log_likelihood_ratio_is_finite_on_overflow():
    actual = evaluate_row("effect", {"mean": 0, "sd": 1}, {"estimate": 1, "se": 1e-3})
    assert (actual["likelihood_ratio"], actual["log_likelihood_ratio"]) == (math.inf, approx(5e5))


@pytest.mark.parametrize(
    ("name", "prior", "expected_fix"),
    [
        ("se", {"mean": 0}, "`mean` with `sd`"),
        ("se", {"mean": 0, "sd": math.inf}, "finite"),
        ("se", {"mean": 0, "variance": -1}, "negative"),
        ("se", {"lower": 2, "upper": 1}, "Swap"),
        ("se", {"mean": 0, "scale": 1}, "`df`"),
        ("se", {"mean": 0, "scale": 1, "df": 0.5}, "from 1 to"),
        ("se", {"mean": 0, "sd": 1, "weight": 1.5}, "from 0 to 1"),
        ("se", {"mean": 0, "sd": 1, "robust": 1}, "Specify the vague prior"),
        ("se", {"mean": 0, "sd": 1, "robust": 0.2, "weight": 0}, "Remove `robust`"),
        ("se", {"mean": 0, "sd": 1, "between_sd": -1}, "negative"),
        ("se", {"mean": 0, "sd": 1, "pooled": True}, "Keep one"),
        ("se", {"mixture": [{"weight": 0.5, "mean": 0, "sd": 1}]}, "add up to 1"),
        ("se", {"mixture": [{"weight": 0, "mean": 0, "sd": 1}]}, "add up to 1"),
        (
            "se",
            {"history": make_table_block(estimate=[1], se=[1]), "between_sd_scale": 0},
            "> 0",
        ),
        ("trials", {"mean": 0.5, "sd": 0.5}, "Keep `sd` below"),
        ("trials", {"mean": 1, "size": 5}, "> 0 and < 1"),
        ("trials", {"lower": 0.2, "upper": 0.2}, "no width"),
        ("exposure", {"mean": 0, "sd": 1}, "> 0"),
        ("exposure", {"lower": 0, "upper": 1}, "> 0"),
    ],
)
def test_invalid_prior_error_suggests_fix(name, prior, expected_fix):
    model, _, data = BASELINE_ANALYSES[name]
    assert expected_fix in capture_error(model, prior, data)
