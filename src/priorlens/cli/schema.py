"""`schema`: prints the spec's JSON Schema."""

import json
from argparse import Namespace

from priorlens.cli.process import ExitStatus
from priorlens.evaluation.schema import build_json_schema


def run_command(options: Namespace) -> ExitStatus:
    print(json.dumps(build_json_schema(), indent=2))
    return ExitStatus.SUCCESS
