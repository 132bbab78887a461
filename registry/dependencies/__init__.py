"""What a model relies on, and who relies on it."""
