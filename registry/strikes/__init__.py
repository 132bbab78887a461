"""Striking a name out of a model's record."""
