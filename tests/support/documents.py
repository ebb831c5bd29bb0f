"""Helpers for the tests of documents and commands."""

import html
import re
import subprocess
import sys
from pathlib import Path

import pytest

import priorlens
from priorlens.report.document import DOCUMENTS
from priorlens.report.environment import get_environment
from priorlens.report.page import render_page

ROOT = Path(__file__).parents[2]
SPECS = ROOT / "specs"
SHARED = ROOT.parent / "shared"
WORKED_EXAMPLES = SPECS / "worked-examples.yaml"
needs_shared = pytest.mark.skipif(not (SHARED / "data").is_dir(), reason="no shared data")
PROGRAM = [sys.executable, "-m", "priorlens"]
MALFORMED_TEXT = re.compile(
    r"\bNone\b(?!;)|\bnan\b|\binf\b| [,.;:)](?!\d)|\( |\(\)|\.\.|,,|[{}]|(?<![\w/])-\d|&\w+;"
    r"|\b(the|of|is|with|and) \1\b|\b1 \w+s are\b"
)

ONE_EFFECT = """\
analyses:
  - name: Glycolysis
    model: effect
    prior: {mean: 0.6, sd: 0.2}
    data: {estimate: 0.10, se: 0.50}
    claim: {above: 0}
"""


def run_cli(*arguments, **options):
    return subprocess.run(
        [*PROGRAM, *map(str, arguments)], capture_output=True, text=True, check=False, **options
    )


def write_spec(directory, text=ONE_EFFECT, name="spec.yaml"):
    directory.mkdir(parents=True, exist_ok=True)
    (directory / name).write_text(text, encoding="utf-8")
    return directory / name


def extract_text(markup):
    markup = re.sub(r"<(style|script|form|template)\b.*?</\1>", "", str(markup), flags=re.DOTALL)
    markup = re.sub(r"</(td|th|p|li|caption|h\d)>", " ", markup.replace("<sup>", "^"))
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", markup)).split())


def render_findings(findings, document="audit"):
    """The rendered Page, whose figures are not drawn."""
    variables = {"inputs": [], "files": [], "archived": None}
    return render_page(DOCUMENTS[document], findings, get_environment(None), **variables)


def render_body(spec, document="audit"):
    return render_findings(priorlens.evaluate(spec).findings, document).body


def parse_number(text):
    """A number as the documents print it, such as "−1,200", "4.7%" or "2 × 10^−5"."""
    text = text.replace("−", "-").replace(",", "").replace(" × 10^", "e").replace("10^", "1e")
    return float(text.rstrip("%")) / (100 if text.endswith("%") else 1)


def assert_well_formed(markup):
    """No leaked Python value, stray space or doubled punctuation."""
    text = extract_text(markup).replace("_", "")
    match = MALFORMED_TEXT.search(text)
    assert not match, text[max(match.start() - 80, 0) : match.end() + 40]


def extract_pdf_text(path, *options):
    process = subprocess.run(["pdftotext", *options, path, "-"], capture_output=True, check=True)
    return process.stdout.decode()


def extract_pdf_words(path, *options):
    return " ".join(extract_pdf_text(path, *options).replace("\u200b", "").split())


def read_directory(directory):
    return {p.relative_to(directory): p.read_bytes() for p in directory.rglob("*") if p.is_file()}
