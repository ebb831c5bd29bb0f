# A simulated matrix of log2 expression with its sample sheet: genes, then pathways.
title: Simulated expression in four donors
analyses:
  - name: Genes
    model: effect
    unit: log2 fold change
    data: &experiment
      matrix: data/simulated-expression.tsv          # a row a gene, a column a sample
      samples: {table: data/simulated-samples.csv, id: sample}
      group: condition
      treatment: treated
      control: untreated
      pair: donor
    prior: {mean: 0, sd: 0.5}
  - name: Pathways
    model: effect
    unit: mean log2 fold change
    data:
      <<: *experiment
      gene_sets: data/simulated-pathways.gmt
    prior: {mean: 0, sd: 0.3}
