"""The model against guessing, against shuffled outcomes, and against what it would replace."""

from tenure.diagnostics.baselines.diagnostic import Baselines

__all__ = ["Baselines"]
