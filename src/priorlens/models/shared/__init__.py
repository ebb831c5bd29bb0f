"""Schemas and readers that several models share."""
