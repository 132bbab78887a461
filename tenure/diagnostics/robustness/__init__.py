"""Robustness and explanation, which call the model: stress tests, counterfactuals, importance and implementation."""
