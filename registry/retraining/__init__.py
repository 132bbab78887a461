"""Retraining agreements, and what follows from them."""
