"""A record holds only what its analyses read."""

import gzip
import hashlib
import io
import json

import numpy as np
import polars as pl
import pytest
import yaml

import priorlens.api
from priorlens.archive.extracts import InputUsage
from priorlens.binding.input_files import InputFiles
from support.documents import SPECS
from support.draws import write_cmdstan, write_netcdf
from support.inputs import write_workbook
from support.records import read_entries

SECRET = "Zzyzx"
HEADER = ["id", f"patient_{SECRET}", "site", "y", "se", "unused"]
ROWS = [
    ["a", f"{SECRET} one", "north", 0.30000000000000004, 0.5, 987654.25],
    ["b", f"{SECRET}, two", "north", 1.5, 0.3, 987654.25],
    [f"{SECRET}3", SECRET, f"south {SECRET}", 987654.25, 0.3, 987654.25],
]
DATA = {"where": {"site": "north"}, "estimate": "y", "se": "se"}
EFFECT = {"model": "effect", "prior": {"mean": 0, "sd": 1}}
DRAWS = np.random.default_rng(0).normal(1, 0.3, (2, 300))


def unpack(content):
    """The bytes, with gzip, zip and Parquet compression undone."""
    if content.startswith(b"\x1f\x8b"):
        return gzip.decompress(content)
    if content.startswith(b"PAR1"):
        return pl.read_parquet(content).write_csv().encode()
    if content.startswith(b"PK"):
        return b"".join(map(unpack, read_entries(io.BytesIO(content)).values()))
    return content


def assert_no_secret(content):
    assert SECRET.encode() not in unpack(content)
    assert b"987654" not in unpack(content)


def evaluate_with_extracts(spec, directory):
    """Returns the extracts' bytes, after checking that they give the same tables."""
    usage, inputs = InputUsage(), InputFiles(spec.parent)
    inputs.on_read = usage.add
    expected = priorlens.api.evaluate_with_inputs(spec, inputs)
    (directory := directory / "extracts").mkdir()
    paths = {}
    for index, path in enumerate(dict.fromkeys(path.resolve() for _, path in inputs.read)):
        if usage.can_extract(path):
            paths[path] = directory / f"{index}-{usage.choose_file_name(path)}"
            usage.write_extract(path, paths[path])

    def locate(name):
        return paths.get(path := (spec.parent / name).resolve(), path)

    actual = priorlens.api.evaluate_with_inputs(spec, InputFiles(spec.parent, locate))
    assert actual.table.equals(expected.table)
    assert {name: table.rows() for name, table in actual.tables.items()} == {
        name: table.rows() for name, table in expected.tables.items()
    }
    return [path.read_bytes() for path in paths.values()]


def write_analyses(directory, *analyses):
    named = [{"name": f"A{index}", **analysis} for index, analysis in enumerate(analyses)]
    (spec := directory / "spec.yaml").write_text(yaml.safe_dump({"analyses": named}))
    return spec


def extract_one(directory, *analyses):
    [content] = evaluate_with_extracts(write_analyses(directory, *analyses), directory)
    assert_no_secret(content)
    return content


@pytest.mark.parametrize("spec", sorted(SPECS.glob("*.yaml")), ids=lambda path: path.stem)
def test_extracts_of_every_example_give_the_same_results(spec, tmp_path):
    evaluate_with_extracts(spec, tmp_path)


@pytest.mark.parametrize(
    "name", ["t.csv", "t.tsv.gz", "decimal-comma.csv", "utf-16.txt", "t.parquet"]
)
def test_table_extract_drops_unused_columns_and_rows(tmp_path, name):
    frame = pl.DataFrame(ROWS, HEADER, orient="row")
    text = f"# exported by {SECRET}\n" + frame.write_csv(separator="\t")
    frame.write_parquet(tmp_path / "t.parquet")
    frame.write_csv(tmp_path / "t.csv")
    frame.write_csv(tmp_path / "decimal-comma.csv", separator=";", decimal_comma=True)
    (tmp_path / "t.tsv.gz").write_bytes(gzip.compress(text.encode()))
    (tmp_path / "utf-16.txt").write_text(text, "utf-16")
    extract_one(tmp_path, EFFECT | {"data": {"table": name, **DATA}})


@pytest.mark.parametrize("sheet", ["Results", 2])
def test_workbook_extract_drops_other_sheets(tmp_path, sheet):
    sheets = {SECRET: [HEADER, ROWS[2]], "Results": [HEADER, *ROWS], "Later": [[SECRET]]}
    write_workbook(tmp_path / "t.xlsx", **sheets)
    extract_one(tmp_path, EFFECT | {"data": {"table": "t.xlsx", "sheet": sheet, **DATA}})


def test_extract_blanks_cells_that_neither_analysis_read(tmp_path):
    (tmp_path / "t.csv").write_text("id,site,y,z\na,north,1.5,987654\nb,south,987654,2.5\n")
    analyses = [
        EFFECT | {"data": {"table": "t.csv", "where": {"site": site}, "estimate": column, "se": 1}}
        for site, column in (("north", "y"), ("south", "z"))
    ]
    assert extract_one(tmp_path, *analyses) == b"id,site,y,z\na,north,1.5,\nb,south,,2.5\n"


@pytest.mark.parametrize(
    "text",
    [
        "y,weight\n1.5,987654.25\n,987654.25\n2.5,987654.25\n",
        "y;weight\n1,5;987654,25\n2,5;987654,25\n",
        "id,y,weight\na,1.5,987654.25\nb,2.5\nc,0.5,987654.25\n",
    ],
    ids=["a row with no used value", "one column with decimal commas", "a short row"],
)
def test_extract_keeps_irregular_rows(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    extract_one(tmp_path, EFFECT | {"data": {"table": "t.csv", "estimate": "y", "se": 1}})


def test_measurements_extract_drops_other_groups(tmp_path):
    arms = ["drug", "vehicle", SECRET] * 3
    volumes = [987654.25 if arm == SECRET else index**1.5 for index, arm in enumerate(arms)]
    names = [f"{SECRET}{index}" for index in range(9)]
    pl.DataFrame({"name": names, "arm": arms, "volume": volumes}).write_csv(tmp_path / "t.csv")
    groups = {"group": "arm", "treatment": "drug", "control": "vehicle"}
    extract_one(tmp_path, EFFECT | {"data": {"table": "t.csv", "value": "volume", **groups}})


def test_matrix_extracts_drop_other_samples(tmp_path):
    samples = [*"abcdef", SECRET]
    values = np.random.default_rng(0).normal(8, 1, (30, 7))
    matrix = pl.DataFrame(values, samples).insert_column(
        0, pl.Series("gene", [f"G{i}" for i in range(30)])
    )
    matrix.write_csv(tmp_path / "m.csv")
    sheet = {"sample": samples, "arm": [*"TTTCCC", "other"], "donor": [SECRET] * 7}
    pl.DataFrame(sheet).write_csv(tmp_path / "s.csv")
    data = {"matrix": "m.csv", "samples": {"table": "s.csv", "id": "sample"}, "group": "arm"}
    spec = write_analyses(tmp_path, EFFECT | {"data": data | {"treatment": "T", "control": "C"}})
    contents = evaluate_with_extracts(spec, tmp_path)
    assert len(contents) == 2
    for content in contents:
        assert_no_secret(content)


def test_vcf_extract_keeps_only_the_counts_of_the_samples_read(tmp_path):
    pytest.importorskip("cyvcf2")
    lines = [
        "##fileformat=VCFv4.2",
        f"##commandline=call /home/{SECRET}/tumour.bam",
        f"#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT {SECRET} T",
        f"chr1 5 {SECRET} A G 9 PASS NOTE={SECRET} GT:AD:XX 0/1:987654,1:1 0/1:90,10:987654",
        "chr1 9 . A T 9 low . GT:AD 0/0:987654,0 0/1:80,3",
        f"chr2 7 . C {SECRET} 9 PASS . GT:AD 0/0:987654,0 0/1:987654,3",
    ]
    text = "".join(
        (line if line.startswith("##") else line.replace(" ", "\t")) + "\n" for line in lines
    )
    (tmp_path / "t.vcf").write_text(text)
    data = {"table": "t.vcf", "sample": "T", "where": {"chrom": "chr1"}}
    blocks = {"data": data, "noise": {"mean": 0.001, "size": 2000}, "prior": {"probability": 0.1}}
    assert b"0/1" not in extract_one(tmp_path, {"model": "variant", **blocks})


def test_cmdstan_extract_drops_comments_and_unused_variables(tmp_path):
    pytest.importorskip("arviz_stats")
    columns = {"mu": DRAWS[0], "lprior": -(DRAWS[0] ** 2) / 50, SECRET: np.full(300, 987654.25)}
    write_cmdstan(tmp_path / "c.csv", columns, f"file = /home/{SECRET}/data.json", marker_row=100)
    extract_one(tmp_path, {"model": "draws", "data": {"files": "c.csv", "parameters": "mu"}})


def test_netcdf_extract_drops_unused_variables_and_observations_labels(tmp_path):
    pytest.importorskip("arviz_stats")
    by_draw, unused = ("chain", "draw"), np.full(DRAWS.shape, 987654.25)
    write_netcdf(
        tmp_path / "fit.nc",
        {"patient": [f"{SECRET}1", f"{SECRET}2"], "arm": ["low", "high"]},
        posterior={
            "mu": ((*by_draw, "arm"), np.dstack([DRAWS, -DRAWS])),
            SECRET: (by_draw, unused),
        },
        log_prior={"mu": (by_draw, -(DRAWS**2) / 50)},
        log_likelihood={"y": ((*by_draw, "patient"), -(np.dstack([DRAWS, DRAWS]) ** 2))},
        observed_data={"y": (["patient"], unused[:, 0])},
        sample_stats={"diverging": (by_draw, np.zeros(DRAWS.shape, np.int8))},
    )
    content = extract_one(
        tmp_path, {"model": "draws", "data": {"files": "fit.nc", "parameters": "mu"}}
    )
    assert np.float64(987654.25).tobytes() not in content


def test_archive_stores_extracts_unless_told_otherwise(tmp_path, run_command):
    write_workbook(source := tmp_path / "t.xlsx", Results=[HEADER, *ROWS], Hidden=[[SECRET]])
    spec = write_analyses(tmp_path, EFFECT | {"data": {"table": "t.xlsx", **DATA}})
    record = tmp_path / "r.zip"
    assert run_command("archive", spec, "-o", record)[0] == 0
    files = read_entries(record)
    for content in files.values():
        assert_no_secret(content)
    [entry] = json.loads(files["record.json"])["inputs"]
    digest = hashlib.sha256(source.read_bytes()).hexdigest()
    assert (entry["stored"], entry["sha256"]) == ("extract", digest)
    assert run_command("verify", record)[0] == 0
    assert run_command("verify", record, "--inputs", tmp_path)[0] == 0
    assert run_command("diff", record, spec) == (0, "Nothing changed.\n")
    assert run_command("archive", spec, "-o", record, "--whole-inputs")[0] == 0
    assert read_entries(record)["inputs/t.xlsx"] == source.read_bytes()


def test_archive_refuses_extracts_that_change_the_results(tmp_path, run_command):
    """Only the unused column shows that the comma in 1,500 is a decimal one."""
    (tmp_path / "t.tsv").write_text("id\ty\tother\na\t1,500\t0,25\nb\t2,250\t0,5\n")
    spec = write_analyses(tmp_path, EFFECT | {"data": {"table": "t.tsv", "estimate": "y", "se": 1}})
    status, text = run_command("archive", spec, "-o", tmp_path / "r.zip")
    assert (status, "--whole-inputs" in text) == (2, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["spec.yaml", "t.tsv"]
