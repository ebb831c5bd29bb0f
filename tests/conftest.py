"""Settings for the whole test suite."""

import os

# pytest-xdist already uses every core, and BLAS threads that compete for them spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
