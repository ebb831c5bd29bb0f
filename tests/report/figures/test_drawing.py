import io
import subprocess

import numpy as np
from PIL import Image

from priorlens.report.figures.drawing import Drawing
from priorlens.report.figures.export import export_drawing
from priorlens.report.figures.styles import LineStyle, MarkerStyle
from priorlens.report.figures.svg import render_svg
from priorlens.report.writers import html, pdf

LINE = LineStyle("#000000")


def test_line_is_interrupted_at_missing_values():
    drawing = Drawing(10, 10)
    drawing.add_line([0, 1, np.nan, 3, 4, 5], [0, 1, 2, 3, 4, np.inf], LINE)
    paths = drawing.shapes[0].paths
    assert [path.tolist() for path in paths] == [[[0, 0], [1, 1]], [[3, 3], [4, 4]]]


def test_simplified_curve_stays_within_a_line_width():
    x = np.linspace(0, 80, 2000)
    y = 30 * np.exp(-(((x - 40) / 3) ** 2))
    drawing = Drawing(80, 30)
    drawing.add_line(x, y, LINE)
    [path] = drawing.shapes[0].paths
    assert len(path) < 100
    distances = np.abs(np.interp(x, *path.T) - y) / np.hypot(1, np.gradient(y, x))
    assert distances.max() < 0.1


def test_point_cloud_covers_every_point_with_few_segments():
    x, y = np.random.default_rng(0).normal(30, 5, (2, 50_000))
    drawing = Drawing(60, 60)
    drawing.add_point_cloud(x, y, "#000000")
    (start_x, start_y), (_, end_y) = np.transpose(drawing.shapes[0].paths, (1, 2, 0))
    assert len(start_x) < 2000
    x, y = x[::50, None], y[::50, None]
    is_covered = (abs(x - start_x) <= 0.151) & (start_y - 0.15 <= y) & (y <= end_y + 0.15)
    assert is_covered.any(1).all()


def test_svg_and_matplotlib_render_the_same_picture():
    drawing = Drawing(50.8, 25.4)
    drawing.add_rectangle([2, 20], [2, 9], "#000000")
    drawing.add_line([25, 30, 48], [3, 20, 12], LineStyle("#000000", 3, (9, 6)))
    for index, shape in enumerate(["circle", "triangle", "inverted_triangle", "diamond"]):
        drawing.add_markers(4 + 6 * index, 18, MarkerStyle("#000000", shape, 10))
    drawing.add_markers(42, 5, MarkerStyle("#000000", "circle", 14, "half"))
    image = f'<img src="{html.encode_svg_url(render_svg(drawing))}">'
    css = "@page { size: 2in 1in; margin: 0 } body { margin: 0 } img { display: block }"
    content, _ = pdf.PdfJob(image, css).get_result()
    command = ["pdftoppm", "-r", "300", "-png"]
    rasterized = subprocess.run(command, input=content, capture_output=True, check=True).stdout
    from_svg, from_matplotlib = (
        np.array(Image.open(io.BytesIO(png)).convert("L"))[:300, :600] < 128
        for png in (rasterized, export_drawing(drawing, "png")[0])
    )
    assert (from_svg & from_matplotlib).sum() > 0.93 * (from_svg | from_matplotlib).sum() > 10_000
