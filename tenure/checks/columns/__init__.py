"""What the quality, feed and drift checks share: each column read once, and what is ordinary for it."""
