"""The context in which the core runs."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from priorlens.errors import NumericalError, SourceLocation


@contextmanager
def guard_numerics(location: SourceLocation) -> Iterator[None]:
    """Converts NumericalError to InputError. Silences numpy: inf and NaN are valid values here."""
    try:
        with np.errstate(all="ignore"):
            yield
    except NumericalError as error:
        raise location.make_error(
            str(error), "Check for extreme values in the prior and the data, or change their unit."
        ) from None
