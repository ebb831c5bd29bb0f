import re
import shutil
import subprocess
import zipfile
from xml.etree import ElementTree

import pytest

import priorlens
from support.documents import extract_pdf_text, write_spec

NAMESPACE = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
DOCUMENT = """
{% import 'sections/parts.html.j2' as parts %}
{% set claim = report.singles[0] %}
{% set figures = [page.figure([panel('claim.densities', claim, 'x')]),
                  page.figure([panel('claim.densities', claim, 'x')])] %}
{% set table = page.table() %}
<p>See {{ figures[1] }} and {{ table }}.</p>
{% for figure in figures %}{% call parts.figure(figure, 'Curves') %}Drawn.{% endcall %}{% endfor %}
{% call parts.table(table, 'Listed.', [('A', 100)]) %}
<tr><td class="emphasis">1</td></tr>{% endcall %}
"""


@pytest.fixture(scope="module")
def word_path(tmp_path_factory):
    directory = tmp_path_factory.mktemp("word")
    write_spec(directory / "templates/documents", DOCUMENT, "brief.html.j2")
    result = priorlens.evaluate(write_spec(directory))
    result.report(directory / "out", "brief", "docx", directory / "templates")
    return directory / "out/brief.docx"


def test_numbers_are_fields_that_refer_to_bookmarks(word_path):
    with zipfile.ZipFile(word_path) as archive:
        document = ElementTree.fromstring(archive.read("word/document.xml"))
        assert b'w:instr="PAGE"' in archive.read("word/footer1.xml")
    fields = [tuple(node.text.split()[:2]) for node in document.iter(f"{NAMESPACE}instrText")]
    assert fields == [
        ("REF", "Figure_2"),
        ("REF", "Table_1"),
        ("SEQ", "Figure"),
        ("SEQ", "Figure"),
        ("SEQ", "Table"),
    ]
    bookmarks = {
        node.get(f"{NAMESPACE}name") for node in document.iter(f"{NAMESPACE}bookmarkStart")
    }
    assert {"Figure_2", "Table_1"} <= bookmarks
    assert [node.get("descr") for node in document.iterfind(".//{*}docPr")] == ["Curves"] * 2


def test_emphasised_cell_is_bold(word_path):
    with zipfile.ZipFile(word_path) as archive:
        document = ElementTree.fromstring(archive.read("word/document.xml"))
    assert document.findall(".//{*}tc")[-1].find(".//{*}b") is not None


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_renumbers_after_a_figure_is_deleted(word_path, tmp_path):
    with (
        zipfile.ZipFile(word_path) as source,
        zipfile.ZipFile(tmp_path / "edited.docx", "w") as target,
    ):
        for name in source.namelist():
            content = source.read(name)
            if name == "word/document.xml":
                paragraphs = re.findall(rb"<w:p>.*?</w:p>", content, re.DOTALL)
                content = content.replace(next(p for p in paragraphs if b"SEQ Figure" in p), b"", 1)
            target.writestr(name, content)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "pdf", "edited.docx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=200)
    text = " ".join(extract_pdf_text(tmp_path / "edited.pdf").split())
    assert text.startswith("See Figure 1 and Table 1.")
    assert "Figure 1. Drawn." in text
    assert text.endswith("A 1 1")  # the table, then the page number
