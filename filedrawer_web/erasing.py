"""Makes what was deleted leave the disk."""

from functools import partial

from django.db import connection, transaction


def overwrite_deleted() -> None:
    """SQLite zeroes a deleted row, but its write-ahead log keeps earlier copies until it is emptied."""
    transaction.on_commit(partial(empty_the_log, wait_ms=500))


def empty_the_log(wait_ms: int = 0) -> None:
    """Nobody can save while this waits for a reader, such as a backup. So it gives up, and the supervisor retries."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            (usual,) = cursor.execute("PRAGMA busy_timeout").fetchone()
            cursor.execute(f"PRAGMA busy_timeout={wait_ms}")
            try:
                cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                cursor.execute(f"PRAGMA busy_timeout={usual}")
