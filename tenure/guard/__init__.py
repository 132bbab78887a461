"""Says of each case whether to use a model's prediction. Serving needs none of the code that fits a guard."""

from tenure.guard.choices import Limits, Wording
from tenure.guard.guard import Guard

__all__ = ["Guard", "Limits", "Wording"]
