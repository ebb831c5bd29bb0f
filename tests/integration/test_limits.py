"""Oversized input is refused quickly, in little memory."""

import gzip
import json
import subprocess
import sys

import pytest
import xlsxwriter

from priorlens import limits
from support.inputs import (
    capture_error,
    evaluate_effects,
    evaluate_table,
    make_vcf,
    save_table,
    write_file,
)

CHILD_SCRIPT = """
import json, resource, sys, priorlens
resource.setrlimit(resource.RLIMIT_CPU, (15, 15))
resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
messages = []
for spec in sys.argv[1:]:
    try:
        messages.append(repr(priorlens.evaluate(spec)))
    except priorlens.InputError as error:
        messages.append(str(error))
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(json.dumps([messages, int(peak.split()[1])]))
"""
ROWS = [["gene", "estimate", "se"], *([f"g{index}", 1, 1] for index in range(20))]


def make_spec(table, keys=""):
    analysis = f"name: A, model: effect, prior: {{mean: 0, sd: 1}}, data: {{table: {table}{keys}}}"
    return f"analyses: [{{{analysis}}}]"


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_expanding_inputs_are_rejected_within_memory_limit(tmp_path):
    header = gzip.compress(b"gene,estimate,se\n" + b"a,1,1\n" * 30_000)
    write_file(tmp_path, header + gzip.compress(b"7" * 10_000_000) * 300, "line.gz")
    write_file(tmp_path, header + gzip.compress(b"a,1,1\n" * 1_000_000) * 31, "rows.gz")
    write_file(tmp_path, gzip.compress(b"7" * 10_000_000) * 300, "sets.gz")
    write_file(tmp_path, gzip.compress(b"s\t\tg\n" * 1_000_000) * 15, "many-sets.gz")
    write_file(tmp_path, gzip.compress(b"s\t" + b"\tg" * 500_000 + b"\n") * 101, "wide-sets.gz")
    vcf_header, record = make_vcf("1 A G AD 9,1", samples="T").encode().split(b"\nchr1")
    records = gzip.compress((b"chr1" + record) * 100_000) * 102
    write_file(tmp_path, gzip.compress(vcf_header + b"\n") + records, "calls.gz")
    write_file(tmp_path, "gene,estimate,se\na,1,1\n")
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ROWS[0])
        sheet.write("XFD1048576", 1)
    aliases = "".join(f"k{index}: &k{index} [{f'*k{index - 1},' * 9}]\n" for index in range(1, 12))
    expected = {
        f"k0: &k0 x\n{aliases}": "aliases expanded",
        "a: " + "[" * 500_000: "nested more than",
        "a: &a [*a]": "no earlier anchor",
        "#" * (limits.MAX_SPEC_BYTES + 1): "the spec is larger than",
        make_spec("line.gz"): "a line is longer than",
        make_spec("rows.gz"): "the table has more than 30,000,000 rows",
        make_spec("far.xlsx"): "a sheet spans more than",
        make_spec("table.csv", ", gene_sets: sets.gz, correlation: 0"): "a line is longer than",
        make_spec("table.csv", ", gene_sets: many-sets.gz, correlation: 0"): "1,000,000 lines",
        make_spec("table.csv", ", gene_sets: wide-sets.gz, correlation: 0"): "100,000,000 bytes",
        make_spec("calls.gz"): "the VCF gives more than 10,000,000 rows",
        make_spec("/dev/zero"): "not a regular file",
    }
    specs = [write_file(tmp_path, text, f"{index}.yaml") for index, text in enumerate(expected)]
    run = subprocess.run(
        [sys.executable, "-c", CHILD_SCRIPT, *specs], capture_output=True, timeout=90
    )
    assert run.returncode == 0, run.stderr
    messages, kilobytes = json.loads(run.stdout)
    for message, fragment in zip(messages, expected.values(), strict=True):
        assert fragment in message
    assert kilobytes < 700_000


@pytest.mark.parametrize(
    ("limit", "kind"),
    [
        ("MAX_UNPACKED_BYTES", "csv"),
        ("MAX_UNPACKED_BYTES", "gzip"),
        ("MAX_WORKBOOK_BYTES", "xlsx"),
        ("MAX_WORKBOOK_CELLS", "xlsx"),
        ("MAX_TABLE_ROWS", "csv"),
        ("MAX_TABLE_ROWS", "parquet"),
        ("MAX_TABLE_CELLS", "csv"),
        ("MAX_COLUMNS", "csv"),
    ],
)
def test_table_limit_is_enforced(tmp_path, monkeypatch, limit, kind):
    table = save_table(kind, tmp_path, ROWS)
    monkeypatch.setattr(limits, limit, 2)
    assert "more than" in capture_error(evaluate_effects, table)


def test_vcf_row_limit_is_enforced(tmp_path, monkeypatch):
    pytest.importorskip("cyvcf2")
    monkeypatch.setattr(limits, "MAX_VCF_ROWS", 1)
    data = {"table": write_file(tmp_path, make_vcf("1 A G AD 9,1", "2 A G AD 9,1", samples="T"))}
    keys = {"noise": {"alpha": 1, "beta": 9}, "prior": {"probability": 0.1}}
    assert "more than 1 rows" in capture_error(evaluate_table, "variant", data=data, **keys)


def test_recursive_mapping_is_rejected():
    prior = {}
    prior["if_missing"] = prior
    assert "nested more than" in capture_error(evaluate_table, data={}, prior=prior)
