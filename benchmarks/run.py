"""Runs the benchmarks in cases/, and prints one Markdown table for each.

A benchmark is a generator function `benchmark_NAME(workspace)` that yields Comparison objects.
The first line of its docstring is its heading. docs/performance.md gives the method.
"""

import argparse
import compileall
import importlib
import random
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path

from harness import Comparison, Measurement, Workspace, measure_interleaved

Benchmark = Callable[[Workspace], Iterable[Comparison]]

_DIRECTORY = Path(__file__).resolve().parent
_PREFIX = "benchmark_"
_HEADER = (
    *("Work", "Wall", "CPU", "Peak memory", "Against", "Its wall"),
    *("Wall ratio", "CPU ratio", "Memory ratio", "Target"),
)


def discover_benchmarks() -> dict[str, Benchmark]:
    """By MODULE.NAME."""
    return {
        f"{path.stem}.{name.removeprefix(_PREFIX)}": function
        for path in sorted(_DIRECTORY.glob("cases/*.py"))
        for name, function in vars(importlib.import_module(f"cases.{path.stem}")).items()
        if name.startswith(_PREFIX)
    }


def print_row(cells: Iterable[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def format_comparison(comparison: Comparison, measurements: list[Measurement]) -> list[str]:
    actual, *baselines = measurements
    templates = ("{:.2f} s", "{:.2f} s", "{:,.0f} MB")
    values = [text.format(x) if x else "" for text, x in zip(templates, actual, strict=True)]
    against = [""] * 5
    for baseline in baselines:
        ratios = [f"{x / y:.3g}" if y else "" for x, y in zip(actual, baseline, strict=True)]
        against = [comparison.baseline_name, f"{baseline.wall_seconds:.2f} s", *ratios]
    return [comparison.name, *values, *against, comparison.target]


def run_benchmark(benchmark: Benchmark, seed: int, run_count: int, pattern: str) -> None:
    print(f"\n### {(benchmark.__doc__ or benchmark.__name__).splitlines()[0].rstrip('.')}\n")
    print_row(_HEADER)
    print_row(["---"] * len(_HEADER))
    with tempfile.TemporaryDirectory() as directory:
        for comparison in benchmark(Workspace(Path(directory), seed)):
            if pattern in comparison.name:
                jobs = [job for job in (comparison.job, comparison.baseline) if job]
                print_row(format_comparison(comparison, measure_interleaved(run_count, jobs)))


def main() -> int:
    benchmarks = discover_benchmarks()
    parser = argparse.ArgumentParser(description=__doc__, epilog=", ".join(benchmarks))
    parser.add_argument("names", nargs="*", help="MODULE, NAME or MODULE.NAME; by default, all")
    parser.add_argument("--match", default="", help="only rows whose name contains this text")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    selected = {} if options.names else benchmarks
    for name in options.names:
        matches = {key: value for key, value in benchmarks.items() if f".{name}." in f".{key}."}
        if not matches:
            parser.error(f"unknown benchmark {name!r}; choose from {', '.join(benchmarks)}")
        selected |= matches

    compileall.compile_dir(_DIRECTORY.parent / "src", quiet=1)  # as pip does on installation
    print(f"Seed {options.seed}; medians of {options.runs} runs.")
    status = 0
    for benchmark in selected.values():
        try:
            run_benchmark(benchmark, options.seed, options.runs, options.match)
        except RuntimeError:  # a failed command; the remaining benchmarks still run
            traceback.print_exc()
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
