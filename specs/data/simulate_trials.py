"""Writes the simulated trials of specs/meta-analysis.yaml."""

from pathlib import Path

import numpy as np
import polars as pl

TRIAL_COUNT = 8
MEAN_LOG_RISK_RATIO, BETWEEN_SD = np.log(0.7), 0.25

rng = np.random.default_rng(11)
sizes = rng.integers(40, 400, TRIAL_COUNT)
control_risks = rng.uniform(0.15, 0.35, TRIAL_COUNT)
risk_ratios = np.exp(rng.normal(MEAN_LOG_RISK_RATIO, BETWEEN_SD, TRIAL_COUNT))
pl.DataFrame(
    {
        "trial": [f"Simulated trial {letter}" for letter in "ABCDEFGH"],
        "treated_events": rng.binomial(sizes, control_risks * risk_ratios),
        "treated": sizes,
        "control_events": rng.binomial(sizes, control_risks),
        "controls": sizes,
    }
).write_csv(Path(__file__).with_name("simulated-trials.csv"))
