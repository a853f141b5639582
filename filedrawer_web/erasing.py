"""Makes what was deleted leave the disk."""

from django.db import connection, transaction


def overwrite_deleted() -> None:
    """SQLite zeroes a deleted row, but its write-ahead log keeps earlier copies until it is emptied."""

    def empty_the_log() -> None:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    if connection.vendor == "sqlite":
        transaction.on_commit(empty_the_log)
