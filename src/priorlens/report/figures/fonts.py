"""The fonts of figures and PDFs. They are matplotlib's, so output is the same on every system."""

from importlib.util import find_spec
from pathlib import Path

# DejaVu Sans has an ascent of 0.928 em and a descent of 0.236 em.
CENTRE_TO_BASELINE = 0.346


def get_font_path(name: str) -> Path:
    """Locates the file without importing matplotlib."""
    package = find_spec("matplotlib")
    assert package and package.origin
    return Path(package.origin).parent / f"mpl-data/fonts/ttf/{name}.ttf"
