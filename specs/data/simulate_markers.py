"""Writes the simulated inputs of the examples on cluster markers and GWAS replication.

No cell, gene or variant is real. The files copy each tool's layout, but no tool was run.
"""

from pathlib import Path

import numpy as np
import polars as pl
from scipy import stats

DIRECTORY = Path(__file__).parent
SEED = 14


def write_table(name, frame, separator=","):
    rounded = frame.with_columns(pl.col(pl.Float64).round_sig_figs(5))
    rounded.write_csv(DIRECTORY / f"simulated-{name}", separator=separator)


def simulate_markers(rng):
    """Rank-sum tests of each cluster against the rest, cut at p < 0.01 as FindAllMarkers does."""
    gene_count, cell_counts = 400, [260, 140, 30]
    genes = np.array([f"GENE{number}" for number in range(1, gene_count + 1)])
    clusters = np.repeat(np.arange(3), cell_counts)
    is_marker = rng.random((3, gene_count)) < 0.08
    log_means = rng.normal(0, 0.8, gene_count) + is_marker * rng.gamma(3, 0.4, is_marker.shape)
    counts = rng.negative_binomial(2, 2 / (2 + 2 ** log_means[clusters]))
    markers, atlas = [], []
    for cluster in range(3):
        inside, outside = counts[clusters == cluster], counts[clusters != cluster]
        p_value = stats.mannwhitneyu(inside, outside).pvalue
        columns = {
            "p_val": p_value,
            "avg_log2FC": np.log2(inside.mean(axis=0) / outside.mean(axis=0)),
            "pct.1": (inside > 0).mean(axis=0).round(3),
            "pct.2": (outside > 0).mean(axis=0).round(3),
            "p_val_adj": np.minimum(p_value * gene_count, 1),
            "cluster": cluster,
            "gene": genes,
        }
        markers.append(pl.DataFrame(columns).filter(pl.col("p_val") < 0.01).sort("p_val"))
        outside_mean = (2 ** log_means[clusters[clusters != cluster]]).mean(axis=0)
        atlas_mean = rng.normal(log_means[cluster] - np.log2(outside_mean), 0.3).round(2)
        columns = {"cluster": cluster, "gene": genes, "mean": atlas_mean, "sd": 0.3}
        atlas.append(pl.DataFrame(columns).filter(pl.Series(is_marker.any(axis=0))))
    occurrence = pl.int_range(pl.len()).over("gene").cast(pl.String).replace("0", "")
    row_names = pl.concat_str("gene", occurrence).alias("")
    write_table("seurat-markers.csv", pl.concat(markers).select(row_names, pl.all()))
    write_table("atlas.csv", pl.concat(atlas))


def simulate_gwas(rng):
    """A scan's hits, and a replication that codes 40% of them by the other allele."""
    true_effects = rng.normal(0, 0.012, 20_000)
    discovery = rng.normal(true_effects, 0.01)
    hits = np.flatnonzero(2 * stats.norm.sf(np.abs(discovery) / 0.01) < 1e-5)[:80]
    alleles = rng.choice(["AG", "AC", "TC", "TG", "AT", "CG"], len(hits))
    first, second = (np.array([pair[index] for pair in alleles]) for index in (0, 1))
    ids = [f"variant{number}" for number in range(1, len(hits) + 1)]
    columns = {
        "MarkerName": ids,
        "Allele1": np.strings.lower(first),
        "Allele2": np.strings.lower(second),
        "Effect": discovery[hits],
        "StdErr": 0.01,
    }
    write_table("gwas-discovery.tsv", pl.DataFrame(columns), "\t")
    is_recoded, se = rng.random(len(hits)) < 0.4, rng.uniform(0.009, 0.014, len(hits))
    replication = rng.normal(true_effects[hits], se) * np.where(is_recoded, -1, 1)
    columns = {
        "rsid": ids,
        "effect_allele": np.where(is_recoded, second, first),
        "other_allele": np.where(is_recoded, first, second),
        "beta": replication,
        "standard_error": se,
        "p_value": 2 * stats.norm.sf(np.abs(replication) / se),
    }
    write_table("gwas-replication.tsv", pl.DataFrame(columns), "\t")


if __name__ == "__main__":
    simulate_markers(np.random.default_rng(SEED))
    simulate_gwas(np.random.default_rng(SEED))
