"""Runs the library's drills on a version's stored data and checks."""
