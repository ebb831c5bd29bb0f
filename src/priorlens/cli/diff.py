"""`diff`: prints what changed between two records or specs."""

from argparse import Namespace

from priorlens.archive.diff import describe_differences
from priorlens.cli.process import ExitStatus


def run_command(options: Namespace) -> ExitStatus:
    lines = describe_differences(options.old, options.new)
    print("\n".join(lines) or "Nothing changed.")
    return ExitStatus.CHECK_FAILED if lines else ExitStatus.SUCCESS
