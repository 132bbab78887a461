"""What is wrong or due, and who is told."""
