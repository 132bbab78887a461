"""Carrying out an audit: its answers, evidence and signature."""
