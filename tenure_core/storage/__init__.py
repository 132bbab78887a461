"""Where stored files lie. `tenure_core.files` is the way to them."""
