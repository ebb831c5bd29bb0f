"""Process-wide settings, exit statuses and standard error, shared by the commands."""

import logging
import os
import sys
from enum import IntEnum


class ExitStatus(IntEnum):
    SUCCESS = 0
    CHECK_FAILED = 1
    BAD_INPUT = 2
    INTERRUPTED = 130
    BROKEN_PIPE = 141


def print_stderr(message: object) -> None:
    print(message, file=sys.stderr)


def configure_process() -> None:
    """Settings for a process that priorlens owns: the program or a batch worker."""
    # OpenBLAS threads busy-wait, and no matrix is large enough to need them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Print priorlens's warnings, but not those that libraries log.
    logging.getLogger().addHandler(logging.NullHandler())
    logging.getLogger("priorlens").addHandler(logging.StreamHandler())
