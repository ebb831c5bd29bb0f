"""`verify`: checks a record's hashes and recomputes its results."""

from argparse import Namespace

from priorlens.archive.verification import verify_record
from priorlens.cli.process import ExitStatus, print_stderr


def run_command(options: Namespace) -> ExitStatus:
    verification = verify_record(options.record, options.inputs)
    print_stderr("\n".join(verification.lines))
    return ExitStatus.SUCCESS if verification.passed else ExitStatus.CHECK_FAILED
