"""Diagnostics: what a validator asks of a model. Each is one class with typed parameters, listed in `catalogue`."""
