"""What the calibration, performance and estimate checks share."""
