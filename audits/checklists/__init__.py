"""Tenure's checklists as ID-EDITION.toml, and the editing of an organisation's own.

A released file never changes: a change is a new edition.
"""
