"""A version's stages, and the gates between them."""
