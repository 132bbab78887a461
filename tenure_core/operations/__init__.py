"""Running Tenure: whether its parts are alive and agree, what it tells a monitor, and backups."""
