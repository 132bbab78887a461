"""SQLite keeps what was overwritten in its free pages and its write-ahead log, until the file is built anew."""

from django.db import OperationalError, connection


def scrub_database() -> bool:
    """False if someone's reading or a full disk kept it from finishing. Call it outside any transaction."""
    if connection.vendor != "sqlite":
        return True
    with connection.cursor() as cursor:
        try:
            cursor.execute("VACUUM")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        except OperationalError:
            return False
        is_busy, *_ = cursor.fetchone()
    return not is_busy
