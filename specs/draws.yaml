# A model fitted elsewhere, audited through its draws (simulated here). Needs the `draws` extra.
title: A simulated regression on dose and age
analyses:
  - name: Regression
    model: draws
    unit: slope
    data:
      files: [data/simulated-regression-posterior.csv]   # or CmdStan CSV, or ArviZ netCDF
      parameters: [b_dose, b_age]
      log_prior: [lprior_dose, lprior_age, lprior_sigma]   # each is power-scaled on its own
      log_likelihood: log_lik
      predictive_check:
        replicates: y_rep
        observed: {table: data/simulated-regression-data.csv, column: response}
    prior:
      files: [data/simulated-regression-prior.csv]   # for Bayes factors
      definition: b_dose ~ Normal(0, 1), b_age ~ Normal(0.3, 0.15) and sigma ~ half-normal(2)
      source: Made-up pilot study
    claim: {above: 0}
