"""results.xlsx for a large table."""

from collections.abc import Iterator

from harness import Comparison, Workspace, make_report_job
from simulated import write_simulated_spec


def benchmark_workbook(workspace: Workspace) -> Iterator[Comparison]:
    """A workbook of 200,000 rows."""
    large, small = (
        make_report_job(write_simulated_spec(workspace, "effect", row_count), "methods", "xlsx")
        for row_count in (200_000, 20_000)
    )
    yield Comparison("`--format xlsx`, 200,000 rows", large, "20,000 rows", small, "≤ 11, 600 MB")
