"""Studies: a prior with its likelihood, behind the interface that the evaluation uses."""
