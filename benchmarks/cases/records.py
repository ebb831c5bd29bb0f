"""Records, and fitted models with many parameters."""

import subprocess
from collections.abc import Iterator

import numpy as np
import polars as pl

from harness import (
    PRIORLENS,
    Comparison,
    Workspace,
    make_command_job,
    make_evaluate_job,
    make_report_job,
)
from simulated import write_simulated_spec

_CHAIN_COUNT, _CHAIN_LENGTH = 4, 1000


def benchmark_records(workspace: Workspace) -> Iterator[Comparison]:
    """Records."""
    for row_count, target in ((200_000, "≤ 2.5; 0.5 GB"), (1_000_000, "1.5 GB")):
        spec = write_simulated_spec(workspace, "effect", row_count)
        record, evaluate = spec.with_name("record.zip"), make_evaluate_job(spec)
        subprocess.run([*PRIORLENS, "archive", spec, "-o", record], check=True, capture_output=True)
        jobs = {
            "verify": make_command_job("verify", record),
            "diff, a record and its spec": make_command_job("diff", record, spec),
            "diff, two records": make_command_job("diff", record, record),
        }
        for name, job in jobs.items():
            yield Comparison(f"{name}, {row_count:,} rows", job, "evaluate", evaluate, target)
        archive = make_command_job("archive", spec, "-o", "record.zip")
        yield Comparison(f"archive, {row_count:,} rows", archive, "evaluate", evaluate)


def _write_chains(workspace: Workspace, parameter_count: int, is_cmdstan: bool) -> list[str]:
    """Independent normal draws, under a weak prior on the first parameter."""
    directory, rng = workspace.create_directory(), workspace.create_rng()
    names = [
        f"b.{index}" if is_cmdstan else f"b[{index}]" for index in range(1, parameter_count + 1)
    ]
    means, paths = rng.normal(0, 0.2, parameter_count), []
    for chain in range(_CHAIN_COUNT):
        values = rng.normal(means, 0.1, (_CHAIN_LENGTH, parameter_count))
        log_likelihood = -np.square((values - means) / 0.1)[:, :20].sum(axis=1) / 2
        frame = pl.DataFrame(values, names, orient="row").with_columns(
            lprior=-(values[:, 0] ** 2) / 2, log_lik=log_likelihood
        )
        with (path := directory / f"chain-{chain}.csv").open("wb") as file:
            file.write(b"# stan_version_major = 2\n" * is_cmdstan)
            file.write(frame.write_csv(float_precision=6).encode())
        paths.append(str(path))
    return paths


def benchmark_draws(workspace: Workspace) -> Iterator[Comparison]:
    """Fitted models: four chains of 1,000 draws."""
    for parameter_count, kind in ((500, "CmdStan"), (5000, "CmdStan"), (5000, "plain CSV")):
        files = _write_chains(workspace, parameter_count, kind == "CmdStan")
        spec = workspace.write_spec({"model": "draws", "data": {"files": files, "parameters": "b"}})
        name, evaluate = f"{parameter_count:,} parameters, {kind}", make_evaluate_job(spec)
        yield Comparison(f"evaluate, {name}", evaluate)
        if kind == "CmdStan":
            yield Comparison(f"audit, {name}", make_report_job(spec), "evaluate", evaluate)
