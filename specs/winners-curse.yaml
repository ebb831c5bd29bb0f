# A scan's hits overstate their effects. `adaptive` fits by how much. Both tables are simulated.
title: Follow-up of a simulated scan
analyses:
  - name: Variants
    model: effect
    unit: log odds ratio
    data: {table: data/simulated-follow-up.csv}
    prior:
      table: data/simulated-scan-hits.csv
      estimate: estimate
      se: se
      adaptive: true                 # without it, the audit diagnoses the scan's estimates
      source: A simulated discovery scan
    claim: {beyond: 0, side: prior}
