# A random-effects meta-analysis of simulated trials.
title: Eight trials of one treatment
analyses:
  - name: Relapse
    model: effect
    data:
      studies:
        table: data/simulated-trials.csv
        treatment: {events: treated_events, trials: treated}
        control: {events: control_events, trials: controls}
      measure: risk_ratio
      between_sd_scale: 0.5          # a half-normal prior on the SD of the log risk ratios
    prior: {median: 1, log_sd: 0.35}
    claim: {below: 1}
