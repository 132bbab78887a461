"""Periodic reviews and signed decisions."""
