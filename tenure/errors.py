class Refused(ValueError):
    """Input that Tenure will not take. The message names the cause, in words meant for the person who gave it."""
