"""Maps a function over a study's rows, in cache-sized chunks and on all cores."""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Lock

import numpy as np

from priorlens import progress
from priorlens.binding.bound_analysis import Segment
from priorlens.core.numerics.rows import Array
from priorlens.core.posteriors.study import Study

MISSING_CODE = -9  # the null of an int8 column of flags or codes
_CHUNK_ELEMENTS = 1 << 15
_MIN_CHUNK_ROWS = 64
_MAX_THREADS = 8
_STORAGE_DTYPES = {"f": np.float64, "i": np.int8, "b": np.int8}


def map_row_chunks[Key](
    segments: Sequence[Segment],
    row_count: int,
    function: Callable[[Study, Array], Mapping[Key, Array]],
    description: str = "Evaluating",
) -> dict[Key, Array]:
    """Concatenates `function(study, row indices)` into columns of `row_count` rows.

    A row for which no chunk returned a value is NaN, or MISSING_CODE in an integer column.
    """
    columns: dict[Key, Array] = {}
    written_rows: dict[Key, list[Array]] = defaultdict(list)
    lock = Lock()

    def run_chunk(task: tuple[Segment, slice]) -> None:
        segment, chunk = task
        rows = segment.rows[chunk]
        chunk_columns = function(segment.study.take(chunk), rows)
        is_contiguous = rows[-1] - rows[0] < len(rows)
        target = slice(rows[0], rows[-1] + 1) if is_contiguous else rows
        for key, values in chunk_columns.items():
            with lock:
                if key not in columns:
                    # Uninitialised, so that the page faults are spread over the threads.
                    columns[key] = np.empty(row_count, _STORAGE_DTYPES[values.dtype.kind])
                written_rows[key].append(rows)
            columns[key][target] = values

    tasks = [(segment, chunk) for segment in segments for chunk in _split_into_chunks(segment)]
    map_tasks(run_chunk, tasks, description)
    for key, column in columns.items():
        _fill_unwritten_rows(column, written_rows[key])
    return columns


def map_slices(function: Callable[[slice], None], row_count: int) -> None:
    """Calls `function` on slices that together cover `row_count` rows."""
    step = _CHUNK_ELEMENTS
    map_tasks(function, [slice(start, start + step) for start in range(0, row_count, step)])


def map_tasks[T, R](
    function: Callable[[T], R], tasks: Sequence[T], description: str = "Evaluating"
) -> list[R]:
    """Calls `function` on each task, on all cores."""

    def run_task(task: T) -> R:
        with np.errstate(all="ignore"):  # the error state is thread-local
            return function(task)

    if len(tasks) == 1:
        return [run_task(tasks[0])]
    with ThreadPoolExecutor(min(os.process_cpu_count() or 1, _MAX_THREADS)) as pool:
        try:
            return list(progress.track_progress(pool.map(run_task, tasks), len(tasks), description))
        finally:
            pool.shutdown(cancel_futures=True)


def _split_into_chunks(segment: Segment) -> list[slice]:
    row_cost = segment.study.get_row_cost()
    step = max(_CHUNK_ELEMENTS * min(row_cost, 4) // row_cost, _MIN_CHUNK_ROWS)
    return [slice(start, start + step) for start in range(0, len(segment.rows), step)]


def _fill_unwritten_rows(column: Array, written_rows: list[Array]) -> None:
    if sum(map(len, written_rows)) < len(column):
        is_unwritten = np.ones(len(column), bool)
        is_unwritten[np.concatenate(written_rows)] = False
        column[is_unwritten] = np.nan if column.dtype.kind == "f" else MISSING_CODE
