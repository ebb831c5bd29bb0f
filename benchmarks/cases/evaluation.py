"""`evaluate` on small and large inputs, for each model, kind of prior and reader."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import priorlens
from harness import (
    IMPORT_JOB,
    IMPORT_JOB_NAME,
    Comparison,
    Workspace,
    make_api_job,
    make_command_job,
    make_evaluate_job,
    make_process_job,
    make_report_job,
)
from simulated import COMBINATIONS, FEATURES, write_simulated_spec

_MIN_ROW_COUNT = 20
_POLARS_SCRIPT = (
    "import polars as pl, sys; pl.read_csv(sys.argv[1]);"
    "pl.read_ipc(sys.argv[2]).write_csv(sys.stdout.buffer)"
)


def benchmark_million_rows(workspace: Workspace) -> Iterator[Comparison]:
    """A million rows."""
    spec = write_simulated_spec(workspace, "effect", 1_000_000)
    priorlens.evaluate(spec).table.write_ipc(results := spec.with_name("results.arrow"))
    script = (sys.executable, "-c", _POLARS_SCRIPT, spec.with_name("rows.csv"), results)
    baseline = ("polars reading the input and writing the output", make_process_job(*script))
    yield Comparison("`evaluate`", make_evaluate_job(spec), *baseline, "≤ 2, 700 MB")
    yield Comparison("API, without writing", make_api_job(spec), *baseline)


def benchmark_features(workspace: Workspace) -> Iterator[Comparison]:
    """Each model, prior and reader."""
    for name, (typical_count, _) in FEATURES.items():
        # A hundredth of 20,000 is the fewest rows that an adaptive prior accepts.
        for row_count in (max(_MIN_ROW_COUNT, typical_count // 100), typical_count):
            spec = write_simulated_spec(workspace, name, row_count)
            for interface, make_job in (("command", make_evaluate_job), ("API", make_api_job)):
                label = f"{name}: {row_count:,} rows, {interface}"
                yield Comparison(label, make_job(spec), IMPORT_JOB_NAME, IMPORT_JOB)


def benchmark_scaling(workspace: Workspace) -> Iterator[Comparison]:
    """Ten times the input."""
    for name, (row_count, _) in FEATURES.items():
        large, typical = (
            make_evaluate_job(write_simulated_spec(workspace, name, factor * row_count))
            for factor in (10, 1)
        )
        label = f"{name}: {10 * row_count:,} rows"
        yield Comparison(label, large, f"{row_count:,} rows", typical, "≤ 11")


def _compare_interfaces(
    name: str, spec: Path, baseline_name: str, baseline: Path, target: str = ""
) -> Iterator[Comparison]:
    jobs = make_evaluate_job(spec), baseline_name, make_evaluate_job(baseline)
    yield Comparison(f"{name}, command", *jobs, target)
    yield Comparison(f"{name}, API", make_api_job(spec), baseline_name, make_api_job(baseline))


def benchmark_student_t(workspace: Workspace) -> Iterator[Comparison]:
    """Student t likelihoods and priors, 20,000 rows."""
    normal, limma, t_prior_within = (
        write_simulated_spec(workspace, build, 20_000)
        for build in ("DESeq2", "limma", "effect, Student t, within")
    )
    yield from _compare_interfaces("limma", limma, "DESeq2 (normal)", normal, "≤ 2.5")
    yield from _compare_interfaces(
        "A t prior with `within`", t_prior_within, "DESeq2 (normal)", normal, "≤ 3.5 s of CPU"
    )


def benchmark_single_claims(workspace: Workspace) -> Iterator[Comparison]:
    """Many single claims."""
    rng = workspace.create_rng()
    analyses = [
        {
            "model": "effect",
            "prior": {"mean": round(rng.normal(0.3, 0.3), 2), "sd": 0.4},
            "data": {"estimate": round(rng.normal(0.5, 0.5), 2), "se": 0.25},
        }
        for _ in range(200)
    ]
    many, few = workspace.write_spec(*analyses), workspace.write_spec(*analyses[:20])
    report, findings = "result.report('out')", "result.findings"
    for name, make_job, target in (
        ("Report on 200, command", partial(make_command_job, "report"), "≤ 14 s of CPU"),
        ("Report on 200, API", partial(make_api_job, statement=report), ""),
        ("Its evaluation and findings", partial(make_api_job, statement=findings), ""),
    ):
        yield Comparison(name, make_job(many), "20 claims", make_job(few), target)


def benchmark_combinations(workspace: Workspace) -> Iterator[Comparison]:
    """Features in combination, 20,000 rows."""
    plain = write_simulated_spec(workspace, "effect", 20_000)
    for name, build in COMBINATIONS.items():
        spec = write_simulated_spec(workspace, build, 20_000)
        yield from _compare_interfaces(f"{name}: `evaluate`", spec, "one normal prior", plain)
        jobs = make_report_job(spec), "one normal prior", make_report_job(plain)
        yield Comparison(f"{name}: audit as HTML and PDF", *jobs)
