"""Writes a simulated study, and exact draws from its regression's posterior and prior.

response ~ Normal(b_dose × dose + b_age × age, sigma), with b_dose ~ Normal(0, 1),
b_age ~ Normal(0.3, 0.15) and sigma ~ half-normal(2). The layout is that of R's posterior package.
"""

from pathlib import Path

import numpy as np
from scipy import stats
from scipy.special import softmax

OUTPUT_DIRECTORY = Path(__file__).parent
SEED = 20
SUBJECT_COUNT, DRAW_COUNT = 20, 2000
SLOPE_PRIOR, SIGMA_PRIOR = stats.norm([0, 0.3], [1, 0.15]), stats.halfnorm(0, 2)


def write_table(name, columns):
    """Each column is (values, decimal places)."""
    np.savetxt(
        OUTPUT_DIRECTORY / f"simulated-regression-{name}.csv",
        np.column_stack([values for values, _ in columns.values()]),
        [f"%.{places}f" for _, places in columns.values()],
        ",",
        header=",".join(columns),
        comments="",
    )


def sample_posterior(rng, design, response):
    """Sigma from its marginal posterior on a grid, then the slopes given sigma."""
    grid = np.linspace(0.2, 2, 1801)
    prior_covariance = design * SLOPE_PRIOR.var() @ design.T
    log_marginals = [
        stats.multivariate_normal.logpdf(
            response, design @ SLOPE_PRIOR.mean(), prior_covariance + sd**2 * np.eye(len(design))
        )
        for sd in grid
    ]
    sigma = rng.choice(grid, DRAW_COUNT, p=softmax(log_marginals + SIGMA_PRIOR.logpdf(grid)))
    precision = design.T @ design / sigma[:, None, None] ** 2 + np.diag(1 / SLOPE_PRIOR.var())
    covariance = np.linalg.inv(precision)
    score = design.T @ response / sigma[:, None] ** 2 + SLOPE_PRIOR.mean() / SLOPE_PRIOR.var()
    noise = np.matvec(np.linalg.cholesky(covariance), rng.normal(size=(DRAW_COUNT, 2)))
    return np.matvec(covariance, score) + noise, sigma


def main():
    rng = np.random.default_rng(SEED)
    design = rng.normal(size=(SUBJECT_COUNT, 2)).round(2)
    response = rng.normal(design @ [0.5, 0.2], 0.6).round(2)
    slopes, sigma = sample_posterior(rng, design, response)
    predictive = stats.norm(slopes @ design.T, sigma[:, None])
    replicates = predictive.rvs(random_state=rng)
    chain = (np.repeat([1, 2, 3, 4], DRAW_COUNT // 4), 0)
    slope_terms = SLOPE_PRIOR.logpdf(slopes)
    write_table(
        "data", {"dose": (design[:, 0], 2), "age": (design[:, 1], 2), "response": (response, 2)}
    )
    write_table(
        "posterior",
        {
            ".chain": chain,
            "b_dose": (slopes[:, 0], 3),
            "b_age": (slopes[:, 1], 3),
            "sigma": (sigma, 3),
            "lprior_dose": (slope_terms[:, 0], 3),
            "lprior_age": (slope_terms[:, 1], 3),
            "lprior_sigma": (SIGMA_PRIOR.logpdf(sigma), 3),
            "log_lik": (predictive.logpdf(response).sum(axis=1), 3),
            **{f"y_rep[{index}]": (values, 1) for index, values in enumerate(replicates.T, 1)},
        },
    )
    prior = SLOPE_PRIOR.rvs((DRAW_COUNT, 2), rng)
    write_table("prior", {".chain": chain, "b_dose": (prior[:, 0], 3), "b_age": (prior[:, 1], 3)})


if __name__ == "__main__":
    main()
