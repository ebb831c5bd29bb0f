"""Corrupt input gives a result or an InputError, and nothing else.

For a longer run, set FUZZ_ROUNDS and FUZZ_SEED.
"""

import copy
import io
import os
import random
import re
import zipfile
from collections import Counter

import numpy as np
import pytest
import yaml

import priorlens
from priorlens.starter import build_starter_spec
from support.inputs import (
    EXAMPLES,
    FROM_R,
    NORMAL,
    ROOT,
    evaluate_table,
    make_cmdstan_csv,
    make_vcf,
    save_table,
    write_file,
)

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "30"))
FRAGMENTS = [
    *(bytes([sign]) for sign in b"\0\n\r\t ,;:|\"'#%&*-.=<>[]{}!\\\xff"),
    *b"NA inf -1 0 1 1e400 1e-400 99999999999999999999 1,5 1.000 ^a.*$ <<".split(),
    *(text.encode() for text in "é−\ufeff\u2028٣²"),
    b"",
]
VALUES = [
    0,
    1,
    -1,
    0.5,
    1e-300,
    1e99,
    "inf",
    "nan",
    "",
    "x",
    "se",
    "²",
    [],
    {},
    [1, 2],
    [[]],
    {"a": 1},
]
ROWS = [
    ["gene", "estimate", "se", "p"],
    *([f"g{index}", index / 4, 0.5, 0.1] for index in range(6)),
]


def mutate_bytes(content, rng):
    for _ in range(rng.choice((1, 1, 2, 5))):
        words = [match.span() for match in re.finditer(rb"[\w.]+", content)] or [(0, 0)]
        start = rng.randrange(len(content) + 1)
        start, end = rng.choice(
            [rng.choice(words)] * 5
            + [(start, start), (start, start + 1), (start, start + 30), (start, len(content))]
        )
        fragment = rng.choice([*FRAGMENTS, content[slice(*rng.choice(words))]])
        content = content[:start] + fragment + content[end:]
    return content


def mutate_archive_entry(content, rng):
    target = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(target, "w") as archive:
        target_entry = rng.choice(
            [name for name in source.namelist() if re.search("sh|book|content", name)]
        )
        for name in source.namelist():
            part = source.read(name)
            archive.writestr(name, mutate_bytes(part, rng) if name == target_entry else part)
    return target.getvalue()


def count_outcomes(name, run_trial):
    """Any other exception fails the test, and pytest's temporary directory keeps its input."""
    rng, counts = random.Random(name + os.environ.get("FUZZ_SEED", "")), Counter()
    for _ in range(ROUNDS):
        try:
            run_trial(rng)
            counts["read"] += 1
        except priorlens.InputError as error:
            assert all(problem.message and problem.fix for problem in error.problems)
            counts["rejected"] += 1
    return counts


def read_head(path):
    return b"".join(path.read_bytes().splitlines(True)[:14])


def make_sample(kind, directory):
    if kind in ("csv", "tsv", "gzip", "xlsx"):
        return save_table(kind, directory, ROWS).read_bytes()
    return {
        "inside xlsx": lambda: make_sample("xlsx", directory),
        "european": lambda: make_sample("csv", directory).replace(b",", b";").replace(b".", b","),
        "aligned": lambda: make_sample("csv", directory).replace(b",", b"   "),
        "prior": lambda: read_head(FROM_R / "deseq2-wald.csv"),
        "xls": (ROOT / "tests/io/workbooks/merged.xls").read_bytes,
        "inside ods": (ROOT / "tests/io/workbooks/merged.ods").read_bytes,
        "seurat": lambda: read_head(EXAMPLES / "data/simulated-seurat-markers.csv"),
        "gwas": lambda: read_head(EXAMPLES / "data/simulated-gwas-replication.tsv"),
        "t-tests": lambda: (
            make_sample("limma", directory)
            .replace(b"logFC", b"estimate")
            .replace(b"CI.L", b"lower")
            .replace(b"CI.R", b"upper")
        ),
        "gmt": lambda: b"one\tabout\tgene1\tgene2\ntwo\t\tgene3\n",
        "string": lambda: b"protein1 protein2 combined_score\nA B 500\nB A 500\nA C 900\n",
        "vcf": lambda: make_vcf("1 A G,T DP:AD 9:90,7,3 9:9,0,0", "2 T C RD:AD 6:4 9:0").encode(),
        "cmdstan": lambda: make_cmdstan_csv(np.random.default_rng(0).normal(size=62), 2).encode(),
    }.get(kind, lambda: read_head(FROM_R / f"{kind}.csv"))()


def evaluate_file(kind, path):
    genes, rare = {"table": FROM_R / "limma.csv"}, {"probability": 0.1}
    if kind == "vcf":
        data = {"table": path, "sample": "T"}
        return evaluate_table("variant", data=data, noise={"samples": "N"}, prior=rare)
    if kind == "cmdstan":
        return evaluate_table("draws", data={"files": path, "parameters": "theta"})
    if kind == "string":
        data = {"table": write_file(path.parent, "a,b,likelihood_ratio\nA,B,2\n", "tested.csv")}
        return evaluate_table("edge", data=data, prior={"table": path})
    if kind == "gwas":
        prior = {"table": EXAMPLES / "data/simulated-gwas-discovery.tsv"}
        return evaluate_table(data={"table": path}, prior=prior)
    if kind == "prior":
        return evaluate_table(data=genes, prior={"table": path})
    data = genes | {"gene_sets": path, "correlation": 0.1} if kind == "gmt" else {"table": path}
    return evaluate_table(data=data, prior=NORMAL)


@pytest.mark.parametrize(
    "kind",
    [
        *("csv", "tsv", "gzip", "xlsx", "inside xlsx", "european", "aligned", "prior"),
        *("xls", "inside ods", "seurat", "gwas", "t-tests"),
        *("gmt", "string", "vcf", "cmdstan", "deseq2-lrt", "shrunken", "limma-treat", "edger-qlf"),
    ],
)
def test_mutated_file_gives_result_or_input_error(tmp_path, kind):
    original, mutate = (
        make_sample(kind, tmp_path),
        mutate_archive_entry if kind.startswith("inside") else mutate_bytes,
    )

    def run_trial(rng):
        path = write_file(tmp_path, mutate(original, rng), "damaged")
        if rng.random() < 0.2:
            assert yaml.safe_load(build_starter_spec(path, tmp_path))["analyses"][0]["model"]
        else:
            evaluate_file(kind, path)

    assert count_outcomes(kind, run_trial)["rejected"]


def test_mutated_spec_text_gives_result_or_input_error(tmp_path):
    names = ("effect", "proportion", "rate", "edge", "screening", "ratios")
    texts = [(EXAMPLES / f"{name}.yaml").read_bytes() for name in names]

    def run_trial(rng):
        priorlens.evaluate(write_file(tmp_path, mutate_bytes(rng.choice(texts), rng), "spec.yaml"))

    assert count_outcomes("text", run_trial).keys() == {"read", "rejected"}


def iterate_mappings(node):
    if isinstance(node, dict):
        yield node
    for child in (
        node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    ):
        yield from iterate_mappings(child)


def test_mutated_spec_keys_give_result_or_input_error(tmp_path, monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    specs = [yaml.safe_load(path.read_bytes()) for path in sorted(EXAMPLES.glob("*.yaml"))]
    analyses = [analysis for spec in specs for analysis in spec["analyses"]]
    entries = [entry for block in iterate_mappings(analyses) for entry in block.items()]
    entries += [("where", {"site": "Site A"}), ("label", "se"), ("sheet", 1), ("id", "se")]

    def run_trial(rng):
        analysis = copy.deepcopy(rng.choice(analyses))
        block = rng.choice(list(iterate_mappings(analysis)))
        existing_key = rng.choice(list(block))
        key, value = rng.choice(
            [(existing_key, rng.choice(VALUES)), (existing_key, None), rng.choice(entries)]
        )
        block[key] = copy.deepcopy(value)
        write_file(tmp_path, yaml.safe_dump(analysis), "last.yaml")
        priorlens.evaluate({"analyses": [analysis]})

    assert count_outcomes("keys", run_trial).keys() == {"read", "rejected"}
