"""The awkward inputs in tests/cases, and their relatives in other models and formats."""

import json
import math

import pytest

import priorlens
from support.inputs import (
    FORMATS,
    ROOT,
    capture_error,
    evaluate_effects,
    evaluate_table,
    save_table,
    write_file,
)

CASES = sorted(path.parent for path in (ROOT / "tests" / "cases").glob("*/expect.json"))
NAMES = ["NO", "nan", "007", "1-Mar", "1e5", "true", "NA", "#3", "=A1", 'a, "b"', "<i>&", "解糖系"]
# Each model's data columns, with two rows of values, and its prior's.
MODELS = {
    "effect": ({"estimate": (0.5, 0), "se": (0.1, 0.2)}, {"mean": 0.25, "sd": 1}),
    "proportion": ({"events": (3, 0), "trials": (9, 9)}, {"mean": 0.25, "size": 4}),
    "rate": ({"events": (3, 0), "exposure": (2.5, 2)}, {"mean": 0.25, "sd": 0.1}),
    "screening": ({"likelihood_ratio": (4, 0.5)}, {"probability": 0.25}),
    "variant": ({"alt_reads": (9, 0), "depth": (90, 90)}, {"probability": 0.25}),
}


def evaluate_model(model, table, prior):
    noise = {"noise": {"alpha": 1, "beta": 999}} if model == "variant" else {}
    return evaluate_table(model, data={"table": table}, prior=prior, **noise)


@pytest.mark.parametrize("directory", CASES, ids=lambda directory: directory.name)
def test_case_matches_expectation(directory):
    expected = json.loads((directory / "expect.json").read_text("utf-8"))
    if expected["exit"]:
        message = capture_error(priorlens.evaluate, directory / "spec.yaml")
        assert [part for part in expected["stderr_contains"] if part not in message] == []
        return
    actual = priorlens.evaluate(directory / "spec.yaml").table.to_dicts()
    assert len(actual) == expected.get("row_count", len(expected["rows"]))
    for index, row in enumerate(expected["rows"]):
        same_item = [candidate for candidate in actual if candidate["item"] == row.get("item")]
        actual_row = same_item[0] if len(same_item) == 1 else actual[index]
        for name, value in row.items():
            expected_value = (
                pytest.approx(value, rel=1e-6, abs=0) if isinstance(value, float) else value
            )
            assert actual_row[name] == expected_value, (actual_row["item"], name)


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("model", MODELS)
def test_join_preserves_ids_that_resemble_other_types(tmp_path, model, kind):
    data, prior = MODELS[model]
    rows = [
        [name, *(values[index % 2] for values in data.values())] for index, name in enumerate(NAMES)
    ]
    centres = [0.11 + index / 100 for index in range(len(NAMES))]
    rest = list(prior.values())[1:]
    priors = [[name, centre, *rest] for name, centre in zip(NAMES, centres, strict=True)]
    actual = evaluate_model(
        model,
        save_table(kind, tmp_path, [["name", *data], *rows]),
        {"table": save_table(kind, tmp_path, [["name", *prior], *priors[::-1]], "prior")},
    )
    assert actual["item"].to_list() == NAMES
    column = "prior_mean" if "mean" in prior else "prior_probability"
    assert actual[column].to_list() == pytest.approx(centres)
    assert "not-assessed" not in actual["verdict"]


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("model", MODELS)
def test_parse_numbers_locates_text_and_accepts_missing_value(tmp_path, model, kind):
    data, prior = MODELS[model]
    first, *rest = (values[0] for values in data.values())
    rows = [["name", *data], ["a", first, *rest], ["b", "NA", *rest]]
    actual = evaluate_model(model, save_table(kind, tmp_path, rows), prior)
    assert actual["reason"].to_list() == [None, f"no value for {rows[0][1]}"]
    message = capture_error(
        evaluate_model, model, save_table(kind, tmp_path, [*rows, ["c", "***", *rest]]), prior
    )
    location = "row 3" if kind in ("parquet", "polars", "pandas") else "line 4"
    assert f"{location}, column {rows[0][1]}: this is not a number (found '***')" in message


@pytest.mark.parametrize("kind", FORMATS)
def test_parse_numbers_keeps_precision_in_mixed_column(tmp_path, kind):
    rows = [["name", "estimate", "se"], ["a", 1.5e-12, 1e-15], ["b", "NA", 1.0]]
    row = evaluate_effects(save_table(kind, tmp_path, rows)).row(0, named=True)
    assert row["data_estimate"] == 1.5e-12
    assert row["likelihood_ratio"] == math.inf
    assert row["log_likelihood_ratio"] == pytest.approx(1500**2 / 2)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("title: a\ntitle: b\nanalyses: []", "line 2, title: `title` is typed twice"),
        ("analyses:\n- {name: a, name: b}", "`name` is typed twice"),
        ("analyses:\n- alternatives:\n    W: {sd: 1}\n    W: {sd: 2}", "line 4"),
    ],
)
def test_spec_rejects_duplicate_key_at_any_depth(tmp_path, text, expected):
    assert expected in capture_error(priorlens.evaluate, write_file(tmp_path, text, "spec.yaml"))
