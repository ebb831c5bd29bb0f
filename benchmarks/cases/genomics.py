"""Adaptive priors against ashr, an expression matrix, and the cost of a prior's diagnosis."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator

import numpy as np
import polars as pl

from harness import (
    Comparison,
    Workspace,
    make_evaluate_job,
    make_process_job,
    make_report_job,
)
from simulated import Simulator, write_simulated_spec

ADAPTIVE_ROW_COUNT = 200_000
GENE_COUNT, SAMPLE_COUNT = 20_000, 12

# ashr reads the table and writes its ten result columns. ASHR_RSCRIPT selects the R installation.
_ASHR_SCRIPT = """
rows <- read.csv(commandArgs(TRUE)[1])
write.csv(ashr::ash(rows$y, rows$se, mixcompdist = "normal")$result, "results.csv")
"""
_WITHOUT_DIAGNOSIS_SCRIPT = """
import runpy
from priorlens.cli import process
process.configure_process()
from priorlens.models.effect.empirical_bayes.diagnosis import DiagnosisExtension
DiagnosisExtension.summarize = lambda *arguments: None
runpy.run_module("priorlens", run_name="__main__")
"""


def _find_ashr_rscript() -> str | None:
    rscript = shutil.which(os.environ.get("ASHR_RSCRIPT", "Rscript"))
    if rscript is None:
        return None
    process = subprocess.run([rscript, "-e", "library(ashr)"], capture_output=True)
    return None if process.returncode else rscript


def benchmark_adaptive_prior(workspace: Workspace) -> Iterator[Comparison]:
    """An adaptive prior."""
    directory = workspace.create_directory()
    simulator = Simulator(directory, ADAPTIVE_ROW_COUNT, workspace.create_rng())
    analysis = simulator.build_effect(prior={"adaptive": True})
    job = make_evaluate_job(workspace.write_spec(analysis, directory=directory))
    name = f"{ADAPTIVE_ROW_COUNT:,} rows"
    if rscript := _find_ashr_rscript():
        ashr_job = make_process_job(rscript, "-e", _ASHR_SCRIPT, directory / "rows.csv")
        yield Comparison(name, job, "ashr", ashr_job, target="≤ 0.2; the goal is 0.1")
    else:
        yield Comparison(f"{name} (ashr is not installed)", job)


def benchmark_matrix(workspace: Workspace) -> Iterator[Comparison]:
    """An expression matrix."""
    directory, rng = workspace.create_directory(), workspace.create_rng()
    samples = [f"S{index}" for index in range(SAMPLE_COUNT)]
    is_treated = np.arange(SAMPLE_COUNT) % 2
    effects = rng.normal(0, 1, (GENE_COUNT, 1)) * (rng.random((GENE_COUNT, 1)) < 0.1)
    values = rng.normal(8 + effects * is_treated, np.sqrt(0.5 / rng.chisquare(4, (GENE_COUNT, 1))))
    matrix = Simulator(directory, GENE_COUNT, rng).write_table(
        "matrix.csv", **dict(zip(samples, values.T, strict=True))
    )
    sheet = pl.DataFrame({"sample": samples, "group": np.where(is_treated, "treated", "untreated")})
    sheet.write_csv(directory / "samples.csv")
    data = {
        "matrix": matrix,
        "samples": {"table": "samples.csv"},
        "group": "group",
        "treatment": "treated",
        "control": "untreated",
    }
    analysis = {"model": "effect", "data": data, "prior": {"mean": 0, "sd": 0.5}}
    one_item = analysis | {"data": {"estimate": 1, "se": 0.4}}
    yield Comparison(
        f"{GENE_COUNT:,} genes by {SAMPLE_COUNT} samples",
        make_evaluate_job(workspace.write_spec(analysis, directory=directory)),
        "one item",
        make_evaluate_job(workspace.write_spec(one_item)),
        target="≤ 3",
    )


def benchmark_prior_diagnosis(workspace: Workspace) -> Iterator[Comparison]:
    """An audit with the diagnosis of its stated prior."""
    for kind in ("effect", "limma"):
        spec = write_simulated_spec(workspace, kind, GENE_COUNT)
        arguments = ("report", spec, "--document", "audit", "--format", "html,pdf")
        yield Comparison(
            f"{GENE_COUNT:,} rows, {kind}",
            make_report_job(spec),
            "without the diagnosis",
            make_process_job(sys.executable, "-c", _WITHOUT_DIAGNOSIS_SCRIPT, *arguments),
            target="≤ 1.2",
        )
