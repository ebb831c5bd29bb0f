import getpass
import hashlib
import json
import os
import shutil
import subprocess
import tempfile
import zipfile

import pytest
from rocrate.rocrate import ROCrate

from priorlens import limits
from support.documents import ROOT, extract_pdf_words, run_cli, write_spec
from support.records import read_entries, write_zip

ROWS = "gene,y,se\nA,0.1,0.5\n=B,1.5,0.3\nC,NA,0.3\n"
SPEC = """\
title: Kept for ever  # a comment
authors: [Example Lab]
analyses:
  - name: Genes
    model: effect
    data: {{table: &rows "{directory}/rows.csv", estimate: y, se: se}}
    prior:
      table: pilot/rows.csv
      mean: y
      sd: se
    note: Our own words.
  - name: Again
    model: effect
    data: {{table: *rows, estimate: y, se: se}}
    prior: {{mean: 0, sd: 1}}
"""
FIXED_DATE_ENV = os.environ | {"SOURCE_DATE_EPOCH": "1700000000"}


def write_project(directory):
    write_spec(directory, ROWS, "rows.csv")
    write_spec(directory / "pilot", "gene,y,se\nA,0.6,0.2\n=B,0.2,1\n", "rows.csv")
    return write_spec(directory, SPEC.format(directory=directory))


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    """A record whose original inputs have been deleted."""
    directory, target = (
        tmp_path_factory.mktemp("private"),
        tmp_path_factory.mktemp("kept") / "r.zip",
    )
    assert (
        run_cli("archive", write_project(directory), "-o", target, env=FIXED_DATE_ENV).returncode
        == 0
    )
    shutil.rmtree(directory)
    return target


def test_archive_is_reproducible_from_any_directory(record, tmp_path):
    assert run_cli("verify", record, cwd=tmp_path).returncode == 0
    assert not list(tmp_path.iterdir())
    write_project(tmp_path / "elsewhere")
    environment = FIXED_DATE_ENV | {"TZ": "Asia/Tokyo"}
    run_cli("archive", "elsewhere/spec.yaml", "-o", "again.zip", cwd=tmp_path, env=environment)
    assert read_entries(tmp_path / "again.zip") == read_entries(record)
    assert (tmp_path / "again.zip").read_bytes() == record.read_bytes()


def test_archive_is_complete_and_holds_no_local_paths(record, tmp_path):
    files = read_entries(record)
    assert {
        "README.txt",
        "results.csv",
        "columns.csv",
        "inputs/rows.csv",
        "inputs/2/rows.csv",
    } <= set(files)
    assert b'{table: &rows "inputs/rows.csv"' in files["spec.yaml"]
    assert b"# a comment" in files["spec.yaml"]
    assert b"conflict_level: 0.05" in files["spec-with-defaults.yaml"]
    for private in (str(record.parents[1]), str(ROOT), f"/{getpass.getuser()}/", ".priorlens-"):
        assert [name for name, content in files.items() if private.encode() in content] == []
    shutil.unpack_archive(record, tmp_path)
    subprocess.run(["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=tmp_path, check=True)
    for name in ("audit", "methods", "record"):
        assert "Our own words." in extract_pdf_words(tmp_path / f"{name}.pdf")
    assert hashlib.sha256(ROWS.encode()).hexdigest() in (tmp_path / "record.html").read_text()
    crate = ROCrate(tmp_path)
    assert crate.name == "Kept for ever"
    assert {e.id for e in crate.data_entities} == set(files) - {
        "SHA256SUMS",
        "ro-crate-metadata.json",
    }


@pytest.mark.skipif(not shutil.which("verapdf"), reason="no veraPDF")
def test_archive_pdfs_conform_to_pdf_a(record, tmp_path):
    shutil.unpack_archive(record, tmp_path)
    command = ["verapdf", "--format", "text", *tmp_path.rglob("*.pdf")]
    assert (
        subprocess.run(command, capture_output=True, text=True, check=False).stdout.count("PASS")
        == 3
    )


def test_verify_names_each_changed_added_or_removed_file(record, tmp_path, run_command):
    files = read_entries(record)
    for name in files:
        remaining = {other: content for other, content in files.items() if other != name}
        for changed in (files | {name: files[name] + b"\n"}, remaining):
            status, text = run_command("verify", write_zip(changed, tmp_path / "changed.zip"))
            assert status == 1
            assert f"\n{name} " in text
    status, text = run_command(
        "verify", write_zip(files | {"../extra": b""}, tmp_path / "changed.zip")
    )
    assert (status, "../extra was added" in text) == (1, True)


def test_verify_fails_on_changed_results_with_valid_hashes(record, tmp_path, run_command):
    files = read_entries(record)
    assert b",0.531034" in files["results.csv"]
    files["results.csv"] = files["results.csv"].replace(b",0.531034", b",0.531134")
    status, text = run_command("verify", write_zip(files, tmp_path / "r.zip", rehash=True))
    assert status == 1
    assert "no longer recompute" in text
    assert "posterior_mean in Genes, A" in text


def test_verify_refuses_newer_format(record, tmp_path, run_command):
    files = read_entries(record) | {"record.json": json.dumps({"format": 3}).encode()}
    status, text = run_command("verify", write_zip(files, tmp_path / "r.zip", rehash=True))
    assert (status, "newer version" in text) == (2, True)


def test_verify_refuses_newer_method(record, tmp_path, run_command):
    files = read_entries(record)
    description = json.loads(files["record.json"]) | {"method_revision": 99}
    files["record.json"] = json.dumps(description).encode()
    status, text = run_command("verify", write_zip(files, tmp_path / "r.zip", rehash=True))
    assert (status, "revision 99" in text) == (2, True)


def test_verify_and_diff_cover_further_tables(record, tmp_path, run_command):
    files = read_entries(record)
    files["sensitivity.csv"] = files["sensitivity.csv"].replace(b",0.531034", b",0.531134")
    changed = write_zip(files, tmp_path / "r.zip", rehash=True)
    for arguments in (("verify", changed), ("diff", changed, record)):
        status, text = run_command(*arguments)
        assert (status, "sensitivity.csv" in text) == (1, True)
        assert "posterior_mean in Genes, A, stated: 0.5311345 -> 0.5310345" in text


def test_verify_reads_only_listed_inputs(record, tmp_path, run_command):
    outside, files = write_spec(tmp_path, ROWS, "rows.csv"), read_entries(record)
    files["spec.yaml"] = files["spec.yaml"].replace(b"inputs/rows.csv", bytes(outside))
    status, text = run_command("verify", write_zip(files, tmp_path / "r.zip", rehash=True))
    assert (status, "not one of its inputs" in text) == (1, True)


def test_verify_refuses_oversized_and_invalid_zips(record, tmp_path, run_command, monkeypatch):
    (tmp_path / "cut.zip").write_bytes(record.read_bytes()[:5000])
    for path in (
        tmp_path / "cut.zip",
        tmp_path / "absent.zip",
        write_zip({"a": b""}, tmp_path / "a.zip"),
    ):
        assert run_command("verify", path)[0] == 2
    assert run_command("archive", write_project(tmp_path), "-o", tmp_path / "a.zip")[0] == 2
    assert read_entries(tmp_path / "a.zip") == {"a": b""}
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10_000)
    assert "unpacks to more than 10,000 bytes" in run_command("verify", record)[1]


def test_verify_finds_inputs_of_hashes_only_record(tmp_path, run_command):
    directory, record = tmp_path / "data", tmp_path / "r.zip"
    assert run_command("archive", write_project(directory), "-o", record, "--hashes-only")[0] == 0
    assert not [name for name in read_entries(record) if name.startswith("inputs")]
    assert run_command("verify", record)[0] == 2
    assert run_command("verify", record, "--inputs", directory)[0] == 0
    (directory / "rows.csv").write_text(ROWS + "D,1,1\n")
    status, text = run_command("verify", record, "--inputs", directory)
    assert (status, "rows.csv" in text) == (1, True)


def test_diff_lists_verdicts_first(record, tmp_path, run_command):
    spec = write_project(tmp_path)
    assert run_command("diff", record, spec) == (0, "Nothing changed.\n")
    assert run_command("diff", record, record)[0] == 0
    spec.write_text(spec.read_text().replace("Our own", "Other"))
    assert (
        "No verdict changed.\nSpec changed:\n  analyses[Genes].note"
        in run_command("diff", record, spec)[1]
    )
    (tmp_path / "pilot/rows.csv").write_text("gene,y,se\nA,0.6,2\n=B,0.2,1\n")
    (tmp_path / "rows.csv").write_text(ROWS.replace("C,NA", "D,NA"))
    status, text = run_command("diff", record, spec)
    assert status == 1
    assert text.startswith("Verdicts changed (1):\n  Genes, A: prior-dominated -> unsupported\n")
    assert "Rows removed (2):\n  Genes, C" in text
    assert "Inputs changed:\n  analyses[Genes].data.table: rows.csv" in text


def test_corrupt_results_fail_verify_and_diff(record, tmp_path, run_command):
    """Bytes inside the compressed stream are changed, so it cannot be decompressed."""
    with zipfile.ZipFile(record) as archive:
        offset = archive.getinfo("results.csv").header_offset + 400
    content = record.read_bytes()
    (path := tmp_path / "r.zip").write_bytes(content[:offset] + bytes(40) + content[offset + 40 :])
    status, text = run_command("verify", path)
    assert (status, "results.csv has changed" in text) == (1, True)
    files = read_entries(record)
    files["results.csv"] = files["results.csv"].replace(b",0.531034", b",0.531134")
    for changed in (path, write_zip(files, tmp_path / "edited.zip")):
        assert run_command("diff", record, changed)[0] == 2


def test_verify_leaves_no_temporary_file(record, tmp_path, run_command, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert run_command("verify", record)[0] == 0
    assert list(tmp_path.iterdir()) == []
