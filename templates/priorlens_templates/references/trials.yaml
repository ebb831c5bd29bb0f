roever2020:
  authors: ["Röver, C."]
  year: 2020
  title: Bayesian random-effects meta-analysis using the bayesmeta R package
  journal: Journal of Statistical Software
  volume: 93
  pages: 1–51
  doi: 10.18637/jss.v093.i06
