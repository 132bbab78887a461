"""The parts of the control chart: its settings, one period's point, the learned limits, the rules and the wording."""
