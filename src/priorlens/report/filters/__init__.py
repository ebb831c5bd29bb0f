"""Jinja filters that format numbers and text."""
