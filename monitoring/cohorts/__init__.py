"""Which cases the files in use hold, each counted once, and which file gives each its values and its outcome."""
