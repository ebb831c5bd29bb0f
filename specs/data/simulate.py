"""Writes the tables of genes, edges, variants and trials.

All are simulated: no gene, protein or trial is real. The files copy the layout of each tool's
output, but no tool was run.
"""

import itertools
from pathlib import Path

import numpy as np
from scipy import stats

OUTPUT_DIRECTORY = Path(__file__).parent
SEED = 2027


def write_table(name, header, rows, separator=",", preamble=()):
    def format_cell(cell):
        if isinstance(cell, float):
            return "NA" if np.isnan(cell) else f"{cell:.6g}"
        return str(cell)

    lines = [*preamble, *(separator.join(map(format_cell, row)) for row in [header, *rows] if row)]
    (OUTPUT_DIRECTORY / f"simulated-{name}").write_text(
        "\n".join(lines) + "\n", "utf-8", newline="\n"
    )


def adjust_p_values(p_values):
    values = np.full(len(p_values), np.nan)
    tested = ~np.isnan(p_values)
    values[tested] = stats.false_discovery_control(p_values[tested])
    return values


def zip_columns(*values):
    return list(zip(*values, strict=True))


def simulate_genes(rng):
    count, size = 300, 15
    ids = np.array([f"GENE{number:03}" for number in range(1, count + 1)])
    set_effects = np.array([1.2, -0.9, 0.5, 0.3, -0.25, 0.15, 0, 0, 0, 0])
    truth = rng.normal(0, 0.7, count) * (rng.random(count) < 0.4)
    truth[:150] = np.repeat(set_effects, size) + rng.normal(0, 0.25, 150)
    level = np.exp(rng.normal(4.5, 1.5, count))
    se = np.sqrt(0.04 + 6 / level)
    sets = [
        (f"Pathway {chr(65 + index)}", "simulated", *ids[index * size : (index + 1) * size + 3])
        for index in range(len(set_effects))
    ]
    write_table("pathways.gmt", (), sets, "\t")

    def write_deseq2(name, effect, se, is_included):
        estimate = rng.normal(effect, se)
        p_value = 2 * stats.norm.sf(np.abs(estimate / se))
        p_value[rng.choice(count, 2)] = np.nan  # count outliers
        rows = zip_columns(
            ids, level, estimate, se, estimate / se, p_value, adjust_p_values(p_value)
        )
        header = ('""', "baseMean", "log2FoldChange", "lfcSE", "stat", "pvalue", "padj")
        write_table(name, header, itertools.compress(rows, is_included))

    write_deseq2("deseq2.csv", truth, se, np.ones(count, bool))
    in_pilot = np.where(rng.random(count) < 0.05, rng.normal(0, 1.2, count), truth)
    write_deseq2("deseq2-pilot.csv", in_pilot, 0.9 * se, rng.random(count) < 0.9)

    def simulate_moderated_t(df):
        estimate = rng.normal(truth, se)
        t = estimate / (se * np.sqrt(rng.chisquare(df, count) / df))
        return estimate, t, 2 * stats.t.sf(np.abs(t), df)

    estimate, t, p_value = simulate_moderated_t(12)
    log_odds = stats.t.logpdf(t, 12, scale=4) - stats.t.logpdf(t, 12) - np.log(99)
    write_table(
        "limma.tsv",
        ("ID", "logFC", "AveExpr", "t", "P.Value", "adj.P.Val", "B"),
        zip_columns(ids, estimate, np.log2(level), t, p_value, adjust_p_values(p_value), log_odds),
        "\t",
    )
    estimate, t, p_value = simulate_moderated_t(9)
    write_table(
        "edger.csv",
        ('""', "logFC", "logCPM", "F", "PValue", "FDR"),
        zip_columns(ids, estimate, np.log2(level), t**2, p_value, adjust_p_values(p_value)),
    )


def simulate_network(rng):
    count, samples = 24, 16
    names = [f"PROT{number:02}" for number in range(1, count + 1)]
    module = np.arange(count) // 6
    loading = np.where(module == 3, 0, rng.uniform(0.5, 1.5, count))
    levels = rng.normal(size=(4, samples))[module] * loading[:, None]
    correlations = np.corrcoef(levels + rng.normal(size=(count, samples)))
    measured, scores = [], []
    for a, b in itertools.combinations(range(count), 2):
        measured.append((names[a], names[b], correlations[a, b], samples))
        is_same_module = module[a] == module[b]
        if rng.random() < (0.7 if is_same_module else 0.06):
            score = round(rng.uniform(0.6, 0.99) if is_same_module else rng.uniform(0.4, 0.8), 3)
            scores += [(names[a], names[b], score), (names[b], names[a], score)]
    write_table("correlations.tsv", ("protein_a", "protein_b", "r", "n"), measured, "\t")
    write_table("string-format.tsv", ("#node1", "node2", "combined_score"), sorted(scores), "\t")


def simulate_variants(rng):
    count, samples = 60, ("NORMAL1", "NORMAL2", "NORMAL3", "NORMAL4", "TUMOUR")
    noise = np.exp(rng.normal(np.log(0.002), 1, count))
    fraction = np.where(rng.random(count) < 0.3, rng.uniform(0.003, 0.04, count), 0)
    records, hotspots = [], []
    for index in range(count):
        position, (ref, alt) = 1000 + 37 * index, rng.choice(list("ACGT"), 2, replace=False)
        depth = rng.poisson(900, len(samples))
        rates = noise[index] + fraction[index] * (np.array(samples) == "TUMOUR")
        reads = rng.binomial(depth, rates)
        cells = [f"{total - values},{values}" for values, total in zip(reads, depth, strict=True)]
        records.append(("chrS", position, ".", ref, alt, ".", "PASS", ".", "AD", *cells))
        if rng.random() < (0.5 if fraction[index] else 0.15):
            hotspots.append(("chrS", position, ref, alt, round(rng.uniform(0.2, 0.7), 2)))
    preamble = (
        "##fileformat=VCFv4.2",
        "##source=simulated",
        "##contig=<ID=chrS>",
        '##FORMAT=<ID=AD,Number=R,Type=Integer,Description="Reads for each allele">',
    )
    fixed = ("#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT")
    write_table("panel.vcf", (*fixed, *samples), records, "\t", preamble)
    write_table("hotspots.csv", ("chrom", "pos", "ref", "alt", "probability"), hotspots)


def simulate_trials(rng):
    se = rng.uniform(1, 3.5, 10).round(1)
    change = rng.normal(rng.normal(-3, 1.5, 10), se).round(1)
    sites = [f"Site {chr(65 + index)}" for index in range(10)]
    write_table("sites.csv", ("site", "change", "se"), zip_columns(sites, change, se))
    patients = rng.integers(30, 140, 7)
    responders = rng.binomial(patients, rng.beta(12, 36, 7))
    names = [f"Trial {number}" for number in range(1, 8)]
    write_table(
        "placebo-arms.csv",
        ("trial", "responders", "patients"),
        zip_columns(names, responders, patients),
    )


if __name__ == "__main__":
    for number, simulate in enumerate(
        (simulate_genes, simulate_network, simulate_variants, simulate_trials)
    ):
        simulate(np.random.default_rng([SEED, number]))
