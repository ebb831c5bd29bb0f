"""The spec's keys and values, and the messages for bad ones."""

import math

import pytest
from scipy.special import polygamma

import priorlens
from support.inputs import (
    NORMAL,
    capture_error,
    evaluate_analysis,
    evaluate_effects,
    evaluate_table,
    write_file,
)

Z90, Z95 = 1.6448536269514722, 1.959963984540054
DATA = {
    "effect": {"estimate": 1, "se": 1},
    "proportion": {"events": 3, "trials": 10},
    "rate": {"events": 3, "exposure": 2},
    "edge": {"likelihood_ratio": 2},
}
SPEC = """\
analyses:
  - name: A
    model: effect
    prior: {mean: 0, sd: 1}
    data: {estimate: 1, se: 0.5}
"""


def evaluate_text(directory, text):
    return priorlens.evaluate(write_file(directory, text, "spec.yaml"))


@pytest.mark.parametrize(
    ("model", "prior", "expected"),
    [
        ("effect", {"mean": 1, "variance": 0.16}, {"sd": 0.4}),
        ("effect", {"lower": 0, "upper": 2}, {"mean": 1, "sd": 1 / Z95}),
        ("effect", {"lower": 0, "upper": 2, "level": "90%"}, {"sd": 1 / Z90}),
        ("effect", {"mean": 0, "scale": 2, "df": 4}, {"upper": 2 * 2.776445}),
        ("effect", {"mean": 0, "sd": 3, "between_sd": 4, "weight": 0.25}, {"sd": 10}),
        ("effect", {"mean": 0, "sd": 1, "unit_sd": 5}, {"ess": 25}),
        ("effect", {"mean": 0, "sd": 1, "robust": 0.2}, {"sd": math.sqrt(0.8 + 20)}),
        ("effect", NORMAL | {"robust": {"weight": 0.2, "mean": 5, "sd": 2}}, {"mean": 1}),
        ("proportion", {"alpha": 2, "beta": 6}, {"mean": 0.25, "ess": 8}),
        ("proportion", {"mean": "25%", "size": 8}, {"sd": math.sqrt(0.1875 / 9)}),
        ("proportion", {"mean": 0.25, "sd": 0.1}, {"mean": 0.25, "sd": 0.1}),
        ("proportion", {"lower": 0.1, "upper": 0.4}, {"lower": 0.1, "upper": 0.4}),
        ("rate", {"shape": 4, "rate": 2}, {"mean": 2, "sd": 1}),
        ("rate", {"mean": 2, "sd": 0.5}, {"mean": 2, "sd": 0.5}),
        ("rate", {"lower": 1, "upper": 4}, {"lower": 1, "upper": 4}),
        ("rate", {"mixture": [{"weight": 0.5, "mean": m, "sd": 1} for m in (1, 5)]}, {"mean": 3}),
        ("edge", {"probability": 0.9, "weight": 0.5}, {"probability": 0.75}),
        *(
            ("edge", {"probability": typed}, {"probability": 0.0005})
            for typed in ("0.0005", "5e-4", "0.05%", ".05 %")
        ),
    ],
)
def test_prior_forms(model, prior, expected):
    row = evaluate_table(model, data=DATA[model], prior=prior).row(0, named=True)
    assert {name: row[f"prior_{name}"] for name in expected} == pytest.approx(expected, rel=1e-4)


ASSAY = {"result": "positive", "sensitivity": 0.9, "specificity": 0.8}
ARMS = {"treatment": {"events": 10, "trials": 30}, "control": {"events": 5, "trials": 25}}


@pytest.mark.parametrize(
    ("data", "ratio"),
    [
        (ASSAY, 4.5),
        (ASSAY | {"result": "Negative"}, 0.125),
        (ASSAY | {"sensitivity": {"events": 7, "trials": 9}}, 0.75 / 0.2),
        ({"assays": [ASSAY, ASSAY | {"result": "negative"}]}, 4.5 * 0.125),
        ({"correlation": 0, "samples": 7}, math.sqrt(0.5)),
        ({"correlation": 0, "samples": 7, "effect_sd": 1}, math.sqrt(0.2)),
    ],
)
def test_evidence_forms(data, ratio):
    results = evaluate_table("edge", data=data, prior={"probability": 0.5})
    assert results["likelihood_ratio"][0] == pytest.approx(ratio)


def test_estimate_forms():
    def compute_se(settings=None, **keys):
        analysis = {"name": "A", "model": "effect", "prior": {"lower": 0.5, "upper": 2}, **keys}
        return priorlens.evaluate({"analyses": [analysis], "settings": settings}).table["data_se"][
            0
        ]

    interval = {"estimate": 1, "lower": -1, "upper": 3}
    assert compute_se(data=interval, settings={"interval": 0.8}) == pytest.approx(2 / Z95)
    assert compute_se(data=interval | {"level": 0.9}) == pytest.approx(2 / Z90)
    assert compute_se(data={"estimate": -2, "p_value": 0.05}) == pytest.approx(2 / Z95)
    assert compute_se(data=ARMS) == pytest.approx(math.sqrt(polygamma(1, [11, 21, 6, 21]).sum()))
    ratio = {"estimate": 2, "lower": 1, "upper": 4}
    assert compute_se(data=ratio, scale="ratio") == pytest.approx(math.log(2) / Z95)


def test_ratio_requires_explicit_scale(tmp_path):
    data = {"estimate": "0.90", "lower": "0.70", "upper": "1.16"}
    assert "add `scale: ratio`" in capture_error(evaluate_table, data=data, prior=NORMAL)
    assert evaluate_table(data=data, prior=NORMAL, scale="difference")["data_estimate"][0] == 0.9
    table = write_file(tmp_path, "trial,HR,p\na,0.9,0.4\n")
    assert "add `scale: ratio`" in capture_error(
        evaluate_effects, table, estimate="HR", p_value="p"
    )
    results = evaluate_table(data=data, prior={"median": 0.8, "log_sd": 0.5}, scale="ratio")
    assert results["prior_upper"][0] == pytest.approx(0.8 * math.exp(0.5 * Z95))


@pytest.mark.parametrize(
    ("model", "claim", "expected"),
    [
        ("effect", None, "above 0"),
        ("effect", {"below": 2}, "below 2"),
        ("effect", {"within": 0.2}, "within 0.2"),
        ("effect", "none", None),
        ("edge", None, "present"),
        ("edge", {"state": "absent"}, "absent"),
    ],
)
def test_claim_forms(model, claim, expected):
    prior = NORMAL if model == "effect" else {"probability": 0.5}
    assert evaluate_table(model, data=DATA[model], prior=prior, claim=claim)["claim"][0] == expected


def test_verdict_uses_claim_probability_and_alternatives():
    keys = {"data": {"estimate": 5, "se": 1}, "prior": {"mean": 0, "sd": 10}}
    assert evaluate_table(**keys, claim={"above": 4})["verdict"][0] == "unsupported"
    assert evaluate_table(**keys)["robust_to_alternatives"][0]
    assert not evaluate_table(**keys, alternatives={"Firm": {"mean": 0, "sd": 0.1}})[
        "robust_to_alternatives"
    ][0]
    assert (
        evaluate_table(**keys, claim={"above": 3, "probability": 0.8})["verdict"][0]
        == "data-driven"
    )


def test_reported_compares_to_typed_precision():
    reported = {"posterior_mean": "0.50", "posterior_sd": "0.700"}  # it is 0.707
    checks = evaluate_analysis(data=DATA["effect"], prior=NORMAL, reported=reported).reported
    assert [check.matches for check in checks] == [True, False]


@pytest.mark.parametrize("name", ["NO", "nan", "007", "1-Mar", "1e5", "null", "2020-01-01", "1:30"])
def test_scalars_stay_text(tmp_path, name):
    assert (
        evaluate_text(tmp_path, SPEC.replace("name: A", f"name: {name}")).table["item"][0] == name
    )


@pytest.mark.parametrize(
    "text",
    [
        SPEC.encode("utf-8-sig"),
        SPEC.replace("\n", "\r\n"),
        f"---\ntitle:\nauthors: Example Lab\n{SPEC}    note: ~\n...\n",
        SPEC.replace("0.5", '"5e-1"').replace("effect", "Effect"),
        SPEC.replace("{mean: 0, sd: 1}", "{<<: {mean: 0, sd: 9}, sd: &one 1}").replace(
            "te: 1", "te: *one"
        ),
    ],
)
def test_yaml_variants_give_same_result(tmp_path, text):
    assert evaluate_text(tmp_path, text).table["posterior_mean"][0] == pytest.approx(0.8)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            "sd: 1",
            "sdd: 1",
            "line 4, analyses[1].prior.sdd: unknown key `sdd`.\n  Fix: Did you mean 'sd'",
        ),
        (
            "se: 0.5",
            "se: -0.5",
            "line 5, analyses[1].data.se: a standard error cannot be negative (found '-0.5')",
        ),
        ("sd: 1", "sd: 1, measure: risk_ratio", "`measure` needs two arms' counts"),
        ("se: 0.5", "se: 0", "a standard error of 0 cannot be used"),
        ("se: 0.5", "se: .inf", "an infinite value cannot be used"),
        ("se: 0.5", "se: nan", "expected a number"),
        ("se: 0.5", "se: 1e200", "exceeds the limit"),
        ("se: 0.5", "se: 0,5", "type numbers with a decimal point"),
        ("se: 0.5", "se:0.5", "Put a space after the colon"),
        ("se: 0.5", "se: ", "no value is given"),
        ("se: 0.5", "se: 0.5, p_value: 0.1", "not a valid combination"),
        ("se: 0.5", "lower: 2, upper: 3", "outside its interval"),
        ("se: 0.5", "table: gone.csv", "there is no such file (found 'gone.csv')"),
        ("se: 0.5", "table: ~nobody-here.csv", "there is no such file"),
        ("se: 0.5", "table: .", "not a regular file"),
        ("se: 0.5", "table: data\\x.csv", "Separate directories with /"),
        ("se: 0.5", 'table: "data\\x.csv"', "Separate directories with /"),
        ("se: 0.5", "se: 1, where: {a: b}", "`where` needs a `table`"),
        ("{mean: 0, sd: 1}", "[0, 0.16]", "expected a mapping"),
        ("{mean: 0, sd: 1}", "N(0, 0.16)", "expected a mapping"),
        ("    prior: {mean: 0, sd: 1}\n", "", "needs either a `prior` or a `posterior`"),
        ("effect", "efect", "Did you mean 'effect'"),
        ("    data", "\tdata", "line 5: this is not valid YAML"),
        ("name: A", "name:\xa0A", "no-break space"),
        ("name: A", "name: !!python/name:os.getcwd", "tags are not read"),
        ("name: A", "name: *A", "names no earlier anchor"),
        ("name: A", 'name: "\\0"', "control character"),
        ("analyses:", "```yaml\nanalyses:", "Remove the code fence"),
        ("analyses:", "title: A\n---\nanalyses:", "a second YAML document"),
        ("analyses:", "settings: {interval: 95}\nanalyses:", "settings.interval"),
        ("0.5}\n", "0.5}\n" + SPEC.split("\n", 1)[1], "another analysis has this name"),
        (SPEC, "# nothing", "the spec is empty"),
    ],
)
def test_error_has_location_and_fix(tmp_path, old, new, expected):
    assert expected in capture_error(evaluate_text, tmp_path, SPEC.replace(old, new))


def test_non_utf8_spec_is_rejected(tmp_path):
    message = capture_error(
        evaluate_text, tmp_path, SPEC.replace("name: A", "name: É").encode("cp1252")
    )
    assert "line 2: the spec is not UTF-8 text" in message


def test_errors_are_reported_together(tmp_path):
    write_file(tmp_path, "gene,estimate,se\na,x,1\nb,1,-1\n")
    text = f"""\
titel: A
{SPEC.replace("sd: 1", "sd: -1").replace("0.5", "-2")}\
  - {{name: B, model: effect, prior: {{mean: 0, sd: 1}}, data: {{table: table.csv}}}}
  - {{name: C, model: rate, data: {{evnts: 1}}}}
"""
    with pytest.raises(priorlens.InputError) as raised:
        evaluate_text(tmp_path, text)
    locations = {(p.location.file[-4:], p.location.line, p.value) for p in raised.value.problems}
    assert locations == {
        ("yaml", 1, None),
        ("yaml", 5, "-1"),
        ("yaml", 6, "-2"),
        (".csv", 2, "x"),
        (".csv", 3, "-1"),
        ("yaml", 8, None),
    }
    assert len(raised.value.problems) == 7


def test_null_probability_adds_point_mass():
    row = evaluate_table(data=DATA["effect"], prior=NORMAL | {"null_probability": 0.5})
    # The estimate of 1 is N(0, 1) under the null, and N(0, 2) otherwise.
    bayes_factor = math.exp(0.25) / math.sqrt(2)
    assert row["null_probability"][0] == pytest.approx(1 / (1 + bayes_factor))
    assert "a null probability of 1" in capture_error(
        evaluate_table, data=DATA["effect"], prior=NORMAL | {"null_probability": 1}
    )
