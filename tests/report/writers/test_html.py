import base64

import pytest
from selectolax.lexbor import LexborHTMLParser

import priorlens
from support.documents import SPECS, extract_pdf_words, write_spec

DOCUMENT = """
{% set figure = page.figure([panel('table.calibration', report.analyses[0])]) %}
<figure><IMG class=mine ALT='A > B'
  src='URL'><figcaption>Caption</figcaption></figure>
"""
SPEC = """
analyses: [{name: A, model: effect, data: {table: rows.csv}, prior: {mean: 1, sd: 1}}]
"""


def write_custom_document(tmp_path, url, formats):
    write_spec(tmp_path / "templates/documents", DOCUMENT.replace("URL", url), "brief.html.j2")
    (tmp_path / "rows.csv").write_text("id,estimate,se\na,1,0.2\nb,0,1\n")
    result = priorlens.evaluate(write_spec(tmp_path, SPEC))
    result.report(tmp_path / "out", "brief", formats, tmp_path / "templates")
    return tmp_path / "out"


def test_figure_is_embedded_for_any_attribute_order(tmp_path):
    output_directory = write_custom_document(tmp_path, "{{ figure.url }}", "html,pdf,md")
    image = LexborHTMLParser((output_directory / "brief.html").read_text()).css_first("img")
    assert image.attributes["alt"] == "A > B"
    svg = base64.b64decode(image.attributes["src"].removeprefix("data:image/svg+xml;base64,"))
    assert svg == (output_directory / "figures/brief-figure-1.svg").read_bytes()
    assert "Prior predictive p-value" in extract_pdf_words(output_directory / "brief.pdf")
    assert "](figures/brief-figure-1.svg)" in (output_directory / "brief.md").read_text()


def test_unknown_figure_url_is_an_error(tmp_path):
    with pytest.raises(priorlens.InputError, match="names no figure"):
        write_custom_document(tmp_path, "figure:misspelt", "html")


def test_controls_are_hidden_until_scripts_run(tmp_path):
    priorlens.evaluate(SPECS / "markers.yaml").report(tmp_path, "audit", "html")
    tree = LexborHTMLParser((tmp_path / "audit.html").read_text())
    assert tree.css("form.explorer[hidden]")
    assert not tree.css("form:not([hidden]), :is(button, input, select):not(form *)")
