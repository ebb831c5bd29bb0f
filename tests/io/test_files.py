"""Table formats, dialects and number spellings."""

import bz2
import csv
import gzip
import io
import json
import random
import zipfile

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from priorlens.io.files import read_table
from priorlens.io.numbers import parse_number_columns
from support.inputs import (
    capture_error,
    evaluate_effects,
    evaluate_table,
    save_table,
    write_file,
    write_workbook,
)

CLEAN = "gene,estimate,se\na,-0.5,0.25\nb,1250.5,2\n"
VALUES = [("a", -0.5, 0.25), ("b", 1250.5, 2)]
ROWS = [["gene", "estimate", "se"], *VALUES]


def read_estimates(table, **data):
    return evaluate_effects(table, **data).select("item", "data_estimate", "data_se").rows()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        gzip.compress(CLEAN.encode()),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n,,\n  \n"),
        CLEAN.strip(),
        *(CLEAN.replace(",", separator) for separator in ("\t", ";", "|", " ", ", ")),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("-", "−"),
        CLEAN.replace("-0.5", "0.5-"),
        CLEAN.replace("-0.5", "–0.5").replace("0.25", "０．２５"),
        CLEAN.replace("0.25", "2.5 × 10⁻¹").replace("-0.5", "-5x10^-1"),
        CLEAN.replace("\na", "\n,(log2),[log2]\na"),
        CLEAN.replace("gene,estimate,se", "Gene , ESTIMATE ,S.E."),
        CLEAN.replace("1250.5", '"1,250.5"'),
        CLEAN.replace("1250.5", "1 250.5"),
        CLEAN.replace("0.25", "25%"),
        CLEAN.replace("gene,", ""),
        CLEAN.replace("gene,", "#gene,"),
        CLEAN.replace("\nb", "\n# the second batch, run later, by hand, twice\nb"),
        f"sep=,\n{CLEAN}",
        f"Table S1: results\n\nExported by,the lab\n{CLEAN}",
        f"Details,Values,Values\n{CLEAN}",
        f"```csv\n{CLEAN}```\n",
        "gene;estimate;se\na;-0,5;0,25\nb;1.250,5;2\n",
        "  gene  estimate    se\n     a      -0.5  0.25\n     b    1250.5     2\n",
        '"","gene","estimate","se"\n"1","a",-0.5,0.25\n"2","b",1250.5,2\n',
        'gene,note,estimate,se\na,5" wide,-0.5,0.25\nb,6" wide,1250.5,2\n',
        'gene,note,estimate,se\na,"two\nlines",-0.5,0.25\nb,,1250.5,2\n',
        "gene,estimate,se,note\na,-0.5,0.25\nb,1250.5,2,checked\n",
    ],
)
def test_delimited_reader_accepts_dialect(tmp_path, content):
    assert read_estimates(write_file(tmp_path, content, "results [1] é.txt")) == VALUES


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", "the file is empty"),
        ("gene,estimate,se\n", "no rows below its header"),
        (CLEAN.encode("utf-32"), "Save it as UTF-8"),
        (CLEAN + "\0" * 3 + "\n", "Save it as UTF-8"),
        (bz2.compress(CLEAN.encode()), "only gzip is read"),
        (gzip.compress(CLEAN.encode())[:-9], "corrupt or truncated"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "Save it again as .xlsx"),
        (b"PAR1 and no more", "the Parquet file cannot be read"),
        (b"PK\x03\x04 and no more", "the workbook cannot be read"),
        (CLEAN + "c,0,5,0.1\n", "line 4: this row has more cells"),
        (CLEAN + '"c,1,1\n', "quotation mark"),
        (CLEAN + "Total,1250,2.25\n", "line 4: this row totals those above it"),
        (CLEAN + "gene,estimate,se\n", "line 4, column estimate: this is not a number"),
        (CLEAN + "c,0.5²,1\n", "(found '0.5²')"),
        (CLEAN + "c,(0.5),1\n", "a negative number or a standard error"),
        (CLEAN + "c,<0.1,1\n", "(found '<0.1')"),
        (
            CLEAN + '"c\nd",1,1\n\ne,1,-1\n',
            "line 7, column se: a standard error cannot be negative",
        ),
        (CLEAN + 'c,"0,5",1\n', "mixes decimal commas and decimal points"),
        ("gene\testimate\tse\na\t1,250\t2\n", "comma could mark decimals or thousands"),
        ("gene;estimate;se\na;1.250;0,5\n", "point could mark decimals or thousands"),
        ("gene,estimate,se,se\na,1,2,3\n", "2 columns of this name"),
        ("mean,estimate,se,\na,90,1,0.5\nb,80,2,0.5\n", "header may be shifted left"),
        ("gene  estimate  n  se\na          1     2\nb          1  3  2\n", "no values are given"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_read_table_reports_ambiguous_or_corrupt_file(tmp_path, content, expected):
    assert expected in capture_error(read_estimates, write_file(tmp_path, content))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('id,events,trials\na,"1,200","24,000"\n', 0.05),
        ("id;events;trials\na;1.250;25.500\n", 1250 / 25500),
        ("id\tevents\ttrials\tshare\na\t12\t24.000\t0,5\n", 12 / 24000),
        ("id,events,trials\na,12.000,24.000\n", 0.5),
        ("id,events,trials\na,12.0,2.4e1\n", 0.5),
        ("id,events,trials\na,12,24.000\nb,1,240\n", "decimals or thousands"),
        ("id,events,trials\na,1.5,24\n", "a count must be a whole number"),
        ("id,events,trials\na,25,24\n", "line 2, column events: there are more events than trials"),
    ],
)
def test_parse_numbers_resolves_separators_in_counts(tmp_path, content, expected):
    keys = {"data": {"table": write_file(tmp_path, content)}, "prior": {"alpha": 1, "beta": 1}}
    if isinstance(expected, str):
        assert expected in capture_error(evaluate_table, "proportion", **keys)
    else:
        assert evaluate_table("proportion", **keys)["data_estimate"][0] == pytest.approx(expected)


def test_unusable_row_keeps_order_and_has_reason(tmp_path):
    rows = "a,1,1,5\nb,,1,5\nc,1,0,5\nd,1,Inf,5\n#N/A,,,\n,1,1,5\ng,1,5\nTotal,1,1,5\n"
    actual = evaluate_effects(write_file(tmp_path, f"gene,estimate,se,n\n{rows}"))
    assert actual.select("item", "reason").rows() == [
        ("a", None),
        ("b", "no value for estimate"),
        ("c", "a standard error of 0"),
        ("d", "an infinite value"),
        ("#N/A", "no value for estimate"),
        ("row 6", None),
        ("g", "the row has fewer cells than the header, so its values may have shifted"),
        ("Total", None),
    ]


def test_find_header_ignores_hints_in_data_rows(tmp_path):
    table = write_file(tmp_path, "who,arm,role,x\na,control,label,1\nb,treatment,none,2\n")
    assert read_estimates(table, estimate="x", se=1) == [("a", 1, 1), ("b", 2, 1)]


@pytest.mark.parametrize(
    ("requested", "present"), [("CD4+", "CD4-"), ("q25", "q2.5"), ("-logP", "logP")]
)
def test_find_column_distinguishes_signs_and_points(tmp_path, requested, present):
    table = write_file(tmp_path, f"gene,{present},se\na,1,1\n")
    assert read_estimates(table, estimate=present) == [("a", 1, 1)]
    assert "no such column" in capture_error(read_estimates, table, estimate=requested)


def test_workbook_selects_sheet_by_name_or_number(tmp_path):
    path = write_workbook(tmp_path / "book.xlsx", One=[ROWS[0], ["z", 1, 1]], Two=ROWS)
    assert read_estimates(path, sheet="two") == read_estimates(path, sheet=2) == VALUES
    assert "Choose one with `sheet`: One, Two" in capture_error(read_estimates, path)
    assert "Did you mean 'Two'" in capture_error(read_estimates, path, sheet="Twoo")
    assert "not a workbook" in capture_error(
        read_estimates, write_file(tmp_path, CLEAN), sheet="One"
    )


def test_workbook_skips_notes_title_and_margin(tmp_path):
    rows = [["Table S1"], [], *([None, *row] for row in ROWS)]
    path = write_workbook(tmp_path / "book.csv", Notes=[["About this file"]], Genes=rows)
    assert read_estimates(path) == VALUES
    rows[-1][-1] = -2
    assert "line 5, column se" in capture_error(read_estimates, write_workbook(path, Genes=rows))


def test_workbook_fills_vertically_merged_cells(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        for index, row in enumerate([*ROWS, ["c", 1, 1]]):
            sheet.write_row(index, 0, row)
        sheet.write("D1", "tissue")
        sheet.merge_range("D2:D3", "liver")
        sheet.write("D4", "lung")
    assert read_estimates(tmp_path / "book.xlsx", where={"tissue": "liver"}) == VALUES


def test_workbook_rejects_zipped_csv(tmp_path):
    with zipfile.ZipFile(tmp_path / "table.zip", "w") as archive:
        archive.writestr("table.csv", CLEAN)
    assert "Unzip it" in capture_error(read_estimates, tmp_path / "table.zip")


def test_convert_frame_uses_index_as_id(tmp_path):
    pandas = pytest.importorskip("pandas")
    frame = pandas.read_csv(io.StringIO(CLEAN))
    polars = pl.read_csv(io.StringIO(CLEAN))
    stored = tmp_path / "pandas.parquet"
    metadata = {"pandas": json.dumps({"index_columns": ["gene"]})}
    polars.select("estimate", "se", "gene").write_parquet(stored, metadata=metadata)
    for table in (
        frame.set_index("gene"),
        frame.set_index("gene", drop=False),
        frame.set_index("gene").rename_axis(None),
        frame.convert_dtypes().astype({"gene": "category"}),
        polars.lazy(),
        polars.cast({"gene": pl.Categorical, "se": pl.Float32}),
        stored,
    ):
        assert read_estimates(table) == VALUES
    nested = polars.with_columns(se=pl.concat_list("se"))
    assert "Name a column of text or numbers" in capture_error(read_estimates, nested)


@pytest.mark.parametrize("separator", ",;\t")
def test_delimited_reader_round_trips_csv_module_output(tmp_path, separator):
    rng = random.Random(separator)
    names = ["x" + "".join(rng.choices('ab ,;\t|"\n#é', k=6)) + "x" for _ in range(400)]
    text = io.StringIO()
    rows = [(name, index, 1) for index, name in enumerate(names)]
    csv.writer(text, delimiter=separator).writerows([ROWS[0], *rows])
    assert read_estimates(write_file(tmp_path, text.getvalue())) == rows


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_read_table_loads_only_filtered_columns(tmp_path, kind):
    rows = [list("abcde"), ["x", 1, "0,5", 3, 4], ["y", 5, "NA", 7, 8]]
    path = save_table(kind, tmp_path, rows)
    table = read_table(path, "table", column_filter=lambda header: [header.index("c"), 3])
    assert table.header == tuple("abcde")
    assert "1" not in table.frame.columns
    np.testing.assert_array_equal(parse_number_columns(table, [3, 2]), [[3, 7], [0.5, np.nan]])


def test_read_table_finds_header_of_wide_table_below_comments(tmp_path):
    header = ";".join(f"x{index}" for index in range(1000))
    content = "# setting = 1\n" * 50 + f"{header}\n" + (";".join(["0,25"] * 1000) + "\n") * 40
    table = read_table(write_file(tmp_path, content), "table")
    assert (table.header[-1], len(table)) == ("x999", 40)
    assert parse_number_columns(table, [999]).tolist() == [[0.25] * 40]
