"""Taking a version or a model out of service."""
