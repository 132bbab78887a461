"""Models that Tenure can call: an estimator in this process, a file in a subprocess, or a scoring endpoint."""
