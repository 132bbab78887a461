"""The inventory as a whole: importing it, changing many models, and its past."""
