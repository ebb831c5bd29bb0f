"""Effects from measurements: group summaries, rows of values, or an expression matrix."""
