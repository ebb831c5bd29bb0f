"""Template directories and document plugins."""

import os
import re

import pytest

import priorlens
from priorlens.report.overrides import PACKAGED_DIRECTORY
from support.documents import (
    ROOT,
    WORKED_EXAMPLES,
    extract_pdf_words,
    extract_text,
    render_findings,
    run_cli,
)

MANUAL = ROOT / "docs/templates.md"
LIMITS = "sections/audit/limits.html.j2"


@pytest.fixture(scope="module")
def result():
    return priorlens.evaluate(WORKED_EXAMPLES)


def write_files(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text, encoding="utf-8")
    return directory


def render_text(result, tmp_path, files, document="audit"):
    directory = write_files(tmp_path / "templates", files)
    result.report(tmp_path / "output", document, "html", directory)
    return extract_text((tmp_path / "output" / f"{document}.html").read_text())


def test_override_extends_packaged_file_of_same_name(result, tmp_path, caplog):
    override = (
        "{% extends 'documents/audit.html.j2' %}"
        "{% block limits %}{{ super() }}<p>Checked by the core facility.</p>{% endblock %}"
    )
    text = render_text(result, tmp_path, {"documents/audit.html.j2": override})
    positions = [
        text.rindex(fragment)
        for fragment in ("What this audit did not test", "core facility", "Reporting checklist")
    ]
    assert positions == sorted(positions)
    assert not caplog.records


def test_section_override_replaces_one_block(result, tmp_path):
    name = "sections/audit/summary.html.j2"
    override = f"{{% extends '{name}' %}}{{% block actions %}}<p>Ask us.</p>{{% endblock %}}"
    text = render_text(result, tmp_path, {name: override})
    assert "Ask us." in text
    assert "What to change" not in text
    assert "Pathway B and Network edge, the claim is supported only with the prior" in text


@pytest.mark.parametrize("prefix", ["", "{% extends 'narrative/models/effect.html.j2' %}"])
def test_narrative_override_replaces_one_macro(result, tmp_path, prefix):
    override = prefix + "{% macro limits(analysis) %}Batches were not balanced.{% endmacro %}"
    text = render_text(result, tmp_path, {"narrative/models/effect.html.j2": override})
    assert "Batches were not balanced." in text
    assert "Estimates are taken as unbiased" not in text
    assert "An estimated log2 fold change of 0.3" in text


def test_names_in_released_manual_are_available(result, tmp_path):
    template = (
        "{% set card = page.cards(findings.analyses[1])[0] %}"
        "{{ findings.tally.rows|count }} {{ rules.interval|percent }} {{ page.all_cards|length }} "
        "{{ card.row.verdict }} {{ card.estimate('posterior').centre }} "
        "{{ card.probability('data') }} {{ page.table() }} {{ wording('rate').item }}"
    )
    text = render_text(result, tmp_path, {"documents/note.html.j2": template}, "note")
    assert text.endswith("5 95% 5 prior-dominated 0.53 58% Table 1 rate")


@pytest.mark.parametrize(
    ("name", "suggestion"),
    [
        ("sections/audit/limit.html.j2", LIMITS),
        ("sections/limits.html.j2", LIMITS),
        ("custom.css", "styles/custom.css"),
        ("documents/audti.html.j2", "documents/audit.html.j2"),
        ("narrative/models/efect.html.j2", "narrative/models/effect.html.j2"),
        ("sections/zzz.html.j2", "docs/templates.md"),
    ],
)
def test_unmatched_override_is_reported(result, tmp_path, caplog, name, suggestion):
    render_text(result, tmp_path, {name: "unused"})
    (message,) = caplog.messages
    assert name in message
    assert suggestion in message


def test_template_directory_adds_document(result, tmp_path, caplog):
    files = {
        "documents/cover-letter.html.j2": "<h1>{{ findings.title }}</h1>{% include 'sign.j2' %}",
        "sign.j2": "<p>{{ findings.analyses|length }} analyses</p>",
    }
    text = render_text(result, tmp_path, files, "cover-letter")
    assert "Five worked examples 5 analyses" in text
    assert not caplog.records


def test_entry_point_adds_document(tmp_path):
    package = {
        "lab_documents/__init__.py": (
            "from pathlib import Path\n"
            "from priorlens.report.document import Document\n"
            "POSTER = Document('poster', 'Poster', Path(__file__).parent)\n"
        ),
        "lab_documents/documents/poster.html.j2": "<p>Poster: {{ findings.title }}</p>",
        "lab_documents-1.dist-info/METADATA": "Name: lab-documents\nVersion: 1\n",
        "lab_documents-1.dist-info/entry_points.txt": (
            "[priorlens.documents]\nposter = lab_documents:POSTER\n"
        ),
    }
    site = write_files(tmp_path / "site", package)
    arguments = ("--document", "poster", "--format", "html", "-o", tmp_path / "output")
    process = run_cli("report", WORKED_EXAMPLES, *arguments, env=os.environ | {"PYTHONPATH": site})
    assert process.returncode == 0, process.stderr
    assert "Poster: Five worked examples" in (tmp_path / "output/poster.html").read_text()


def test_overrides_styles_and_assets_reach_pdf(result, tmp_path):
    files = {
        "logo.svg": '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>',
        "styles/custom.css": "h1::after { content: ' (draft)' }",
        LIMITS: "<p id=limits>Ours, {{ 2 + 3 }}<img src=\"{{ asset('logo.svg') }}\">",
    }
    result.report(tmp_path / "output", "audit", "pdf", write_files(tmp_path / "templates", files))
    text = extract_pdf_words(tmp_path / "output/audit.pdf")
    assert "Ours, 5" in text
    assert "examples (draft)" in text


@pytest.mark.parametrize(
    ("source", "cause"), [("\n{{ nothing }}", "nothing"), ("\n{% if %}", "expression")]
)
def test_template_error_names_file_and_line(result, tmp_path, source, cause):
    with pytest.raises(priorlens.InputError, match=f"limits.html.j2, line 2: .*{cause}"):
        render_text(result, tmp_path, {LIMITS: source})


def test_pdf_refuses_file_url(result, tmp_path):
    logo = tmp_path / "templates/logo.svg"
    files = {"logo.svg": "<svg/>", LIMITS: f"<h2 id=limits><img src='{logo.as_uri()}'>"}
    with pytest.raises(priorlens.InputError, match="asset"):
        result.report(tmp_path / "output", "audit", "pdf", write_files(logo.parent, files))


@pytest.mark.parametrize("class_name", ["Page", "ReportView", "AnalysisView", "ClaimView"])
def test_manual_lists_existing_attributes(result, class_name):
    page = render_findings(result.findings)
    instances = (page, page.report, page.report.analyses[0], page.report.singles[0])
    (instance,) = (one for one in instances if type(one).__name__ == class_name)
    section = MANUAL.read_text().split(f"### {class_name}\n")[1].split("\n### ")[0]
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", section, re.MULTILINE))
    names = re.findall(r"`(\w+)", first_cells)
    assert len(names) > 5
    assert [name for name in names if not hasattr(instance, name)] == []


def test_manual_lists_blocks_of_each_file():
    rows = re.findall(r"^\| `(\S+\.html\.j2)` \| (`.*) \|$", MANUAL.read_text(), re.MULTILINE)
    assert len(rows) > 5
    for name, blocks in rows:
        source = (PACKAGED_DIRECTORY / name).read_text()
        assert re.findall(r"`(\w+)`", blocks) == re.findall(r"{% block (\w+)", source)
