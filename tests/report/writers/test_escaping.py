"""The user's text stays text in every format."""

import csv
import re
import shutil
import subprocess
import zipfile
from xml.etree import ElementTree

import polars as pl
import pytest
from python_calamine import CalamineWorkbook
from selectolax.lexbor import LexborHTMLParser

import priorlens
from support.documents import extract_pdf_words, extract_text

MARKUP_SAMPLES = [
    "<script>x()</script>",
    "$x^2$ 5% & #1 _a_",
    r"\input{a} \\ ~",
    "{{ 7*7 }} {% x %}",
    "=SUM(A1)",
    "{=A1}",
    "../../up",
    "![a](b) [c](d) `e`",
    '" onload="x',
    "</script><!--",
    "TGF-β ≥ 2",
    "R&amp;D &#65; a--b",
]
NOTE = " ".join(MARKUP_SAMPLES)


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    pairs = {"a": MARKUP_SAMPLES, "b": MARKUP_SAMPLES[1:] + MARKUP_SAMPLES[:1], "ratio": 20.0}
    claim = {
        "name": MARKUP_SAMPLES[0] + MARKUP_SAMPLES[8],
        "model": "effect",
        "unit": MARKUP_SAMPLES[1],
        "note": NOTE,
        "prior": {"mean": 0, "sd": 1, "source": MARKUP_SAMPLES[0], "rationale": MARKUP_SAMPLES[2]},
        "data": {"estimate": 1, "se": 0.2},
        "claim": {"above": 0},
        "alternatives": {MARKUP_SAMPLES[0]: {"mean": 0, "sd": 2}},
    }
    network = {
        "name": MARKUP_SAMPLES[9] * 2,
        "model": "edge",
        "data": {"table": pl.DataFrame(pairs), "id": ["a", "b"], "likelihood_ratio": "ratio"},
        "prior": {"probability": 0.3},
    }
    spec = {
        "title": MARKUP_SAMPLES[0] + MARKUP_SAMPLES[1],
        "authors": MARKUP_SAMPLES[8:10],
        "analyses": [claim, *(claim | {"name": name} for name in MARKUP_SAMPLES[4:7]), network],
    }
    root = tmp_path_factory.mktemp("escaping")
    result = priorlens.evaluate(spec)
    result.report(root / "a/b", "audit,methods,record", "html,pdf")
    result.report(root / "a/b", "methods", "docx,latex,md")
    assert [path.name for path in root.iterdir()] == ["a"]
    return root / "a/b"


def convert_to_plain_text(path, reader):
    command = ["pandoc", "--from", reader, "--to=plain", "--wrap=none", path]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("name", ["audit", "methods", "record"])
def test_html_escapes_user_text(output_directory, name):
    markup = (output_directory / f"{name}.html").read_text()
    assert NOTE in extract_text(markup)
    tree = LexborHTMLParser(markup)
    assert len(tree.css("script")) == (2 if name == "audit" else 0)
    assert not tree.css("[onload]")


@pytest.mark.parametrize("name", ["audit", "methods", "record"])
def test_pdf_prints_user_text(output_directory, name):
    text = extract_pdf_words(output_directory / f"{name}.pdf", "-raw")
    assert NOTE.replace(" ", "") in text.replace(" ", "")


def test_figures_escape_user_text(output_directory):
    paths = list((output_directory / "figures").iterdir())
    assert all(re.fullmatch(r"[a-z0-9-]+\.(svg|pdf)", path.name) for path in paths)
    trees = [ElementTree.parse(path) for path in paths if path.suffix == ".svg"]
    labels = {node.text for tree in trees for node in tree.iterfind(".//{*}text")}
    assert MARKUP_SAMPLES[4] in labels
    assert any(MARKUP_SAMPLES[1] in label for label in labels)
    assert not any(tree.findall(".//{*}script") for tree in trees)
    exported = " ".join(extract_pdf_words(path) for path in paths if path.suffix == ".pdf")
    assert MARKUP_SAMPLES[1] in exported


@pytest.mark.parametrize(
    ("name", "reader"), [("methods.docx", "docx"), ("methods.md", "gfm+tex_math_dollars")]
)
def test_word_and_markdown_round_trip_user_text(output_directory, name, reader):
    assert NOTE in convert_to_plain_text(output_directory / name, reader)


def test_latex_escapes_user_text(output_directory):
    source = " ".join((output_directory / "methods.tex").read_text().split())
    for escaped in (
        r"\$x\textasciicircum{}2\$ 5\% \& \#1 \_a\_",
        r"\textbackslash input\{a\} \textbackslash\textbackslash{} \textasciitilde{}",
        r"\textasciigrave{}e\textasciigrave{}",
        r"R\&amp;D \&\#65; a-\/-b",
    ):
        assert escaped in source


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_compiled_latex_prints_user_text(output_directory, tmp_path):
    command = ["pdflatex", "-halt-on-error", f"-output-directory={tmp_path}", "methods.tex"]
    subprocess.run(
        command, cwd=output_directory, check=True, capture_output=True, stdin=subprocess.DEVNULL
    )
    text = extract_pdf_words(tmp_path / "methods.pdf", "-raw")
    assert NOTE.replace(" ", "") in text.replace(" ", "")


def test_spreadsheets_have_no_formulas(output_directory):
    expected = MARKUP_SAMPLES[4:7]
    with (output_directory / "results.csv").open(encoding="utf-8") as file:
        items = [row["item"] for row in csv.DictReader(file)]
    assert items[1:4] == [f"'{expected[0]}", *expected[1:]]
    with zipfile.ZipFile(output_directory / "results.xlsx") as archive:
        assert not re.search(rb"<f[ >]|<hyperlink", archive.read("xl/worksheets/sheet1.xml"))
    workbook = CalamineWorkbook.from_path(output_directory / "results.xlsx")
    rows = workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert [row[1] for row in rows[2:5]] == expected
