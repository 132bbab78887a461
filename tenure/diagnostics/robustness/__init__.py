"""What changed inputs do to a model: stress tests, and whether it is implemented as it was validated."""
