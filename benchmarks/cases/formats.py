"""Each document in each format."""

from collections.abc import Iterator

from harness import (
    IMPORT_JOB,
    IMPORT_JOB_NAME,
    SPECS,
    Comparison,
    Workspace,
    make_api_job,
    make_report_job,
)
from simulated import write_simulated_spec

_OUTPUTS = (
    *((name, kind) for name in ("audit", "methods", "record") for kind in ("html", "pdf")),
    *(("methods", kind) for kind in ("docx", "latex", "md", "xlsx")),
    ("audit,methods", "html,pdf"),
)


def benchmark_formats(workspace: Workspace) -> Iterator[Comparison]:
    """Documents and formats."""
    specs = {
        "five claims": SPECS / "worked-examples.yaml",
        "20,000 rows": write_simulated_spec(workspace, "effect", 20_000),
    }
    for document, formats in _OUTPUTS:
        for size, spec in specs.items():
            jobs = {
                "command": make_report_job(spec, document, formats),
                "API": make_api_job(spec, f"result.report('out', {document!r}, {formats!r})"),
            }
            for interface, job in jobs.items():
                name = f"{document} as {formats}: {size}, {interface}"
                yield Comparison(name, job, IMPORT_JOB_NAME, IMPORT_JOB)
