"""The LaTeX template that pandoc fills."""

import re
import unicodedata

from priorlens.report.environment import read_sources
from priorlens.report.page import Page

_MATH_SYMBOLS = {
    "−": "-",
    "×": r"\times",
    "≥": r"\geq",
    "≤": r"\leq",
    "≈": r"\approx",
    "∞": r"\infty",
    "√": r"\surd",
    "→": r"\rightarrow",
    "′": r"{}^\prime",
    "●": r"\bullet",
    "○": r"\circ",
    "◐": r"{\ominus}",
    "▲": r"\blacktriangle",
    "▽": r"\triangledown",
}
_GREEK_LETTER_NAME = re.compile(r"GREEK (SMALL|CAPITAL) LETTER (\w+)")
_CAPITAL_COMMANDS = (
    "Gamma",
    "Delta",
    "Theta",
    "Lambda",
    "Xi",
    "Pi",
    "Sigma",
    "Phi",
    "Psi",
    "Omega",
)
_LATIN_HOMOGLYPHS = {"eta": "H", "rho": "P", "chi": "X", "upsilon": "Y"}


def _find_math_symbol(character: str) -> str | None:
    """For a character that LaTeX's text fonts lack."""
    greek = _GREEK_LETTER_NAME.fullmatch(unicodedata.name(character, ""))
    if not greek:
        return _MATH_SYMBOLS.get(character)
    name = greek[2].lower().replace("lamda", "lambda")
    if greek[1] == "SMALL":
        return "o" if name == "omicron" else f"\\{name}"
    if name.title() in _CAPITAL_COMMANDS:
        return f"\\{name.title()}"
    return rf"\mathrm{{{_LATIN_HOMOGLYPHS.get(name, name[0].upper())}}}"


def build_latex_template(page: Page, text: str) -> bytes:
    """documents/page.tex, with a definition for each special character in `text`."""
    definitions = "\n".join(
        rf"\plsymbol{{{ord(character):04X}}}{{{symbol}}}"
        for character in sorted(set(text))
        if (symbol := _find_math_symbol(character))
    )
    template = read_sources(page.environment, "documents/page.tex")
    paper = page.findings.layout.paper
    return template.replace("%SYMBOLS", definitions).replace("%PAPER%", paper).encode()
