"""Faults in the data that make a model look better than it is."""
