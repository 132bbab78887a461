"""Judging predictions by their outcomes: what checks, diagnostics, drills and the guard all build on."""
