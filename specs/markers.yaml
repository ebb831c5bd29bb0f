# Seurat's FindAllMarkers, one analysis for each cluster. The cells and the atlas are simulated.
title: Markers of three simulated clusters
analyses:
  - name: Markers
    model: effect
    unit: log2 fold change
    by: cluster
    data: {table: data/simulated-seurat-markers.csv}
    prior:
      table: data/simulated-atlas.csv   # has a `cluster` column, so it is matched within each
      source: A simulated atlas of the same tissue
      if_missing: {mean: 0, sd: 0.3}
