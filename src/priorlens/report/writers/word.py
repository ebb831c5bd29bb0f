"""What Word output needs beyond pandoc's defaults: styles, page numbers and live numbering."""

import io
import re
import zipfile

from markupsafe import Markup
from selectolax.lexbor import LexborNode

from priorlens.report.page import Page
from priorlens.report.writers.html import replace_element

_PAPER_SIZES = {"a4": (11906, 16838), "letter": (12240, 15840)}  # twentieths of a point
_MARGINS = {
    "top": 1134,
    "right": 1134,
    "bottom": 1247,
    "left": 1134,
    "header": 567,
    "footer": 567,
    "gutter": 0,
}
_RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    f' xmlns:r="{_RELATIONSHIPS}"'
)
_FOOTER = (
    f'<w:ftr {_NAMESPACES}><w:p><w:pPr><w:jc w:val="center"/></w:pPr>'
    '<w:fldSimple w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple></w:p></w:ftr>'
)
_FOOTER_RELATIONSHIP = (
    '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
    f'<Relationship Id="rId1" Type="{_RELATIONSHIPS}/footer" Target="footer1.xml"/></Relationships>'
)
_CAPTION_LABELS = {"Figure": "figure[id] > figcaption > b", "Table": "table[id] > caption > b"}
_LABEL_PARTS = re.compile(r"(\D*)(\d+)(\D*?)([.:]?)")
_TEX_SPACES = {r"\qquad": 12, r"\quad": 4}


def build_reference_document(page: Page) -> bytes:
    """pandoc takes the parts that this lacks from its own reference document."""
    width, height = _PAPER_SIZES[page.findings.layout.paper]
    margins = " ".join(f'w:{side}="{size}"' for side, size in _MARGINS.items())
    parts = {
        "word/styles.xml": page.environment.get_template("styles/word.xml.j2").render(),
        "word/footer1.xml": _FOOTER,
        "word/_rels/document.xml.rels": _FOOTER_RELATIONSHIP,
        "word/document.xml": (
            f"<w:document {_NAMESPACES}><w:body><w:sectPr>"
            '<w:footerReference w:type="default" r:id="rId1"/>'
            f'<w:pgSz w:w="{width}" w:h="{height}"/><w:pgMar {margins}/>'
            "</w:sectPr></w:body></w:document>"
        ),
    }
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in parts.items():
            archive.writestr(zipfile.ZipInfo(name), text)
    return content.getvalue()


def _render_field(instruction: str, text: str) -> Markup:
    """pandoc.lua turns this span into a field, with `text` as its cached result."""
    return Markup('<span data-field="{}">{}</span>').format(instruction, text)


def insert_number_fields(body: LexborNode) -> None:
    """Makes each caption's number a SEQ field, and each reference to it a REF field."""
    labels = {}
    for sequence, selector in _CAPTION_LABELS.items():
        expected_number = 1
        for element in body.css(selector):
            assert element.parent and element.parent.parent
            anchor, match = element.parent.parent.id or "", _LABEL_PARTS.fullmatch(element.text())
            if not match or anchor in labels:
                continue
            prefix, number, suffix, punctuation = match.groups()
            restart = f" \\r {number}" if int(number) != expected_number else ""
            expected_number, bookmark = int(number) + 1, f"{sequence}_{number}"
            labels[anchor] = prefix + number + suffix, bookmark
            field = _render_field(f"SEQ {sequence} \\* ARABIC{restart}", number)
            template = Markup('<b><span data-bookmark="{}">{}{}{}</span>{}</b>')
            replace_element(element, template.format(bookmark, prefix, field, suffix, punctuation))
    for link in body.css('a[href^="#"]'):
        label, bookmark = labels.get(link.attrs.sget("href")[1:], ("", ""))
        if label and link.text() == label:
            replace_element(link, _render_field(f"REF {bookmark} \\h \\* MERGEFORMAT", link.text()))


def adapt_tex(tex: str) -> str:
    r"""LibreOffice italicises \mathrm and drops TeX's spaces, but preserves \text."""
    tex = tex.replace(r"\mathrm", r"\text").replace(r"}\, ", "\u00a0}")
    for command, space_count in _TEX_SPACES.items():
        tex = tex.replace(command, rf"\text{{{'\u00a0' * space_count}}}")
    return tex
