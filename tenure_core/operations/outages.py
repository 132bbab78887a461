"""Telling a fault of Tenure's surroundings, which passes, from a fault in the work itself."""

from errno import EDQUOT, ENOSPC

from django.db import InterfaceError, OperationalError

from tenure_core.storage.stores import StoreUnavailable


def outage_behind(error: BaseException) -> str:
    """In words that anyone may read. Empty if it is not one."""
    if isinstance(error, OSError) and error.errno in (ENOSPC, EDQUOT):
        return "The server’s disk is full."
    if isinstance(error, StoreUnavailable):
        return "The file store is unavailable."
    if isinstance(error, OperationalError | InterfaceError):
        return "The database is unavailable."
    return ""
