"""Datasets, sources, scheduled checks and their runs."""
