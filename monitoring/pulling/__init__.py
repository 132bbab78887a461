"""Taking from a location only the rows that are new and that belong to the version. See docs/features/sources.md."""
