"""Makes what was deleted leave the disk."""

from pathlib import Path

from django.conf import settings
from django.db import connection, transaction

_WAIT_MS = 500


def overwrite_deleted() -> None:
    """SQLite zeroes a deleted row, but its write-ahead log keeps earlier copies until it is emptied."""
    if connection.vendor == "sqlite":
        transaction.on_commit(_empty_the_log)


def retry_overwriting() -> None:
    if _reminder().exists():
        _reminder().unlink(missing_ok=True)
        overwrite_deleted()


def _reminder() -> Path:
    return settings.HOME / "log-to-empty"


def _empty_the_log() -> None:
    """Nobody can save while this waits for a reader, such as a backup. So it gives up, and the supervisor retries."""
    with connection.cursor() as cursor:
        (usual,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout={_WAIT_MS}")
        try:
            is_busy, _, _ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        finally:
            cursor.execute(f"PRAGMA busy_timeout={usual}")
    if is_busy:
        _reminder().touch()
