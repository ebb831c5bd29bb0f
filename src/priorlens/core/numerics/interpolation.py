"""Interpolation of a smooth, costly function that many rows share."""

from collections.abc import Callable, Sequence

import numpy as np

from priorlens.core.numerics.rows import Array

_STENCIL = np.arange(-2, 4)
# Multiplied by the powers of a position in [0, 1), these give each stencil point's weight.
_QUINTIC = np.linalg.inv(np.vander(_STENCIL, increasing=True)).T
_CUBIC = np.pad(np.linalg.inv(np.vander(_STENCIL[1:-1], increasing=True)).T, ((1, 1), (0, 2)))
_MIN_ROWS_PER_POINT = 2


def interpolate_on_lattice(
    function: Callable[[list[Array]], Array], coordinates: Sequence[Array], tolerance: float
) -> tuple[Array, Array] | None:
    """Evaluates `function` at the integer points near the rows' `coordinates`, and interpolates.

    `function` returns an array of shape (outputs, points). The results are the rows' values, and
    a mask of those whose cubic and quintic interpolants agree within `tolerance` · (1 + |value|).
    Returns None if there are too few rows for interpolation to be faster.
    """
    cells = [np.floor(coordinate).astype(np.int64) for coordinate in coordinates]
    origin = [cell.min() + _STENCIL[0] for cell in cells]
    shape = [
        cell.max() + _STENCIL[-1] + 1 - first for cell, first in zip(cells, origin, strict=True)
    ]
    corners = np.ravel_multi_index(
        [cell + _STENCIL[0] - first for cell, first in zip(cells, origin, strict=True)], shape
    )
    offsets = np.ravel_multi_index(np.indices([len(_STENCIL)] * len(cells)), shape)
    points = np.unique(np.flatnonzero(np.bincount(corners))[:, None] + offsets.ravel())
    if _MIN_ROWS_PER_POINT * len(points) > len(corners):
        return None
    indices = np.unravel_index(points, shape)
    values = function([index + first for index, first in zip(indices, origin, strict=True)])
    table = np.empty((len(values), points[-1] + 1))
    table[:, points] = values

    stencils = table[:, offsets[..., None] + corners]  # (outputs, 6, …, 6, rows)
    quintic = cubic = stencils
    for coordinate, cell in reversed(list(zip(coordinates, cells, strict=True))):
        powers = np.vander(coordinate - cell, len(_STENCIL), increasing=True).T
        quintic = np.einsum("...sr,sr->...r", quintic, np.einsum("sp,pr->sr", _QUINTIC, powers))
        cubic = np.einsum("...sr,sr->...r", cubic, np.einsum("sp,pr->sr", _CUBIC, powers))
    # A constant stencil is exact, also where the constant is infinite.
    stencils = stencils.reshape(len(values), -1, len(corners))
    is_constant = (stencils == stencils[:, :1]).all(axis=1)
    is_accurate = np.abs(quintic - cubic) <= tolerance * (1 + np.abs(quintic))
    is_accurate &= np.isfinite(quintic)
    return np.where(is_constant, stencils[:, 0], quintic), (is_accurate | is_constant).all(axis=0)
