"""Backups: every table and stored file, for either database. The keys are encrypted with them, or kept apart."""
