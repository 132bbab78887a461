"""Purging row data on a schedule, leaving its hashes and results."""
