"""Whether each group is served as well as the others."""
