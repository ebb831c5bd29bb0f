"""Progress bars, shown only if stderr is a terminal."""

import sys
from collections.abc import Iterable


def track_progress[T](steps: Iterable[T], total: int, description: str) -> Iterable[T]:
    if total < 2 or not sys.stderr.isatty():
        return steps
    from tqdm import tqdm

    bar_format = "{desc}: {percentage:3.0f}%|{bar}| {remaining} left"
    return tqdm(steps, description, total, leave=False, delay=0.5, bar_format=bar_format)
