"""Findings and incidents, and the alarms on them."""
