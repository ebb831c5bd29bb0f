"""The command line: arguments in, exit status out."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from priorlens.cli.arguments import build_parser
from priorlens.cli.process import ExitStatus, configure_process, print_stderr
from priorlens.errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(arguments)
    try:
        # Imported on demand, so that a command loads only the libraries that it needs.
        return import_module(f"priorlens.cli.{options.command}").run_command(options)
    except InputError as error:
        print_stderr(f"priorlens: {error}")
    except MemoryError:
        print_stderr("priorlens: out of memory.\n  Fix: Split the table, or free some memory.")
    return ExitStatus.BAD_INPUT


def run() -> NoReturn:
    """The entry point of the `priorlens` program."""
    configure_process()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        status = main()
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = ExitStatus.INTERRUPTED
    except BrokenPipeError:
        # The interpreter flushes stdout again on exit, which would raise a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = ExitStatus.BROKEN_PIPE
    except OSError as error:
        print_stderr(
            f"priorlens: {error}.\n  Fix: Check that the disk has space and the path is right."
        )
        status = ExitStatus.BAD_INPUT
    # Skips the garbage collections at exit, which take 15% of a short run.
    gc.freeze()
    sys.exit(status)
