# The works that the shared wording cites. Any other .yaml file in this directory adds to them.
benjamini1995:
  authors: ["Benjamini, Y.", "Hochberg, Y."]
  year: 1995
  title: "Controlling the false discovery rate: a practical and powerful approach to multiple testing"
  journal: Journal of the Royal Statistical Society B
  volume: 57
  pages: 289–300
  doi: 10.1111/j.2517-6161.1995.tb02031.x
evans2006:
  authors: ["Evans, M.", "Moshonov, H."]
  year: 2006
  title: Checking for prior-data conflict
  journal: Bayesian Analysis
  volume: 1
  pages: 893–914
  doi: 10.1214/06-BA129
kallioinen2024:
  authors: ["Kallioinen, N.", "Paananen, T.", "Bürkner, P.-C.", "Vehtari, A."]
  year: 2024
  title: Detecting and diagnosing prior and likelihood sensitivity with power-scaling
  journal: Statistics and Computing
  volume: 34
  pages: 57
  doi: 10.1007/s11222-023-10366-5
kass1995:
  authors: ["Kass, R. E.", "Raftery, A. E."]
  year: 1995
  title: Bayes factors
  journal: Journal of the American Statistical Association
  volume: 90
  pages: 773–795
  doi: 10.1080/01621459.1995.10476572
love2014:
  authors: ["Love, M. I.", "Huber, W.", "Anders, S."]
  year: 2014
  title: Moderated estimation of fold change and dispersion for RNA-seq data with DESeq2
  journal: Genome Biology
  volume: 15
  pages: 550
  doi: 10.1186/s13059-014-0550-8
neuenschwander2020:
  authors: ["Neuenschwander, B.", "Weber, S.", "Schmidli, H.", "O’Hagan, A."]
  year: 2020
  title: Predictively consistent prior effective sample sizes
  journal: Biometrics
  volume: 76
  pages: 578–587
  doi: 10.1111/biom.13252
ritchie2015:
  authors: ["Ritchie, M. E.", "Phipson, B.", "Wu, D.", "Hu, Y.", "Law, C. W.", "Shi, W.", "Smyth, G. K."]
  year: 2015
  title: limma powers differential expression analyses for RNA-sequencing and microarray studies
  journal: Nucleic Acids Research
  volume: 43
  pages: e47
  doi: 10.1093/nar/gkv007
robinson2010:
  authors: ["Robinson, M. D.", "McCarthy, D. J.", "Smyth, G. K."]
  year: 2010
  title: "edgeR: a Bioconductor package for differential expression analysis of digital gene expression data"
  journal: Bioinformatics
  volume: 26
  pages: 139–140
  doi: 10.1093/bioinformatics/btp616
satija2015:
  authors: ["Satija, R.", "Farrell, J. A.", "Gennert, D.", "Schier, A. F.", "Regev, A."]
  year: 2015
  title: Spatial reconstruction of single-cell gene expression data
  journal: Nature Biotechnology
  volume: 33
  pages: 495–502
  doi: 10.1038/nbt.3192
schmidli2014:
  authors:
    ["Schmidli, H.", "Gsteiger, S.", "Roychoudhury, S.", "O’Hagan, A.", "Spiegelhalter, D.", "Neuenschwander, B."]
  year: 2014
  title: Robust meta-analytic-predictive priors in clinical trials with historical control information
  journal: Biometrics
  volume: 70
  pages: 1023–1032
  doi: 10.1111/biom.12242
szklarczyk2023:
  authors: ["Szklarczyk, D.", "Kirsch, R.", "Koutrouli, M.", others]
  year: 2023
  title: >-
    The STRING database in 2023: protein–protein association networks and functional enrichment
    analyses for any sequenced genome of interest
  journal: Nucleic Acids Research
  volume: 51
  pages: D638–D646
  doi: 10.1093/nar/gkac1000
vehtari2021:
  authors: ["Vehtari, A.", "Gelman, A.", "Simpson, D.", "Carpenter, B.", "Bürkner, P.-C."]
  year: 2021
  title: "Rank-normalization, folding, and localization: an improved R-hat for assessing convergence of MCMC"
  journal: Bayesian Analysis
  volume: 16
  pages: 667–718
  doi: 10.1214/20-BA1221
wolf2018:
  authors: ["Wolf, F. A.", "Angerer, P.", "Theis, F. J."]
  year: 2018
  title: "SCANPY: large-scale single-cell gene expression data analysis"
  journal: Genome Biology
  volume: 19
  pages: 15
  doi: 10.1186/s13059-017-1382-0
