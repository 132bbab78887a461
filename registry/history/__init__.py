"""A model's entries in the ledger, and the inventory as it stood on an earlier day."""
