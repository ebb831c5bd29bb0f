"""Two binomial arms, compared by an odds ratio, a risk ratio or a risk difference."""
