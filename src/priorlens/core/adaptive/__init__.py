"""Empirical Bayes: priors fitted to the rows of a table."""
