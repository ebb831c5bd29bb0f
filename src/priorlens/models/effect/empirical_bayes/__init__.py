"""Priors that come from the table itself: adaptive, recovered, or fitted as a diagnosis."""
