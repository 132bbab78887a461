"""Failure mode and effects analysis: worksheets and their control plans."""
