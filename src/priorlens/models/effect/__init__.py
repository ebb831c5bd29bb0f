"""`effect`: a real-valued contrast, from any of several kinds of data."""
