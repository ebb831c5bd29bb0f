"""Two arms' counts, operating characteristics, and priors from earlier studies."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from harness import Comparison, Workspace, make_api_job, make_command_job, make_evaluate_job

_ROW_COUNT = 2_000
_ARMS = {
    "treatment": {"events": "treated_events", "trials": "treated"},
    "control": {"events": "control_events", "trials": "controls"},
}


def _write_counts(workspace: Workspace, row_count: int, risks: tuple[float, float]) -> Path:
    """Arms of 20 to 500, with the normal approximation of each log odds ratio beside them."""
    directory, rng = workspace.create_directory(), workspace.create_rng()
    sizes = rng.integers(20, 500, (2, row_count))
    events = rng.binomial(sizes, rng.uniform(*risks, row_count))
    cells = np.concatenate([events, sizes - events]) + 0.5
    columns = {
        "id": [f"r{index}" for index in range(row_count)],
        **dict(zip(("treated_events", "control_events"), events, strict=True)),
        **dict(zip(("treated", "controls"), sizes, strict=True)),
        "estimate": np.log(cells[0] * cells[3] / (cells[1] * cells[2])),
        "se": np.sqrt((1 / cells).sum(axis=0)),
    }
    pl.DataFrame(columns).write_csv(directory / "rows.csv")
    return directory / "rows.csv"


def _write_effect_spec(workspace: Workspace, **keys: object) -> Path:
    return workspace.write_spec({"model": "effect", **keys})


def benchmark_two_arms(workspace: Workspace) -> Iterator[Comparison]:
    """Two arms: 2,000 rows."""
    common, rare = (
        _write_counts(workspace, _ROW_COUNT, risks) for risks in ((0.05, 0.6), (0, 0.03))
    )
    normal = {"table": str(common), "estimate": "estimate", "se": "se"}
    baseline = _write_effect_spec(workspace, data=normal, prior={"mean": 0, "sd": 0.5})
    ratio_prior = {"median": 1, "log_sd": 0.5}
    for name, table, measure, prior in (
        ("Odds ratio", common, "odds_ratio", ratio_prior),
        ("Risk ratio", common, "risk_ratio", ratio_prior),
        ("Risk difference", common, "risk_difference", {"mean": 0, "sd": 0.1}),
        ("Odds ratio, risks under 3%", rare, "odds_ratio", ratio_prior),
    ):
        data = {"table": str(table), "measure": measure, **_ARMS}
        job = make_evaluate_job(_write_effect_spec(workspace, data=data, prior=prior))
        yield Comparison(name, job, "a normal likelihood", make_evaluate_job(baseline), "≤ 3")


def benchmark_design(workspace: Workspace) -> Iterator[Comparison]:
    """Operating characteristics of 200 against 100, over 50 true values."""
    history = {"table": str(_write_counts(workspace, 8, (0.2, 0.35))), **_ARMS["control"]}
    data = {
        "treatment": {"events": 80, "trials": 200},
        "control": {"events": 27, "trials": 100},
        "measure": "risk_difference",
    }
    design = {
        "control_risks": [step / 20 for step in range(2, 12)],
        "effects": [0, 0.05, 0.1, 0.15, 0.2],
    }
    for name, priors in (
        ("A prior on the contrast", {"prior": {"mean": 0.05, "sd": 0.1}}),
        (
            "Eight earlier control arms",
            {"arm_priors": {"control": {"history": history, "robust": 0.2}}},
        ),
    ):
        keys = {"data": data, "claim": {"above": 0}, **priors}
        spec = _write_effect_spec(workspace, design=design, **keys)
        job = make_command_job("evaluate", spec, "--table", "operating_characteristics")
        baseline = make_evaluate_job(_write_effect_spec(workspace, **keys))
        yield Comparison(name, job, "evaluating the item", baseline, "≤ 2")


def benchmark_history(workspace: Workspace) -> Iterator[Comparison]:
    """Proportions under a prior from eight earlier studies."""
    history = {"table": str(_write_counts(workspace, 8, (0.2, 0.35))), **_ARMS["control"]}
    data = {"table": str(_write_counts(workspace, _ROW_COUNT, (0.1, 0.5))), **_ARMS["control"]}
    learned, stated = (
        make_api_job(
            workspace.write_spec(
                {"model": "proportion", "data": data, "prior": prior, "claim": {"above": 0.2}}
            )
        )
        for prior in ({"history": history}, {"alpha": 3, "beta": 9})
    )
    yield Comparison("2,000 rows, API", learned, "a beta prior", stated, "≤ 2 s")
