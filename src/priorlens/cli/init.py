"""`init`: writes a starter spec."""

import sys
from argparse import Namespace
from pathlib import Path

from priorlens.cli.process import ExitStatus, print_stderr
from priorlens.errors import SourceLocation
from priorlens.starter import build_starter_spec


def run_command(options: Namespace) -> ExitStatus:
    output_path: Path | None = options.output
    spec_directory = output_path.parent if output_path else Path()
    content = build_starter_spec(options.table, spec_directory).encode()
    if output_path is None:
        sys.stdout.buffer.write(content)
        return ExitStatus.SUCCESS
    try:
        with output_path.open("xb") as file:
            file.write(content)
    except OSError as error:
        raise SourceLocation(str(output_path)).make_error(
            f"the spec cannot be written: {error.strerror}", "Choose another name with -o."
        ) from None
    print_stderr(f"Wrote {output_path}")
    return ExitStatus.SUCCESS
