"""The whole text of each model's audit and methods.

After a change of wording, run this file with PRIORLENS_UPDATE_SNAPSHOTS=1 and read the diff.
"""

import os
import re
from pathlib import Path

import pytest

import priorlens
from priorlens.models import MODELS
from support.documents import SPECS, extract_text, render_findings

SNAPSHOT_DIRECTORY = Path(__file__).with_name("snapshots")
EXAMPLES = (*MODELS, "deseq2")


def convert_to_lines(markup):
    """One line for each paragraph or table row, without version numbers."""
    markup = re.sub(r"<(form|template)\b.*?</\1>", "", markup)
    markup = re.sub(r"</t[dh]>\s*(?=<t[dh])", " | ", markup)
    blocks = re.split(r"</(?:p|li|tr|h\d|caption|figcaption)>", markup)
    text = "".join(f"{line}\n" for line in map(extract_text, blocks) if line)
    return re.sub(r"\b\d+\.\d+\.\d+\w*", "VERSION", text)


@pytest.mark.parametrize("example", EXAMPLES)
def test_document_text_matches_snapshot(example, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    findings = priorlens.evaluate(SPECS / f"{example}.yaml").findings
    for document in ("audit", "methods"):
        actual = convert_to_lines(render_findings(findings, document).body)
        path = SNAPSHOT_DIRECTORY / f"{example}-{document}.txt"
        if os.environ.get("PRIORLENS_UPDATE_SNAPSHOTS"):
            path.write_text(actual, encoding="utf-8")
        assert actual == path.read_text(encoding="utf-8")
