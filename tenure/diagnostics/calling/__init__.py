"""Diagnostics that call the model: stress tests, counterfactuals, importance and implementation."""
