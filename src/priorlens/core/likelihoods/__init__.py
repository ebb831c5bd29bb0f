"""Likelihoods of a continuous parameter (`Likelihood`) and of a binary one (`Evidence`)."""
