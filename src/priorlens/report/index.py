"""The page that lists the reports of one command."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from priorlens.report.environment import get_environment, read_sources, translate_template_errors
from priorlens.report.summary import ReportSummary
from priorlens.report.writers import output


@dataclass(frozen=True)
class IndexEntry:
    directory_name: str
    summary: ReportSummary | None  # None if the spec is invalid
    files: Sequence[str]
    messages: Sequence[str]  # errors and failed checks


def write_index(
    entries: Sequence[IndexEntry],
    root: Path,
    inputs: list[Path],
    template_directory: Path | None = None,
) -> Path:
    """Writes `root`/index.html. No file in `inputs` is ever replaced."""
    with translate_template_errors(template_directory):
        environment = get_environment(template_directory)
        styles = (f"styles/{name}.css" for name in ("base", "screen", "custom"))
        markup = environment.get_template("documents/index.html.j2").render(
            entries=entries, style=Markup(read_sources(environment, *styles))
        )
    with output.create_staging_directory(root) as staging_directory:
        (staging_directory / "index.html").write_bytes(markup.encode())
        return output.publish_files(staging_directory, root, None, inputs)[0]
