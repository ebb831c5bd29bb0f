import os
import signal
import subprocess
import sys
import time

import pytest

import priorlens
from priorlens.report.writers.output import create_staging_directory
from support.documents import (
    ONE_EFFECT,
    PROGRAM,
    SPECS,
    WORKED_EXAMPLES,
    read_directory,
    run_cli,
    write_spec,
)


@pytest.fixture
def earlier_files(tmp_path):
    priorlens.evaluate(WORKED_EXAMPLES).report(tmp_path / "out", format="html")
    return read_directory(tmp_path / "out")


def test_bad_input_preserves_earlier_output(tmp_path, earlier_files):
    spec = write_spec(tmp_path, ONE_EFFECT.replace("0.50", "0"))
    assert run_cli("report", spec, "-o", tmp_path / "out").returncode == 2
    assert read_directory(tmp_path / "out") == earlier_files


def test_full_disk_preserves_earlier_output(tmp_path, earlier_files):
    size_limit = ["sh", "-c", 'ulimit -f 100; exec "$@"', "sh"]
    command = [*PROGRAM, "report", SPECS / "deseq2.yaml", "-o", tmp_path / "out", "--format=html"]
    process = subprocess.run([*size_limit, *command], capture_output=True, text=True, check=False)
    assert process.returncode == 2
    assert "cannot be written" in process.stderr
    assert "Free some disk space" in process.stderr
    assert read_directory(tmp_path / "out") == earlier_files


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_signal_preserves_earlier_output(tmp_path, earlier_files, signal_number):
    command = [*PROGRAM, "report", SPECS / "deseq2.yaml", "-o", tmp_path / "out"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not list(tmp_path.glob("out/.priorlens-*/figures")):
            time.sleep(0.01)
        process.send_signal(signal_number)
        assert process.communicate()[1] == ""
    assert process.returncode == 130
    assert read_directory(tmp_path / "out") == earlier_files


def test_publish_removes_only_stale_files(tmp_path, earlier_files):
    out = tmp_path / "out"
    (out / "figures/mine.svg").write_text("mine")
    (out / "figures/audit-figure-5.svg").write_text("retouched")
    written = priorlens.evaluate(write_spec(tmp_path)).report(out, "audit", "html")
    others = {path for path in out.rglob("*.*") if path not in written}
    assert {path.name for path in others} == {"mine.svg", "audit-figure-5.svg", ".priorlens.json"}


def test_publish_retains_documents_of_same_results(tmp_path, earlier_files):
    priorlens.evaluate(WORKED_EXAMPLES).report(tmp_path / "out", "methods", "md")
    assert set(earlier_files) < set(read_directory(tmp_path / "out"))


def test_publish_backs_up_edited_file(tmp_path, earlier_files, caplog):
    (tmp_path / "out/methods.html").write_text("a week of edits")
    priorlens.evaluate(WORKED_EXAMPLES).report(tmp_path / "out", format="html")
    assert (tmp_path / "out/methods.kept-1.html").read_text() == "a week of edits"
    assert caplog.text.count("It is kept as") == 1


def test_publish_refuses_to_overwrite_input(tmp_path):
    table = write_spec(tmp_path, "id,y\na,1\n", "results.csv")
    spec = write_spec(
        tmp_path, ONE_EFFECT.replace("estimate: 0.10", "table: results.csv, estimate: y")
    )
    before = read_directory(tmp_path)
    for command in (
        ["report", spec, "-o", tmp_path, "--format", "html"],
        ["archive", spec, "-o", table],
    ):
        process = run_cli(*command)
        assert process.returncode == 2
        assert "overwrite an input" in process.stderr
    assert read_directory(tmp_path) == before


def test_read_only_figures_directory_preserves_earlier_output(tmp_path, earlier_files):
    figures = tmp_path / "out/figures"
    figures.chmod(0o555)
    # The superuser ignores permissions unless it gives up this capability.
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*PROGRAM, "report", write_spec(tmp_path), "-o", tmp_path / "out", "--format=html"]
    process = subprocess.run([*unprivileged, *command], capture_output=True, text=True, check=False)
    figures.chmod(0o755)
    assert process.returncode == 2
    assert f"{figures}: the output cannot be written: Permission denied" in process.stderr
    assert "Make the directory writable" in process.stderr
    assert read_directory(tmp_path / "out") == earlier_files


def test_abandoned_staging_directory_is_removed(tmp_path):
    script = """if True:
        import os, pathlib, signal, sys
        from priorlens.report.writers.output import create_staging_directory
        with create_staging_directory(pathlib.Path(sys.argv[1])) as staging_directory:
            (staging_directory / "partial.pdf").touch()
            os.kill(os.getpid(), signal.SIGKILL)"""
    subprocess.run([sys.executable, "-c", script, tmp_path], check=False)
    assert list(tmp_path.glob("*/partial.pdf"))
    with create_staging_directory(tmp_path) as staging_directory:
        assert list(tmp_path.iterdir()) == [staging_directory]


def test_active_staging_directory_is_not_removed(tmp_path):
    with create_staging_directory(tmp_path) as first, create_staging_directory(tmp_path) as second:
        assert set(tmp_path.iterdir()) == {first, second}
