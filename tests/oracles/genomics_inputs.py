"""Seeded inputs, and the results that limma 3.54.1 and ashr 2.2-63 gave for them.

`python tests/oracles/genomics_inputs.py` rewrites genomics_values.json. It needs an `Rscript`
with limma, and one with ashr in ASHR_RSCRIPT if that is another.
"""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

VALUES_PATH = Path(__file__).with_name("genomics_values.json")
MATRIX_CASES = ("unpaired", "paired", "missing", "paired-missing", "blocks", "equal-variances")
TABLE_CASES = ("noise", "sparse", "heavy-tailed", "weak")
STORED_ROW_COUNT = 12

LIMMA_SCRIPT = """
values <- as.matrix(read.csv("input.csv", header = FALSE))
group <- values[1, ]; block <- factor(values[2, ]); values <- values[-(1:2), ]
design <- if (nlevels(block) > 1) model.matrix(~ block + group) else model.matrix(~ group)
fit <- suppressWarnings(limma::eBayes(limma::lmFit(values, design)))
top <- limma::topTable(fit, "group", Inf, sort.by = "none")
se <- fit$stdev.unscaled[, "group"] * sqrt(fit$s2.post)
result <- cbind(estimate = top$logFC, se = se, df = fit$df.total, q = top$adj.P.Val)
write.csv(result, "output.csv", row.names = FALSE, quote = FALSE)
"""
ASHR_SCRIPT = """
values <- read.csv("input.csv", header = FALSE)
fit <- ashr::ash(values[[1]], values[[2]], mixcompdist = "normal")
result <- fit$result[c("PosteriorMean", "lfsr", "svalue", "lfdr")]
result$null_weight <- fit$fitted_g$pi[1]
result$penalized_log_likelihood <- fit$loglik + 9 * log(fit$fitted_g$pi[1])
write.csv(result, "output.csv", row.names = FALSE, quote = FALSE)
"""


def simulate_matrix(case):
    """Returns (values, is_treatment, block_indices)."""
    random = np.random.RandomState(MATRIX_CASES.index(case))
    gene_count, is_treatment = 300, np.tile([0, 1], 4)
    block_size = {"paired": 2, "paired-missing": 2, "blocks": 4}.get(case, 8)
    block_indices = np.arange(8) // block_size
    noise = random.normal(size=(gene_count, 8))
    if case == "equal-variances":
        noise /= noise.std(axis=1, keepdims=True)
    else:
        noise *= np.sqrt(0.5 / random.chisquare(5, (gene_count, 1)))
    effects = random.normal(0, 1.5, (gene_count, 1)) * (np.arange(gene_count) % 4 == 0)[:, None]
    values = random.normal(8, 1, (gene_count, 4))[:, block_indices] + effects * is_treatment + noise
    if "missing" in case:
        values[random.random_sample(values.shape) < 0.15] = np.nan
        values[1, is_treatment == 1] = np.nan  # not estimable
        values[2] = [7.5, 8.5, *[np.nan] * 6]  # no residual degrees of freedom
        values[3] = 5.0  # zero variance
    return values.round(4), is_treatment, block_indices


def simulate_table(case, row_count=2000):
    """Returns (estimate, se)."""
    random = np.random.RandomState(TABLE_CASES.index(case))
    se = np.exp(random.normal(-1.2, 0.5, row_count))
    effects = {
        "noise": np.zeros(row_count),
        "sparse": random.normal(0, 1.5, row_count) * (np.arange(row_count) % 8 == 0),
        "heavy-tailed": 0.3 * random.standard_t(2, row_count),
        "weak": random.normal(0, 0.1, row_count),
    }[case]
    return (effects + se * random.normal(size=row_count)).round(6), se.round(6)


def load_expected(tool, case):
    """The first `STORED_ROW_COUNT` rows of each of the tool's columns."""
    columns = json.loads(VALUES_PATH.read_text())[tool][case]
    return {name: np.array(values, float) for name, values in columns.items()}


def run_r_script(executable, script, matrix):
    with tempfile.TemporaryDirectory() as directory:
        np.savetxt(Path(directory, "input.csv"), matrix, "%.6f", ",")
        subprocess.run([executable, "-e", script], cwd=directory, check=True)
        output = np.genfromtxt(Path(directory, "output.csv"), delimiter=",", names=True)
    return {
        name: [None if np.isnan(value) else value for value in output[name][:STORED_ROW_COUNT]]
        for name in output.dtype.names
    }


def write_expected_values():
    results = {"limma": {}, "ashr": {}}
    for case in MATRIX_CASES:
        values, *design = simulate_matrix(case)
        results["limma"][case] = run_r_script("Rscript", LIMMA_SCRIPT, np.vstack([*design, values]))
    for case in TABLE_CASES:
        executable = os.environ.get("ASHR_RSCRIPT", "Rscript")
        matrix = np.column_stack(simulate_table(case))
        results["ashr"][case] = run_r_script(executable, ASHR_SCRIPT, matrix)
    VALUES_PATH.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    write_expected_values()
