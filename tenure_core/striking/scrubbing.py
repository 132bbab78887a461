"""SQLite keeps what was overwritten in its free pages and its write-ahead log, until the file is built anew."""

import time

from django.db import OperationalError, connection

SECONDS_TO_KEEP_TRYING = 10
SECONDS_BETWEEN_TRIES = 0.1


def scrub_database() -> bool:
    """False if someone's reading or a full disk kept it from finishing. Call it outside any transaction."""
    if connection.vendor != "sqlite":
        return True
    try:
        with connection.cursor() as cursor:
            cursor.execute("VACUUM")
        return _empty_log()
    except OperationalError:
        return False


def _empty_log() -> bool:
    """SQLite does not wait for another connection's checkpoint, and a rebuild fills the log enough to start one."""
    deadline = time.monotonic() + SECONDS_TO_KEEP_TRYING
    while time.monotonic() < deadline:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            is_busy, *_ = cursor.fetchone()
        if not is_busy:
            return True
        time.sleep(SECONDS_BETWEEN_TRIES)
    return False
