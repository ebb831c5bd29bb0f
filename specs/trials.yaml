# Two arms' counts. The numbers are made up, and the placebo arms are simulated.
title: Two trials
analyses:
  - name: Mortality
    model: effect
    data:
      treatment: {events: 41, trials: 130}
      control: {events: 56, trials: 128}
      measure: risk_ratio
    prior: {median: 0.75, log_sd: 0.2, source: Two earlier trials}
    alternatives:
      Neutral: {median: 1, log_sd: 0.24}
    claim: {below: 1, other_thresholds: [0.9, 0.8]}

  - name: Response                   # borrows earlier placebo arms
    model: effect
    data:
      treatment: {events: 16, trials: 30}
      control: {events: 3, trials: 10}
      measure: risk_difference
    arm_priors:
      control:
        history: {table: data/simulated-placebo-arms.csv, events: responders, trials: patients}
        robust: 0.2
    claim: {above: 0, probability: 0.95}
    design: {control_risks: [0.15, 0.25, 0.35, 0.5], effects: [0, 0.3]}
