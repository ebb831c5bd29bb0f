"""The commented spec that `priorlens init` writes. It never fills in a prior for real data."""

import os
import re
from pathlib import Path

import numpy as np

from priorlens.errors import SourceLocation
from priorlens.starter.draft import format_scalar
from priorlens.starter.files import draft_from_file

_EXAMPLE = """\
# The numbers are made up: replace them with yours, then run `priorlens report` on this file.
title: Prior influence
analyses:
  - name: Glycolysis
    model: effect               # or proportion, rate, edge, screening, variant, draws
    unit: log2 fold change
    prior:                      # what was believed before the data
      mean: 0.6
      sd: 0.2
      # source: where it came from
      # rationale: why it applies here
    data:                       # what the experiment found
      estimate: 0.10
      se: 0.50                  # or lower and upper, or p_value
      df: 10                    # from the sample size: 6 + 6 - 2 for two groups of 6
    claim: {above: 0}           # or below, beyond, within
"""


def build_starter_spec(table: Path | None, spec_directory: Path) -> str:
    """Paths are relative to `spec_directory`. A table that cannot be read raises InputError."""
    if table is None:
        return _EXAMPLE
    if not table.is_file():
        raise SourceLocation(str(table)).make_error("there is no such file", "Check the path.")
    try:
        path = Path(os.path.relpath(table.parent.resolve(), spec_directory.resolve()), table.name)
    except ValueError:  # on another drive
        path = table.absolute()
    with np.errstate(all="ignore"):
        draft = draft_from_file(table, format_scalar(re.sub("^~", "./~", path.as_posix())))
    lines = [
        "# Check the columns, fill in each blank, then run `priorlens report` on this file.",
        "title: Prior influence",
        "analyses:",
        f"  - name: {format_scalar(table.name.split('.')[0] or table.name)}",
        f"    model: {draft.model}",
        *(f"    {line}" for line in draft.lines),
    ]
    return "\n".join(lines) + "\n"
