"""Diagnostics of a model version: their set-up, assessments run by the worker, and the what-if page.

They are apart from monitoring, as an assessment has no period or baseline, takes minutes, and asks questions.
"""
