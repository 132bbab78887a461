"""The control plan: what watches each failure mode, and the agreed reaction."""
