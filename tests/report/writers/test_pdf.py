import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

import priorlens
from priorlens.report.writers import pdf
from support.browsers import wait_until
from support.documents import PROGRAM, extract_pdf_text, extract_pdf_words, write_spec

LONG_JOB_SCRIPT = """
import sys
from priorlens.report.writers import pdf
pdf.PdfJob("<p>warm", "").get_result()
pdf.PdfJob("<p>text</p>" * 200_000, "")
print(pdf._workers[0].process.pid, flush=True)
sys.stdin.read()
"""


def is_running(process_id):
    try:
        return Path(f"/proc/{process_id}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


def evaluate_edge(name):
    analysis = {"name": name, "model": "edge", "prior": {"probability": 0.5}}
    return priorlens.evaluate({"analyses": [analysis | {"data": {"likelihood_ratio": 2}}]})


def test_report_leaves_no_temporary_files(tmp_path):
    (temporary_directory := tmp_path / "tmp").mkdir()
    command = [*PROGRAM, "report", write_spec(tmp_path), "-o", tmp_path / "out", "--document=audit"]
    subprocess.run(command, env=os.environ | {"TMPDIR": str(temporary_directory)}, check=True)
    assert (tmp_path / "out/audit.pdf").read_bytes().startswith(b"%PDF")
    assert not list(temporary_directory.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_worker_exits_during_layout_when_parent_is_killed(tmp_path):
    with subprocess.Popen(
        [sys.executable, "-c", LONG_JOB_SCRIPT],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(tmp_path)},
    ) as parent:
        worker_id = int(parent.stdout.readline())
        time.sleep(0.3)
        assert is_running(worker_id)
        assert list(tmp_path.iterdir())
        parent.kill()
    wait_until(lambda: not is_running(worker_id))
    assert not list(tmp_path.iterdir())


def test_job_refuses_file_urls(tmp_path):
    (path := tmp_path / "image.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    with pytest.raises(priorlens.InputError, match="disallowed protocol"):
        pdf.PdfJob(f'<img src="{path.as_uri()}">', "").get_result()


def test_missing_glyph_is_reported(tmp_path, caplog):
    evaluate_edge("a\U000f0041").report(tmp_path, "audit", "pdf")
    assert "U+F0041" in caplog.text


@pytest.mark.parametrize("unit", ["ACGT", "a_b:"])
def test_overlong_id_is_elided(tmp_path, unit):
    (tmp_path / "rows.csv").write_text(f"id,estimate,se\nSTART{unit * 2500}END,1,0.2\nb,0,1\n")
    spec = """
    analyses: [{name: A, model: effect, data: {table: rows.csv}, prior: {mean: 1, sd: 1},
                claim: {above: 0}}]"""
    priorlens.evaluate(write_spec(tmp_path, spec)).report(tmp_path / "out", "audit", "pdf")
    text = extract_pdf_words(tmp_path / "out/audit.pdf", "-raw").replace(" ", "")
    assert f"START{unit}" in text
    assert f"{unit}END" in text
    assert text.count(unit) < 1000
    assert unit * 2500 in (tmp_path / "out/results.csv").read_text()


def test_trailing_space_does_not_isolate_a_word(tmp_path):
    paragraphs = "".join(
        f'<p style="width: {width}px">A probability of 80% that the edge is present {ending}</p>'
        for width in range(220, 250)
        for ending in ("", "<i>and more</i>")
    )
    write_spec(tmp_path / "templates/documents", paragraphs, "brief.html.j2")
    evaluate_edge("A").report(tmp_path / "out", "brief", "pdf", tmp_path / "templates")
    lines = extract_pdf_text(tmp_path / "out/brief.pdf", "-raw").split("\n")
    assert sum("A probability" in line for line in lines) == 60
    assert " ".join(lines).count("present and") == 30
