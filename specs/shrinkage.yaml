# Are the hits an artefact of lfcShrink? Both tables are simulated.
title: What shrinkage did to simulated genes
analyses:
  - name: Genes
    model: effect
    unit: log2 fold change
    data: {table: data/simulated-deseq2-results.csv}          # results(dds)
    posterior: {table: data/simulated-deseq2-lfcshrink.csv}   # lfcShrink(dds, ...)
    select: {padj: {below: 0.05}, log2FoldChange: {beyond: 1}}
