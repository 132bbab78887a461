"""Reliability and fairness: calibration, recalibration, regions, uncertainty and subgroups."""
