"""Replaces each row's mixture of similar normals by a Gauss quadrature rule in the log SD."""

import numpy as np

from priorlens.core.distributions.mixture import Mixture
from priorlens.core.distributions.normal import Normal
from priorlens.core.numerics.rows import Array

# The largest error in a tail probability, by distance from the mean in SDs.
_TAIL_TOLERANCES = {0.7: 1e-4, -1.2: 1e-4, 2.3: 5e-5, -3.0: 1e-5, 4.0: 3e-6}
_MAX_COMPONENTS = 8


def compress_normal_mixture(mixture: Mixture) -> Mixture:
    """The rule with the fewest nodes that is accurate in every row; else `mixture` itself."""
    mean, sd = mixture.compute_moments()
    expected = {z: mixture.cdf(mean + z * sd) for z in _TAIL_TOLERANCES}
    for count in range(1, min(_MAX_COMPONENTS, mixture.component_count // 2) + 1):
        compressed = _build_gauss_rule(mixture, count)
        if all(
            np.abs(compressed.cdf(mean + z * sd) - expected[z]).max() < tolerance
            for z, tolerance in _TAIL_TOLERANCES.items()
        ):
            return compressed
    return mixture


def _build_gauss_rule(mixture: Mixture, count: int) -> Mixture:
    """Stieltjes' recurrence gives the Jacobi matrix, whose eigenvalues are the nodes."""
    components = Normal.require(mixture.components)
    centre = mixture.average(np.log(components.sd))
    x, weights = np.log(components.sd) - centre, np.exp(mixture.log_weights)

    def average(values: Array) -> Array:
        return (weights * values).sum(axis=0)

    jacobi, mean_coefficients = (
        np.zeros((len(centre), count, count)),
        np.zeros((len(centre), count)),
    )
    previous, polynomial, norm = np.zeros_like(x), np.ones_like(x), np.zeros(1)
    for degree in range(count):
        mean_coefficients[:, degree] = average(components.mean * polynomial)
        jacobi[:, degree, degree] = diagonal = average(x * polynomial**2)
        if degree + 1 < count:
            next_polynomial = (x - diagonal) * polynomial - norm * previous
            jacobi[:, degree + 1, degree] = norm = np.sqrt(average(next_polynomial**2)) + 1e-300
            previous, polynomial = polynomial, next_polynomial / norm
    nodes, vectors = np.linalg.eigh(jacobi)
    # Each eigenvector is proportional to the orthonormal polynomials at its node.
    means = np.einsum("rd,rdn->nr", mean_coefficients, vectors / vectors[:, :1])
    return Mixture(np.log(vectors[:, 0].T ** 2), Normal(means, np.exp(centre + nodes.T)))
