"""Simulated inputs of any size, for each model, kind of prior and reader."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.special import fdtrc, ndtr, stdtr
from scipy.stats import false_discovery_control

from harness import Workspace

Analysis = dict[str, Any]
HISTORY_STUDY_COUNT = 12


class Simulator:
    """Each `build_` method writes files into `directory`, and returns an analysis of them."""

    def __init__(self, directory: Path, row_count: int, rng: np.random.Generator) -> None:
        self.directory, self.row_count, self.rng = directory, row_count, rng

    def write_table(self, name: str, size: int | None = None, **columns: Any) -> str:
        frame = pl.DataFrame(columns).head(size or self.row_count)
        ids = pl.format("G{}", pl.int_range(pl.len()))
        frame, path = frame.select(ids.alias("id"), pl.all()), self.directory / name
        if path.suffix == ".parquet":
            frame.write_parquet(path)
        elif path.suffix == ".xlsx":
            frame.write_excel(path)
        else:
            frame.write_csv(path, compression="gzip" if path.suffix == ".gz" else "uncompressed")
        return name

    def simulate_effects(self) -> dict[str, Any]:
        """The distribution of quarto/genome.qmd."""
        rng, row_count = self.rng, self.row_count
        truth = rng.normal(0, 1, row_count) * (rng.random(row_count) < 0.2)
        se, tau = (
            rng.lognormal(np.log(0.3), 0.6, row_count),
            rng.lognormal(np.log(0.3), 0.4, row_count),
        )
        prior_centre = np.where(rng.random(row_count) < 0.03, -truth, truth)
        return {
            "y": rng.normal(truth, se),
            "se": se,
            "mu": rng.normal(prior_centre, tau),
            "tau": tau,
        }

    def build_effect(
        self, name: str = "rows.csv", prior: Analysis | None = None, **modifiers: Any
    ) -> Analysis:
        data = {
            "table": self.write_table(name, **self.simulate_effects()),
            "estimate": "y",
            "se": "se",
        }
        return {
            "model": "effect",
            "data": data,
            "prior": (prior or {"mean": "mu", "sd": "tau"}) | modifiers,
        }

    def build_history(self) -> Analysis:
        history = self.write_table("earlier.csv", HISTORY_STUDY_COUNT, **self.simulate_effects())
        return self.build_effect(prior={"history": {"table": history, "estimate": "y", "se": "se"}})

    def build_joined_prior(self) -> Analysis:
        other = self.write_table("prior.csv", **self.simulate_effects())
        return self.build_effect(prior={"table": other, "mean": "mu", "sd": "tau"})

    def build_gene_sets(self) -> Analysis:
        members = self.rng.integers(self.row_count, size=(self.row_count // 10, 40))
        lines = (f"S{n}\t-\t" + "\t".join(f"G{m}" for m in row) for n, row in enumerate(members))
        (self.directory / "sets.gmt").write_text("\n".join(lines))
        analysis = self.build_effect(prior={"mean": 0, "sd": 0.1})
        return analysis | {
            "data": analysis["data"] | {"gene_sets": "sets.gmt", "correlation": 0.05}
        }

    def build_clusters(self, prior: Analysis) -> Analysis:
        """A t likelihood in ten groups, with a selection of hits."""
        effects = self.simulate_effects()
        effects["se"] *= np.sqrt(self.rng.chisquare(8, self.row_count) / 8)
        clusters = self.rng.integers(10, size=self.row_count)
        table = self.write_table("rows.csv", **effects, cluster=clusters)
        data = {"table": table, "id": "id", "estimate": "y", "se": "se", "df": 8}
        keys = {"by": "cluster", "select": {"y": {"beyond": 1}}}
        return {"model": "effect", "data": data, "prior": prior} | keys

    def build_tool_output(self, name: str, prior: Analysis | None = None) -> Analysis:
        effects = self.simulate_effects()
        y, z = effects["y"], effects["y"] / effects["se"]
        normal, student = 2 * ndtr(-abs(z)), 2 * stdtr(8, -abs(z))
        columns = {
            "DESeq2": {
                "baseMean": 50.0,
                "log2FoldChange": y,
                "lfcSE": effects["se"],
                "stat": z,
                "pvalue": normal,
                "padj": false_discovery_control(normal),
            },
            "limma": {
                "logFC": y,
                "AveExpr": 5.0,
                "t": z,
                "P.Value": student,
                "adj.P.Val": false_discovery_control(student),
                "B": 0.0,
            },
            "edgeR": {
                "logFC": y,
                "logCPM": 5.0,
                "F": z**2,
                "PValue": fdtrc(1, 8, z**2),
                "FDR": false_discovery_control(student),
            },
        }[name]
        data = {"table": self.write_table("rows.csv", **columns)}
        return {"model": "effect", "data": data, "prior": prior or {"mean": 0, "sd": 0.5}}

    def build_counts(self, model: str, size: str, prior: Analysis) -> Analysis:
        trials = self.rng.integers(10, 200, self.row_count)
        columns = {
            "k": self.rng.binomial(trials, self.rng.beta(4, 14, self.row_count)),
            "n": trials,
        }
        if "history" in prior:
            history = self.write_table(
                "earlier.csv", HISTORY_STUDY_COUNT, k=columns["k"][::-1], n=trials[::-1]
            )
            prior = {"history": {"table": history, "events": "k", size: "n"}}
        data = {"table": self.write_table("rows.csv", **columns), "events": "k", size: "n"}
        return {"model": model, "data": data, "prior": prior, "claim": {"above": 0.2}}

    def build_screening(self) -> Analysis:
        results = self.rng.choice(["positive", "negative"], self.row_count)
        table = self.write_table(
            "rows.csv", result=results, p=self.rng.uniform(0.001, 0.9, self.row_count)
        )
        data = {"table": table, "result": "result", "sensitivity": 0.9, "specificity": 0.95}
        return {"model": "screening", "data": data, "prior": {"probability": "p"}}

    def build_edge(self) -> Analysis:
        index, rng = np.arange(self.row_count), self.rng
        a, b = (
            np.char.add("P", ends.astype(str))
            for ends in (index // 20, index // 20 + index % 20 + 1)
        )
        links = {
            "protein1": a,
            "protein2": b,
            "combined_score": rng.integers(150, 999, self.row_count),
        }
        pl.DataFrame(links).write_csv(self.directory / "links.txt", separator=" ")
        table = self.write_table(
            "rows.csv", a=a, b=b, r=np.tanh(rng.normal(0, 0.4, self.row_count))
        )
        data = {"table": table, "id": ["a", "b"], "correlation": "r", "samples": 20}
        return {"model": "edge", "data": data, "prior": {"table": "links.txt"}}

    def build_variant(self, depth: int = 1000, vcf: bool = False) -> Analysis:
        noise = self.rng.beta(2, 1000, self.row_count)
        fraction = noise + 0.05 * (self.rng.random(self.row_count) < 0.01)
        tumour, normal = (self.rng.binomial(depth, rate) for rate in (fraction, noise))
        analysis = {"model": "variant", "prior": {"probability": 0.001}}
        if not vcf:
            table = self.write_table("rows.csv", t=tumour, n=normal)
            data = {"table": table, "id": "id", "alt_reads": "t", "depth": depth}
            return analysis | {"data": data, "noise": {"alt_reads": "n", "depth": depth}}
        lines = [
            "##fileformat=VCFv4.2\n##contig=<ID=1>",
            '##FORMAT=<ID=AD,Number=R,Type=Integer,Description="Reads">',
            "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tT\tN",
            *(
                f"1\t{index}\t.\tA\tG\t.\t.\t.\tAD\t{depth - t},{t}\t{depth - n},{n}"
                for index, (t, n) in enumerate(zip(tumour, normal, strict=True), 1)
            ),
        ]
        (self.directory / "rows.vcf").write_text("\n".join(lines) + "\n")
        return analysis | {
            "data": {"table": "rows.vcf", "sample": "T"},
            "noise": {"samples": ["N"]},
        }

    def build_draws(self) -> Analysis:
        values = self.rng.normal(0.3, 0.1, (self.row_count, 2000))
        columns = {f"b[{n + 1}]": row for n, row in enumerate(values)}
        columns |= {"chain": np.arange(2000) // 500, "lprior": -(values[0] ** 2) / 2}
        pl.DataFrame(columns).write_csv(self.directory / "draws.csv")
        return {"model": "draws", "data": {"files": ["draws.csv"], "parameters": ["b"]}}


_MIXTURE = [{"weight": 0.7, "mean": "mu", "sd": "tau"}, {"weight": 0.3, "mean": 0, "sd": 1}]
_T_PRIOR = {"mean": "mu", "scale": "tau", "df": 4}
_POINT_MASS = {"mean": 0, "sd": 1, "null_probability": 0.8}
# By name: the typical row count, and the builder.
FEATURES: dict[str, tuple[int, Callable[[Simulator], Analysis]]] = {
    "effect": (20_000, Simulator.build_effect),
    "effect, prior table": (20_000, Simulator.build_joined_prior),
    "effect, weight": (20_000, lambda s: s.build_effect(weight=0.5)),
    "effect, robust": (20_000, lambda s: s.build_effect(robust=0.2)),
    "effect, mixture": (20_000, lambda s: s.build_effect(prior={"mixture": _MIXTURE})),
    "effect, Student t": (
        2_000,
        lambda s: s.build_effect(prior=_T_PRIOR),
    ),
    "effect, Student t, within": (
        2_000,
        lambda s: s.build_effect(prior=_T_PRIOR) | {"claim": {"within": 0.5}},
    ),
    "effect, point mass": (20_000, lambda s: s.build_effect(prior=_POINT_MASS)),
    "effect, adaptive": (20_000, lambda s: s.build_effect(prior={"adaptive": True})),
    "effect, pooled": (20_000, lambda s: s.build_effect(prior={"pooled": True})),
    "effect, history": (2_000, Simulator.build_history),
    "gene sets": (20_000, Simulator.build_gene_sets),
    "proportion": (
        20_000,
        lambda s: s.build_counts("proportion", "trials", {"alpha": 4, "beta": 14}),
    ),
    "proportion, pooled": (
        2_000,
        lambda s: s.build_counts("proportion", "trials", {"pooled": True}),
    ),
    "proportion, history": (
        100,
        lambda s: s.build_counts("proportion", "trials", {"history": None}),
    ),
    "rate": (20_000, lambda s: s.build_counts("rate", "exposure", {"shape": 4, "rate": 18})),
    "edge, STRING prior": (20_000, Simulator.build_edge),
    "screening": (20_000, Simulator.build_screening),
    "variant": (20_000, Simulator.build_variant),
    "variant, ten times the depth": (20_000, lambda s: s.build_variant(10_000)),
    "draws": (100, Simulator.build_draws),
    "DESeq2": (20_000, lambda s: s.build_tool_output("DESeq2")),
    "limma": (20_000, lambda s: s.build_tool_output("limma")),
    "edgeR": (20_000, lambda s: s.build_tool_output("edgeR")),
    "gzip": (20_000, lambda s: s.build_effect("rows.csv.gz")),
    "Parquet": (20_000, lambda s: s.build_effect("rows.parquet")),
    "xlsx": (10_000, lambda s: s.build_effect("rows.xlsx")),
    "VCF": (20_000, lambda s: s.build_variant(vcf=True)),
}

COMBINATIONS: dict[str, Callable[[Simulator], Analysis]] = {
    "limma, robust": lambda s: s.build_tool_output("limma", {"mean": 0, "sd": 0.5, "robust": 0.2}),
    "limma, point mass": lambda s: s.build_tool_output("limma", _POINT_MASS),
    "limma, adaptive": lambda s: s.build_tool_output("limma", {"adaptive": True}),
    "t likelihood, t prior, by cluster": lambda s: s.build_clusters(_T_PRIOR),
    "t likelihood, adaptive, by cluster": lambda s: s.build_clusters({"adaptive": True}),
    "three thresholds, two alternatives": lambda s: (
        s.build_effect()
        | {
            "claim": {"beyond": 0, "other_thresholds": [0.5, 1]},
            "alternatives": {"Narrow": {"mean": 0, "sd": 0.1}, "Wide": {"mean": 0, "sd": 2}},
        }
    ),
}


def write_simulated_spec(
    workspace: Workspace, build: str | Callable[[Simulator], Analysis], row_count: int
) -> Path:
    """`build` is a key of FEATURES, or a function like its values."""
    directory = workspace.create_directory()
    function = FEATURES[build][1] if isinstance(build, str) else build
    analysis = function(Simulator(directory, row_count, workspace.create_rng()))
    return workspace.write_spec(analysis, directory=directory)
