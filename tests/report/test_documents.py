"""The three documents of every example, in each format."""

import csv
import json
import re
import shutil
import subprocess
import zipfile

import polars as pl
import pytest
import yaml
from python_calamine import CalamineWorkbook

import priorlens
from priorlens.results.rules import SUPPORTED_VERDICTS
from support.documents import (
    ROOT,
    SHARED,
    SPECS,
    WORKED_EXAMPLES,
    assert_well_formed,
    extract_pdf_text,
    extract_pdf_words,
    extract_text,
    parse_number,
    render_body,
    render_findings,
)

EVERY_SPEC = [*sorted(SPECS.glob("*.yaml")), *sorted(SHARED.glob("specs/*.yaml"))]
DOCUMENTS = ("audit", "methods", "record")
UNFINISHED_METHODS = re.compile(
    r"[Nn]ot stated|unless stated|if given|\.(csv|tsv|txt|gz|vcf|gmt|xlsx|nc)\b|\bspec\b|\[Say"
)
RETIRED_TERMS = re.compile(r"\b(held back|holds? back|shuffl\w+|cards?|near thing|false-claim)\b")


def assert_single_claim_is_printed(row, texts):
    """Each text gives the posterior probability, in the sentence that states it."""
    probability, patterns = (
        row["posterior_probability"],
        {
            "audit": r"(?:and|to|is) (over |under )?([\d.]+%) (?:with it|either way|\(threshold)",
            "methods": r"(?:and|of|was) (over |under )?([\d.]+%)(?:,| in both| with the| that)",
        },
    )
    for document, text in texts.items():
        printed = re.findall(patterns.get(document, patterns["audit"]), text)
        assert any(
            {"over ": probability > value, "under ": probability < value}.get(
                relation, abs(probability - value) <= 0.005
            )
            for relation, value in ((one, parse_number(number)) for one, number in printed)
        ), (document, row["analysis"], probability, printed)


@pytest.mark.parametrize("spec", EVERY_SPEC, ids=lambda p: f"{p.parents[1].name}/{p.stem}")
def test_documents_print_numbers_of_results_table(spec):
    result = priorlens.evaluate(spec)
    bodies = {name: render_findings(result.findings, name).body for name in DOCUMENTS}
    texts = {name: extract_text(body) for name, body in bodies.items()}
    for body in bodies.values():
        assert_well_formed(body)
    assert not UNFINISHED_METHODS.search(texts["methods"])
    assert not RETIRED_TERMS.search(texts["audit"] + texts["methods"])

    for analysis in result.findings.analyses:
        rows = analysis.table.filter(
            pl.col("selected").fill_null(True),
            ~pl.col("verdict").is_in(["not-assessed", "estimate-only"]),
        )
        supported_count = rows["verdict"].is_in(SUPPORTED_VERDICTS).sum()
        if rows.height and not analysis.is_table:
            assert_single_claim_is_printed(rows.row(0, named=True), texts)
        elif 0 < supported_count < rows.height and not analysis.group:
            for text in texts.values():
                assert f"{supported_count:,} of {rows.height:,}" in text.replace("one of", "1 of")


def count_body_pages(path):
    pages = extract_pdf_text(path).split("\f")
    return next(number for number, text in enumerate(pages, 1) if re.search(r"Appendix\sA", text))


@pytest.mark.parametrize(
    ("spec", "max_page_count"),
    [(SPECS / "rate.yaml", 2), (SPECS / "limma-edger.yaml", 6), (SHARED / "specs/deseq2.yaml", 6)],
    ids=["single", "table", "genome"],
)
def test_audit_summary_fits_page_one_and_body_is_short(spec, max_page_count, tmp_path, caplog):
    if not spec.exists():
        pytest.skip("no shared data")
    priorlens.evaluate(spec).report(tmp_path, "audit", "pdf")
    assert not caplog.records
    first_page = extract_pdf_words(tmp_path / "audit.pdf", "-layout", "-l", "1")
    headings = ("Data", "Prior", "Criterion", "Result", "Figure 1.", "What to change")
    positions = [first_page.index(heading) for heading in headings]
    assert positions == sorted(positions)
    assert count_body_pages(tmp_path / "audit.pdf") <= max_page_count


def test_methods_references_match_bibtex(tmp_path):
    priorlens.evaluate(SPECS / "deseq2.yaml").report(tmp_path, "methods", "html")
    text = extract_text((tmp_path / "methods.html").read_text())
    body, references = text.split(" References ")
    bibtex = (tmp_path / "references.bib").read_text()
    assert re.findall(r"doi:(\S+)", references) == re.findall(r"doi = \{(.*)\}", bibtex)
    cited = set(re.findall(r"[(;] ?([A-Z]\w+)(?: et al\.| and \w+)? (\d{4})(?=[);])", body))
    assert cited == set(re.findall(r"author = \{(\w+),.*?year = \{(\d+)", bibtex, re.DOTALL))
    assert ("Love", "2014") in cited


@pytest.mark.parametrize(
    "case", sorted(ROOT.glob("tests/cases/*/expect.json")), ids=lambda p: p.parent.name
)
def test_awkward_cases_reach_pdf(case, tmp_path):
    expected = json.loads(case.read_text())
    if expected.get("exit"):
        with pytest.raises(priorlens.InputError):
            priorlens.evaluate(case.with_name("spec.yaml"))
        return
    priorlens.evaluate(case.with_name("spec.yaml")).report(tmp_path)
    text = extract_pdf_words(tmp_path / "audit.pdf")
    for fragment in ["What to change", *expected.get("pdf_text_contains", [])]:
        assert fragment in text


@pytest.mark.parametrize(
    ("style", "figure", "table"),
    [
        ("supplementary", "Supplementary Figure 7.", "Supplementary Table 3."),
        ("plos", "S7 Fig.", "S3 Table."),
        ("s-number", "Figure S7.", "Table S3."),
        ("plain", "Figure 7.", "Table 3."),
    ],
)
def test_methods_captions_follow_settings(style, figure, table):
    settings = {"caption_style": style, "first_figure": 7, "first_table": 3}
    text = extract_text(
        render_body(yaml.safe_load(WORKED_EXAMPLES.read_text()) | {"settings": settings}, "methods")
    )
    assert figure in text
    assert f"{table} Data, priors" in text


def test_methods_describe_only_models_used():
    text = extract_text(render_body(SPECS / "rate.yaml", "methods"))
    assert "Poisson" in text
    assert not re.search("binomial|edge|variant|R-hat|Beta", text)


def test_links_have_targets_and_figures_have_alt_text():
    for document in ("audit", "methods"):
        markup = render_body(SPECS / "network.yaml", document)
        anchors = re.findall(r' id="([^"]+)"', markup)
        assert len(anchors) == len(set(anchors))
        assert set(re.findall(r'href="#([^"?]+)"', markup)) <= set(anchors)
        assert all(len(alt) > 20 for alt in re.findall(r'<img [^>]*alt="([^"]*)"', markup))


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    directory = tmp_path_factory.mktemp("exports")
    spec = yaml.safe_load(WORKED_EXAMPLES.read_text()) | {"settings": {"paper": "letter"}}
    priorlens.evaluate(spec).report(directory, "methods", "pdf,docx,latex,md")
    return directory


def test_word_has_native_tables_and_equations(exported):
    with zipfile.ZipFile(exported / "methods.docx") as word:
        text = word.read("word/document.xml").decode()
        assert any(name.endswith(".png") for name in word.namelist())
    assert (text.count("<w:tbl>"), text.count("<m:oMathPara>")) == (
        6,
        4,
    )  # analyses, and one a claim
    assert "4.72%" in text


def test_latex_and_markdown_have_equations_and_figure_paths(exported):
    for name, opening in (("methods.tex", r"\["), ("methods.md", "$$")):
        text = (exported / name).read_text()
        assert opening in text or "``` math" in text
        assert r"\frac{\tau^2}{\tau^2 + s^2}" in text
        assert (exported / re.search(r"figures/[\w.-]+", text)[0]).is_file()


@pytest.mark.skipif(not shutil.which("xelatex"), reason="no LaTeX")
def test_latex_compiles(exported):
    command = ["xelatex", "-halt-on-error", "-jobname=compiled", "methods.tex"]
    subprocess.run(command, cwd=exported, check=True, capture_output=True, stdin=subprocess.DEVNULL)
    assert "4.72%" in extract_pdf_words(exported / "compiled.pdf")


def test_pdf_widths_match_paper_and_journal(exported):
    def get_page_width(name):
        process = subprocess.run(
            ["pdfinfo", exported / name], capture_output=True, text=True, check=True
        )
        return float(re.search(r"Page size: +([\d.]+)", process.stdout)[1]) / 72 * 25.4

    assert get_page_width("methods.pdf") == pytest.approx(215.9)
    for millimetres in (89, 183):
        assert get_page_width(f"figures/methods-figure-1-{millimetres}mm.pdf") == pytest.approx(
            millimetres, abs=0.1
        )


def test_workbook_has_results_and_dictionary(exported):
    book = CalamineWorkbook.from_path(exported / "results.xlsx")
    header, *rows = book.get_sheet_by_name("Results", load_merged_cells=False).to_python()
    with (exported / "results.csv").open() as file:
        assert header == next(csv.reader(file))
    assert rows[0][header.index("posterior_mean")] == pytest.approx(0.192)
    assert [
        row[0] for row in book.get_sheet_by_name("Columns", load_merged_cells=False).to_python()[1:]
    ] == header


def test_notebook_shows_summary():
    markup = priorlens.evaluate(WORKED_EXAMPLES)._repr_html_()
    assert "the claim is supported only with the prior" in markup
    assert "<script" not in markup
