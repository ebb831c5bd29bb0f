import numpy as np
import pytest


@pytest.fixture(autouse=True)
def ignore_floating_point_warnings():
    """As the pipeline does: infinities and NaN have meanings in the core."""
    with np.errstate(all="ignore"):
        yield
