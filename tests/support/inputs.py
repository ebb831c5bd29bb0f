"""Builds small specs and files for the input tests."""

import csv
import gzip
import io
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter

import priorlens

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "specs"
FROM_R = ROOT / "tests/io/adapters/from_r"
SHARED = ROOT.parent / "shared" / "data"
NORMAL = {"mean": 0, "sd": 1}
FORMATS = ("csv", "tsv", "gzip", "xlsx", "parquet", "polars", "pandas")


def evaluate_analysis(model="effect", **keys):
    return priorlens.evaluate({"analyses": [{"name": "A", "model": model, **keys}]})


def evaluate_table(model="effect", **keys):
    return evaluate_analysis(model, **keys).table


def evaluate_effects(table, prior=NORMAL, **data):
    return evaluate_table(data={"table": table, **data}, prior=prior)


def capture_error(function, *arguments, **keys):
    with pytest.raises(priorlens.InputError) as exception_info:
        function(*arguments, **keys)
    return str(exception_info.value)


def write_file(directory, content, name="table.csv"):
    path = directory / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
    return path


def save_table(kind, directory, rows, name="table"):
    """Convert rows, of which the first is the header, to a value for `table`."""
    path = directory / f"{name}.{kind}"
    columns = {title: list(cells) for title, *cells in zip(*rows, strict=True)}
    if kind == "xlsx":
        return write_workbook(path, Results=rows)
    if kind == "pandas":
        return pytest.importorskip("pandas").DataFrame(columns)
    if kind == "polars":
        return pl.DataFrame(columns, strict=False)
    if kind == "parquet":
        pl.DataFrame(columns, strict=False).write_parquet(path)
        return path
    text = io.StringIO()
    csv.writer(text, delimiter="\t" if kind == "tsv" else ",").writerows(rows)
    content = text.getvalue().encode()
    return write_file(directory, gzip.compress(content) if kind == "gzip" else content, path.name)


def get_shared_path(name):
    if not (SHARED / name).exists():
        pytest.skip("the shared data directory is absent")
    return SHARED / name


def make_vcf(*records, samples=("T", "N")):
    """Each record is "POS REF ALT FORMAT" and one cell a sample."""
    lines = [
        "##fileformat=VCFv4.2",
        "##contig=<ID=chr1>",
        '##FORMAT=<ID=AD,Number=R,Type=Integer,Description="">',
        '##FORMAT=<ID=RD,Number=1,Type=Integer,Description="">',
        '##FORMAT=<ID=DP,Number=1,Type=Integer,Description="">',
        "\t".join(["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *samples]),
    ]
    for position, ref, alt, *cells in map(str.split, records):
        lines.append("\t".join(["chr1", position, ".", ref, alt, ".", "PASS", ".", *cells]))
    return "\n".join(lines) + "\n"


def make_cmdstan_csv(values, warmup=0):
    settings = f"# num_warmup = {warmup}\n# save_warmup = {str(bool(warmup)).lower()}\n# thin = 1\n"
    rows = [f"-1,0,{value:.5f},{-value:.5f},0\n" for value in values]
    rows.insert(warmup, "# Adaptation terminated\n")
    header = "lp__,divergent__,theta.1,theta.2,lprior\n"
    return f"# stan_version_major = 2\n# method = sample\n{settings}{header}{''.join(rows)}# done\n"
