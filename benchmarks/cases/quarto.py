"""Compares an audit with a Quarto notebook of the same analysis."""

import random
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import (
    PRIORLENS,
    SPECS,
    Comparison,
    Measurement,
    Workspace,
    make_process_job,
    make_report_job,
)
from simulated import write_simulated_spec

_NOTEBOOKS = Path(__file__).resolve().parents[1] / "quarto"
_EXAMPLES = SPECS / "worked-examples.yaml"


def benchmark_quarto(workspace: Workspace) -> Iterator[Comparison]:
    """Against Quarto."""
    if not shutil.which("quarto"):
        print("quarto is not on PATH; skipped.", file=sys.stderr)
        return
    for name, spec, notebook in (
        ("Audit of the five worked examples", _EXAMPLES, "worked-examples.qmd"),
        ("Audit of 20,000 rows", write_simulated_spec(workspace, "effect", 20_000), "genome.qmd"),
    ):
        setup = partial(shutil.copy, _NOTEBOOKS / notebook)
        render = make_process_job("quarto", "render", notebook, "--no-execute-daemon", setup=setup)
        yield Comparison(
            name, make_report_job(spec), "Quarto", render, "≤ 0.083 (12 times as fast)"
        )
    yield from _compare_watch_mode(workspace.create_directory())


def _compare_watch_mode(directory: Path) -> Iterator[Comparison]:
    spec = Path(shutil.copy(_EXAMPLES, directory))
    notebook = Path(shutil.copy(_NOTEBOOKS / "worked-examples.qmd", directory))
    command = [*PRIORLENS, "report", str(spec), "--document", "audit", "--watch"]
    with subprocess.Popen(command, cwd=directory, stderr=subprocess.PIPE, text=True) as process:

        def wait_for_output(text: str) -> None:
            next(line for line in process.stderr or () if text in line)

        def measure_rebuild() -> Measurement:
            edited = directory / "edited"
            value = f"{random.uniform(0.05, 0.15):.4f}"
            edited.write_text(_EXAMPLES.read_text().replace("0.10", value))
            start = time.perf_counter()
            edited.replace(spec)
            wait_for_output("Wrote")
            elapsed = time.perf_counter() - start
            wait_for_output("Watching")
            return Measurement(elapsed)

        def measure_render() -> Measurement:
            render = ["quarto", "render", notebook.name, "--execute-daemon", "30"]
            start = time.perf_counter()
            subprocess.run(render, cwd=directory, capture_output=True, check=True)
            return Measurement(time.perf_counter() - start)

        try:
            wait_for_output("Watching")
            measure_render()  # starts the kernel
            yield Comparison(
                "`--watch` on the worked examples",
                measure_rebuild,
                "Quarto with a warm kernel",
                measure_render,
            )
        finally:
            process.terminate()
