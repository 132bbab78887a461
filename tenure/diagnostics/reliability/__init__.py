"""How far predictions can be relied on: calibration, recalibration, regions and uncertainty."""
