"""Writes the simulated inputs of the examples on measurements, matrices and adaptive priors.

No mouse, gene or locus is real. The files copy each tool's layout, but no tool was run.
"""

from pathlib import Path

import numpy as np
import polars as pl
from scipy import stats

DIRECTORY = Path(__file__).parent
SEED = 2027


def write_table(name, columns, separator=","):
    frame = pl.DataFrame(columns).with_columns(pl.col(pl.Float64).round_sig_figs(5).fill_nan(None))
    frame.write_csv(DIRECTORY / f"simulated-{name}", separator=separator, null_value="NA")


def simulate_mice(rng):
    """Six litters, each with one mouse on the drug and one on vehicle. One value is missing."""
    litter_volume = rng.normal(420, 60, 6).repeat(2)
    volume = rng.normal(litter_volume + np.tile([0, -60], 6), 35).round()
    volume[-1] = np.nan
    columns = {
        "mouse": [f"M{number:02}" for number in range(1, 13)],
        "litter": np.repeat(list("ABCDEF"), 2),
        "arm": ["vehicle", "drug"] * 6,
        "volume": pl.Series(volume).fill_nan(None).cast(pl.Int64),
    }
    write_table("mice.csv", columns)


def simulate_matrix(rng):
    """Four donors before and after treatment. The first 150 genes form the simulated pathways."""
    gene_count, is_treated = 300, np.tile([0, 1], 4)
    pathway_effects = np.array([1.0, -0.7, 0.4, 0.25, -0.2, 0.1, 0, 0, 0, 0])
    effects = rng.normal(0, 1, gene_count) * (rng.random(gene_count) < 0.1)
    effects[:150] = pathway_effects.repeat(15) + rng.normal(0, 0.2, 150)
    noise_sd = 0.25 * np.sqrt(6 / rng.chisquare(6, (gene_count, 1)))
    values = rng.normal(rng.normal(7, 1.5, (gene_count, 1)), 0.3, (gene_count, 4)).repeat(2, axis=1)
    values += rng.normal(effects[:, None] * is_treated, noise_sd)
    values[:150] += rng.normal(0, 0.12, (10, 8)).repeat(15, axis=0)  # shared within a pathway
    samples = [f"S{number}" for number in range(1, 9)]
    genes = [f"GENE{number:03}" for number in range(1, gene_count + 1)]
    write_table(
        "expression.tsv", {"gene": genes} | dict(zip(samples, values.T.round(3), strict=True)), "\t"
    )
    sheet = {
        "sample": samples,
        "condition": ["untreated", "treated"] * 4,
        "donor": np.repeat(["D1", "D2", "D3", "D4"], 2),
    }
    write_table("samples.csv", sheet)


def simulate_shrinkage(rng):
    """`results`, and `lfcShrink(type = "normal")` under a prior SD of 0.5."""
    gene_count = 600
    effects = rng.normal(0, 1.3, gene_count) * (rng.random(gene_count) < 0.2)
    mean_count = np.exp(rng.normal(4.5, 1.8, gene_count))
    se = np.sqrt(0.03 + 4 / mean_count)
    estimate = rng.normal(effects, se)
    p_value = 2 * stats.norm.sf(np.abs(estimate / se))
    columns = {
        "gene": [f"GENE{number:03}" for number in range(1, gene_count + 1)],
        "baseMean": mean_count,
        "log2FoldChange": estimate,
        "lfcSE": se,
        "stat": estimate / se,
        "pvalue": p_value,
        "padj": stats.false_discovery_control(p_value),
    }
    write_table("deseq2-results.csv", columns)
    factor = 0.5**2 / (0.5**2 + se**2)
    shrunken = {"log2FoldChange": factor * estimate, "lfcSE": factor * se}
    write_table("deseq2-lfcshrink.csv", columns | shrunken)


def simulate_replication(rng):
    """The loci that passed p < 0.0001 in a discovery scan, and so suffer from winner's curse."""
    locus_count = 3000
    effects = rng.normal(0, 0.035, locus_count)
    se = rng.uniform(0.02, 0.04, locus_count)
    estimate = rng.normal(effects, se)
    hits = np.flatnonzero(2 * stats.norm.sf(np.abs(estimate / se)) < 1e-4)
    loci = [f"SNP{index:04}" for index in hits]
    write_table("scan-hits.csv", {"variant": loci, "estimate": estimate[hits], "se": se[hits]})
    se = 1.2 * se[hits]
    replication = {"variant": loci, "estimate": rng.normal(effects[hits], se), "se": se}
    write_table("follow-up.csv", replication)


if __name__ == "__main__":
    simulations = (simulate_mice, simulate_matrix, simulate_shrinkage, simulate_replication)
    for index, simulate in enumerate(simulations):
        simulate(np.random.default_rng([SEED, index]))
