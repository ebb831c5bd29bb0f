"""Looks rows up in an analysis's segments."""

from collections.abc import Iterator, Sequence

import numpy as np

from priorlens.binding.bound_analysis import Segment
from priorlens.core.numerics.rows import Array


def restrict_segments(segments: Sequence[Segment], rows: Array) -> Iterator[Segment]:
    """Each segment that contains any of the ascending `rows`, reduced to those rows."""
    for segment in segments:
        indices = np.searchsorted(segment.rows, rows)
        indices = indices[segment.rows.take(indices, mode="clip") == rows]
        if len(indices):
            yield segment._replace(rows=segment.rows[indices], study=segment.study.take(indices))


def find_row_segment(segments: Sequence[Segment], row: int) -> Segment | None:
    return next(restrict_segments(segments, np.array([row])), None)
