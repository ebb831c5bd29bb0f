"""Turns a rendered page and the result tables into files, one module for each kind of file."""
