"""What is wrong or due: how apps find it, the table that keeps it, and the places that show it."""
