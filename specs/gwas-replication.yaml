# Which hits of a genome-wide scan replicate? Both studies are simulated.
title: Replication of a simulated association scan
analyses:
  - name: Hits
    model: effect
    unit: SD per allele
    data: {table: data/simulated-gwas-replication.tsv}   # GWAS-SSF column names
    prior:
      table: data/simulated-gwas-discovery.tsv   # METAL; signs follow the data's effect allele
      adaptive: true                             # fits the slope, which corrects winner's curse
      source: The simulated discovery scan
    claim: {beyond: 0, side: prior}
