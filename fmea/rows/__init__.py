"""The failure modes of a worksheet, with their actions and justifications."""
