"""Estimates, standard errors and degrees of freedom from raw measurements."""
