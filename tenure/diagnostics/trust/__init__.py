"""How far predictions can be trusted: calibration, recalibration, regions, uncertainty and subgroups."""
