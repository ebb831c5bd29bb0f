import random
import re
from base64 import b64decode

import pytest
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextPath

import priorlens
from priorlens.report.figures.labels import fit_text
from priorlens.report.figures.styles import FONT_SIZE


def measure_ink(text):
    outline = TextPath((0, 0), text, size=FONT_SIZE, prop=FontProperties(family="DejaVu Sans"))
    return outline.get_extents().width * 25.4 / 72


def test_fit_text_shortens_only_to_fit():
    rng = random.Random(1)
    for _ in range(25):
        letters = rng.choice(["WM@", "il.", "0123456789:ACGT", "abcdefghk"])
        text = "".join(rng.choices(letters, k=rng.randint(1, 40)))
        width = rng.uniform(7, 50)
        label = fit_text(text, width)
        assert measure_ink(label) <= width * 1.01
        if label != text:
            start, end = label.split("…")
            assert text.startswith(start)
            assert text.endswith(end)
            assert len(label) <= len(text)
            assert measure_ink(text) > 0.9 * width


@pytest.mark.parametrize("pattern", ["{}", "263{}:A", "WWTR{}", "ENSG0000026510{}"])
def test_forest_plot_does_not_elide_short_names(tmp_path, pattern):
    names = [pattern.format(number) for number in range(1, 7)]
    rows = "".join(f"{name},0.{index},0.5\n" for index, name in enumerate(names))
    (tmp_path / "rows.csv").write_text(f"id,estimate,se\n{rows}")
    (tmp_path / "spec.yaml").write_text(
        "analyses: [{name: A, model: effect, data: {table: rows.csv}, prior: {mean: 1, sd: 0.2}}]"
    )
    priorlens.evaluate(tmp_path / "spec.yaml").report(tmp_path / "out", "audit", "html")
    figures = re.findall(r'svg\+xml;base64,([^"]+)', (tmp_path / "out/audit.html").read_text())
    labels = re.findall(r">([^<]*)</text>", b"".join(map(b64decode, figures)).decode())
    assert set(names) <= set(labels)
    assert not any("…" in text for text in labels)
