"""Tables too big to copy are counted and sampled by their own engine: see docs/features/warehouses.md."""
