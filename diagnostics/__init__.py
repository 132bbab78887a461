"""Diagnostics of a model version: their set-up, assessments run by the worker, and the what-if page."""
