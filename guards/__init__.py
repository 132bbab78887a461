"""Guards: the limits within which a version may answer, and the cases that it withheld."""
