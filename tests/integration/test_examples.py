"""The example specs, the schema and the generated pages."""

import re
import runpy
import shutil

import jsonschema
import pytest
import yaml
from polars.testing import assert_frame_equal

import priorlens
from priorlens import limits
from priorlens.evaluation.schema import build_json_schema, dump_spec_with_defaults
from priorlens.models import MODELS
from support.inputs import EXAMPLES, ROOT

_OUTLIER = "DESeq2 withheld the p-value (a count outlier)"
EXPECTED_EXCLUSIONS = {"deseq2": {_OUTLIER}}
SPECS = sorted(EXAMPLES.glob("*.yaml"))


@pytest.fixture(scope="module")
def validator():
    jsonschema.Draft202012Validator.check_schema(schema := build_json_schema())
    return jsonschema.Draft202012Validator(schema)


def load_yaml(path):
    return yaml.safe_load(path.read_text("utf-8"))


@pytest.mark.parametrize("path", SPECS, ids=lambda path: path.stem)
def test_example_matches_schema_and_round_trips(path, validator, monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    result = priorlens.evaluate(path)
    completed = yaml.safe_load(yaml.safe_dump(dump_spec_with_defaults(result.evaluation)))
    assert [*validator.iter_errors(load_yaml(path)), *validator.iter_errors(completed)] == []
    assert_frame_equal(priorlens.evaluate(completed).table, result.table)
    assert set(result.table["reason"].drop_nulls()) == EXPECTED_EXCLUSIONS.get(path.stem, set())


def test_every_model_has_an_example():
    assert {analysis["model"] for path in SPECS for analysis in load_yaml(path)["analyses"]} == set(
        MODELS
    )


@pytest.mark.parametrize("change", [{"priors": {}}, {"model": "efect"}, {"prior": [0, 1]}])
def test_schema_rejects_invalid_specs(validator, change):
    spec = load_yaml(EXAMPLES / "effect.yaml")
    spec["analyses"][0] |= change
    assert not validator.is_valid(spec)


def test_simulation_scripts_write_every_data_file(tmp_path):
    for script in (EXAMPLES / "data").glob("simulate*.py"):
        runpy.run_path(shutil.copy(script, tmp_path), run_name="__main__")
    generated, committed = (
        {path.name: path.read_bytes() for path in directory.glob("simulated-*")}
        for directory in (tmp_path, EXAMPLES / "data")
    )
    assert generated.keys() == committed.keys()
    assert [name for name in committed if generated[name] != committed[name]] == []


def test_generated_pages_are_current():
    for name, text in runpy.run_path(ROOT / "docs" / "generate.py")["render_pages"]().items():
        assert (ROOT / "docs" / name).read_text("utf-8") == text, "run docs/generate.py"


def test_docs_list_every_limit():
    page = (ROOT / "docs" / "inputs.md").read_text("utf-8").split("## Limits")[1]
    documented = {float(number.replace(",", "")) for number in re.findall(r"\d[\d,e]*\d|\d", page)}
    assert {
        name for name in dir(limits) if name.isupper() and vars(limits)[name] not in documented
    } == set()
