"""Reads a worksheet from a spreadsheet, by the mapping and preview that the inventory uses."""
