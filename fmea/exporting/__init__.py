"""A worksheet as CSV, Excel or PDF."""
