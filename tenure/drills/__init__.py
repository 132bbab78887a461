"""Measures how well checks catch a fault, by injecting it into batches of a model's own data. See docs/drills.md."""
