# No prior of your own: fit one to the table, as ashr does. The table is simulated.
title: Adaptive shrinkage of simulated genes
analyses:
  - name: Genes
    model: effect
    unit: log2 fold change
    data: {table: data/simulated-deseq2-results.csv}
    prior: {adaptive: true}
