"""Checklists, audits, and the audit PDF that goes to a regulator."""
