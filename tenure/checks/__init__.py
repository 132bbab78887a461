"""Checks: each is one class with typed parameters, listed in `catalogue`."""
