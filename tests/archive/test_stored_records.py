"""Records made by released versions, which every later version must verify."""

import io
import shutil

import polars as pl
import pytest

from priorlens.models import MODELS
from support.documents import ROOT
from support.records import read_entries, write_zip

RECORDS = {path.stem: path for path in sorted(ROOT.glob("tests/records/format-*.zip"))}

EXPECTED_REASONS = {
    "format-1": ["data_share is given"],
    "format-1-claims": ["exact binomial", "Tight prior: prior-dominated -> joint"],
    "format-1-draws": ["Tail, mu: joint -> not-assessed", "draws are in conflict"],
    "format-1-genes": ["Student t likelihood", "lfcShrink", "false discovery rate"],
    "format-1-refused": ["'Wrong unit' is now refused", "'Hits only' is now refused"],
    "format-1-tables": ["exact binomial", "failed its caller's filter"],
}


def read_results(files):
    return pl.read_csv(io.BytesIO(files["results.csv"]), infer_schema=False)


def replace_value(files, analysis, column, value):
    """Changes the analysis's first row in results.csv."""
    results = read_results(files)
    results[results["analysis"].index_of(analysis), column] = value
    return files | {"results.csv": results.write_csv().encode()}


def test_stored_records_cover_every_model():
    models = {
        model for path in RECORDS.values() for model in read_results(read_entries(path))["model"]
    }
    assert models == set(MODELS)


@pytest.mark.parametrize("name", RECORDS)
def test_verify_accepts_stored_record(name, run_command):
    status, text = run_command("verify", RECORDS[name])
    assert status == 0, text
    assert [reason for reason in EXPECTED_REASONS.get(name, ()) if reason not in text] == []
    assert ("priorlens 0.1.0 made this record" in text) == name.startswith("format-1")


@pytest.mark.parametrize(
    ("name", "analysis", "column", "value"),
    [
        ("format-1", "Mice", "posterior_mean", "0.3"),
        ("format-2", "limma", "posterior_mean", "1.5"),
        ("format-1-claims", "Effect", "verdict", "data-driven"),
        ("format-1-claims", "Variant", "posterior_probability", "0.5"),
        ("format-1-draws", "Weak prior", "posterior_mean", "1.5"),
        ("format-1-genes", "DESeq2", "posterior_mean", "1.5"),
        ("format-1-refused", "Effect", "posterior_mean", "0.6"),
        ("format-1-tables", "Rates", "posterior_probability", "0.5"),
        ("format-1-tables", "Panel", "posterior_probability", "0.5"),
        ("format-1-tables", "Edges", "verdict", "prior-suppressed"),
        ("format-1-genes", "limma", "data_estimate", "1.5"),
    ],
)
def test_verify_rejects_changed_result(name, analysis, column, value, tmp_path, run_command):
    files = replace_value(read_entries(RECORDS[name]), analysis, column, value)
    status, text = run_command("verify", write_zip(files, tmp_path / "r.zip"))
    assert (status, "results.csv has changed" in text) == (1, True)
    status, text = run_command("verify", write_zip(files, tmp_path / "r.zip", rehash=True))
    assert status == 1
    assert any(analysis in line and f" {value} -> " in line for line in text.splitlines())


def test_verify_rejects_old_spec_that_was_never_valid(tmp_path, run_command):
    files = read_entries(RECORDS["format-1-refused"])
    files["spec.yaml"] = files["spec.yaml"].replace(b"sd: 0.2", b"sd: -0.2")
    status, text = run_command("verify", write_zip(files, tmp_path / "r.zip", rehash=True))
    assert (status, "spec.yaml, line 4" in text) == (1, True)


def test_diff_reads_stored_record(tmp_path, run_command):
    shutil.unpack_archive(RECORDS["format-1"], tmp_path)
    spec = tmp_path / "spec.yaml"
    spec.write_text(spec.read_text().replace("events: 5", "events: 0"))
    status, text = run_command("diff", RECORDS["format-1"], spec)
    assert status == 1
    assert "\n  Mice: data-driven -> unsupported\n" in text
    assert "analyses[Mice].data.events: 5.0 -> 0.0" in text
