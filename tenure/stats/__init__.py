"""Pure functions on arrays. Nothing here reads a file, knows a schema or words a message."""
