"""Diagnostics of a prior and a likelihood: conflict, tipping points, error rates, sample size."""
