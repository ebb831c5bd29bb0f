"""Runs a spec: binds each analysis, assesses its rows, and builds the findings."""
