"""A new population or an external validation set, against the cases that the model was validated on."""

from tenure.diagnostics.population.diagnostic import Population

__all__ = ["Population"]
