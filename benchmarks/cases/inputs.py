"""Reading tables that need checks or allele alignment, and VCF files."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import ndtr

from harness import Comparison, Workspace, make_evaluate_job

_VCF_HEADER = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tT\tN\n"


def _write_replication_spec(workspace: Workspace, row_count: int, has_alleles: bool) -> Path:
    directory, rng = workspace.create_directory(), workspace.create_rng()
    for name in ("data", "prior"):
        se = rng.uniform(0.01, 0.05, row_count)
        beta, is_swapped = rng.normal(0, se), rng.random(row_count) < 0.5
        columns = {"rsid": [f"rs{index}" for index in range(row_count)], "beta": beta, "se": se}
        if has_alleles:
            columns |= {
                "effect_allele": np.where(is_swapped, "A", "G"),
                "other_allele": np.where(is_swapped, "G", "A"),
                "p_value": 2 * ndtr(-np.abs(beta / se)),
            }
        pl.DataFrame(columns).write_csv(directory / f"{name}.csv")
    blocks = {name: {"table": f"{name}.csv", "estimate": "beta"} for name in ("data", "prior")}
    return workspace.write_spec({"model": "effect", **blocks}, directory=directory)


def _write_vcf_spec(workspace: Workspace, record_count: int) -> Path:
    directory, rng = workspace.create_directory(), workspace.create_rng()
    records = (
        f"chr1\t{position}\t.\tA\tG\t.\tPASS\t.\tGT:AD\t0/1:500,{tumour}\t0/0:500,{normal}\n"
        for position, (tumour, normal) in enumerate(rng.poisson(1, (record_count, 2)), 1)
    )
    (directory / "calls.vcf").write_text(_VCF_HEADER + "".join(records))
    analysis = {
        "model": "variant",
        "data": {"table": "calls.vcf", "sample": "T"},
        "noise": {"samples": ["N"]},
        "prior": {"probability": 0.01},
    }
    return workspace.write_spec(analysis, directory=directory)


def benchmark_inputs(workspace: Workspace) -> Iterator[Comparison]:
    """Reading GWAS summary statistics and VCF files."""
    yield Comparison(
        "200,000 variants in two studies, with alleles and p-values",
        make_evaluate_job(_write_replication_spec(workspace, 200_000, has_alleles=True)),
        "estimates and SEs only",
        make_evaluate_job(_write_replication_spec(workspace, 200_000, has_alleles=False)),
    )
    yield Comparison(
        "a VCF of 100,000 records",
        make_evaluate_job(_write_vcf_spec(workspace, 100_000)),
        "10,000 records",
        make_evaluate_job(_write_vcf_spec(workspace, 10_000)),
        target="≤ 11",
    )
