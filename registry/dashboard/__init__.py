"""The inventory in figures."""
