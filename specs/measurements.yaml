# Raw measurements: simulated tumour volumes of littermates, one on the drug and one on vehicle.
title: Tumour volume in simulated mice
analyses:
  - name: Tumour volume
    model: effect
    unit: mm³
    data:
      table: data/simulated-mice.csv
      value: volume
      group: arm
      treatment: drug
      control: vehicle
      pair: litter                   # leave it out for Welch's unpaired test
    prior: {mean: -80, sd: 30, source: A simulated pilot experiment}
    claim: {below: 0}
