"""What every import from a spreadsheet shares: reading it, mapping its columns and values, and the preview."""
