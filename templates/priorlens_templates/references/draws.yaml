gabry2019:
  authors: ["Gabry, J.", "Simpson, D.", "Vehtari, A.", "Betancourt, M.", "Gelman, A."]
  year: 2019
  title: Visualization in Bayesian workflow
  journal: Journal of the Royal Statistical Society, Series A
  volume: 182
  pages: 389–402
  doi: 10.1111/rssa.12378
vehtari2024:
  authors: ["Vehtari, A.", "Simpson, D.", "Gelman, A.", "Yao, Y.", "Gabry, J."]
  year: 2024
  title: Pareto smoothed importance sampling
  journal: Journal of Machine Learning Research
  volume: 25(72)
  pages: 1–58
  doi: 10.48550/arXiv.1507.02646
wagenmakers2010:
  authors: ["Wagenmakers, E.-J.", "Lodewyckx, T.", "Kuriyal, H.", "Grasman, R."]
  year: 2010
  title: "Bayesian hypothesis testing for psychologists: a tutorial on the Savage–Dickey method"
  journal: Cognitive Psychology
  volume: 60
  pages: 158–189
  doi: 10.1016/j.cogpsych.2009.12.001
