"""Importing the inventory from a spreadsheet. Only `services` writes: the rest makes the plan."""
