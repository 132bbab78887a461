"""Retraining agreements, the tasks that their triggers open, and the review of a retrained version.

Their records are in `registry/models/agreements.py`, which says why.
"""
