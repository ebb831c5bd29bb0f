"""Measures whole processes. The modules in cases/ build their comparisons from this."""

import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

PRIORLENS = [sys.executable, "-m", "priorlens"]
SPECS = Path(__file__).resolve().parents[1] / "specs"

# A child's peak memory starts from its parent's, so a small launcher runs the command.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=open("stdout", "wb"))
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
print([time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes])
sys.exit(status)
"""
_API_SCRIPT = """
import os, sys, time, priorlens.api
start, start_cpu = time.perf_counter(), sum(os.times()[:4])
result = priorlens.evaluate(sys.argv[1])
exec(sys.argv[2])
print([time.perf_counter() - start, start_cpu])
"""


class Measurement(NamedTuple):
    wall_seconds: float
    cpu_seconds: float = 0.0  # of all processes
    peak_megabytes: float = 0.0  # of the largest process


Job = Callable[[], Measurement]


@dataclass(frozen=True)
class Comparison:
    """One row of a benchmark's table."""

    name: str
    job: Job
    baseline_name: str = ""
    baseline: Job | None = None
    target: str = ""


@dataclass(frozen=True)
class Workspace:
    """A temporary directory for simulated inputs, and the seed of this run."""

    root: Path
    seed: int

    def create_rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def create_directory(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.root))

    def write_spec(self, *analyses: Mapping[str, Any], directory: Path | None = None) -> Path:
        """An analysis without `name` gets one. Relative paths are resolved in `directory`."""
        path = (directory or self.create_directory()) / "spec.yaml"
        named = [{"name": f"Analysis {n}", **entry} for n, entry in enumerate(analyses, 1)]
        # Through JSON, which converts paths to text.
        path.write_text(yaml.safe_dump(json.loads(json.dumps({"analyses": named}, default=str))))
        return path


def _run_in_new_directory(
    command: Sequence[object], setup: Callable[[Path], object] | None = None
) -> tuple[Measurement, str]:
    """Also returns the first line of the command's output."""
    arguments = [sys.executable, "-c", _LAUNCHER, *map(str, command)]
    with tempfile.TemporaryDirectory() as directory:
        if setup:
            setup(Path(directory))
        process = subprocess.run(arguments, cwd=directory, capture_output=True, text=True)
        if process.returncode:
            raise RuntimeError(f"{command} exited with {process.returncode}:\n{process.stderr}")
        with Path(directory, "stdout").open(errors="replace") as output:
            return Measurement(*json.loads(process.stdout)), output.readline()


def make_process_job(*command: object, setup: Callable[[Path], object] | None = None) -> Job:
    """Each run has a new working directory, which `setup` may populate."""
    return lambda: _run_in_new_directory(command, setup)[0]


def make_command_job(*arguments: object) -> Job:
    """`priorlens ARGUMENTS`."""
    return make_process_job(*PRIORLENS, *arguments)


def make_evaluate_job(spec: Path) -> Job:
    return make_command_job("evaluate", spec, "--format", "csv")


def make_report_job(spec: Path, document: str = "audit", formats: str = "html,pdf") -> Job:
    return make_command_job("report", spec, "--document", document, "--format", formats)


def make_api_job(spec: Path, statement: str = "") -> Job:
    """`result = priorlens.evaluate(spec)`, then `statement`; timed from after the import."""

    def run_script() -> Measurement:
        process, times = _run_in_new_directory([sys.executable, "-c", _API_SCRIPT, spec, statement])
        wall_seconds, import_seconds = json.loads(times)
        # The launcher's total includes workers that exit only with the interpreter.
        return Measurement(
            wall_seconds, process.cpu_seconds - import_seconds, process.peak_megabytes
        )

    return run_script


IMPORT_JOB = make_process_job(sys.executable, "-c", "import numpy, scipy.special, polars")
IMPORT_JOB_NAME = "importing numpy, scipy.special and polars"


def measure_interleaved(run_count: int, jobs: Sequence[Job]) -> list[Measurement]:
    """Medians of alternating runs, so that a change in machine load affects all jobs."""
    rounds = [[job() for job in jobs] for _ in range(run_count)]
    return [
        Measurement(*map(statistics.median, zip(*measurements, strict=True)))
        for measurements in zip(*rounds, strict=True)
    ]
