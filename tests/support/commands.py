"""Runs the command line in this process."""

import pytest

from priorlens.cli import main


@pytest.fixture
def run_command(capfd):
    def run(*arguments):
        status = main(list(map(str, arguments)))
        return status, "".join(capfd.readouterr())

    return run
