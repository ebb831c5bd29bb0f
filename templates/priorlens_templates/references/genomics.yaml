# The works that the wording on adaptive priors cites.
stephens2017:
  authors: ["Stephens, M."]
  year: 2017
  title: "False discovery rates: a new deal"
  journal: Biostatistics
  volume: 18
  pages: 275–294
  doi: 10.1093/biostatistics/kxw041
