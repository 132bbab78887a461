from dataclasses import dataclass
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Trained:
    """A fitted model and its cases, each with the model's prediction."""

    model: Any
    training: pd.DataFrame
    reference: pd.DataFrame
    # Those that it meets after validation.
    later: pd.DataFrame
