import os
import shutil
import subprocess
import sys
from pathlib import Path

from support.documents import ROOT, SPECS, extract_pdf_words, write_spec

SPEC = """\
title: {0}
analyses:
  - name: Genes
    model: effect
    data: {{table: ../tables/{0}.csv}}
    prior: {{table: ../tables/pilot.csv, between_sd: 0.2}}
settings: {{cards: 1}}
"""


def test_snakemake_runs_one_job_per_contrast(tmp_path):
    (tmp_path / "tables").mkdir()
    shutil.copy(SPECS / "data/simulated-deseq2-pilot.csv", tmp_path / "tables/pilot.csv")
    for name in ("liver", "lung"):
        shutil.copy(SPECS / "data/simulated-deseq2.csv", tmp_path / f"tables/{name}.csv")
        write_spec(tmp_path / "contrasts", SPEC.format(name), f"{name}.yaml")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    completed = subprocess.run(
        [
            sys.executable,
            "-m",
            "snakemake",
            "--snakefile",
            ROOT / "workflow/Snakefile",
            "--cores",
            "2",
        ],
        cwd=tmp_path,
        env=os.environ | {"PATH": path, "XDG_CACHE_HOME": str(tmp_path / "cache")},
        capture_output=True,
        text=True,
        check=False,
    )
    assert completed.returncode == 0, completed.stderr
    for name in ("liver", "lung"):
        assert extract_pdf_words(tmp_path / f"reports/{name}/audit.pdf").startswith(name)
