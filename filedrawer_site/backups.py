"""Copying the database out and back while the site runs."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from filedrawer.errors import InputError


def back_up(path: Path) -> None:
    """The file appears only once it is whole, and never replaces another."""
    if path.exists():
        raise InputError(f"{path} already exists. Choose a new name.")
    if "reviews_review" not in connection.introspection.table_names():
        raise InputError("There is no Filedrawer database here. Check FILEDRAWER_HOME and DATABASE_URL.")
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        partial.touch(mode=0o600)
        if connection.vendor == "sqlite":
            connection.cursor().execute("VACUUM INTO %s", [str(partial)])
        else:
            _postgres("pg_dump", "--format=custom", f"--file={partial}")
        with partial.open("rb") as file:
            os.fsync(file.fileno())
        partial.rename(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        partial.unlink(missing_ok=True)


def restore(path: Path) -> Path | None:
    """Returns a backup of what was replaced, if there was anything."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    _check(path)
    kept = None
    if "reviews_review" in connection.introspection.table_names():
        kept = settings.HOME / f"before-restore-{timezone.now():%Y%m%d-%H%M%S-%f}.backup"
        back_up(kept)
    if connection.vendor == "sqlite":
        with closing(_read_only(path)) as source:
            source.backup(connection.connection)
    else:
        _postgres("pg_restore", "--clean", "--if-exists", "--no-owner", "--single-transaction", str(path))
    call_command("migrate", verbosity=0)
    return kept


def _read_only(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)


def _check(path: Path) -> None:
    if connection.vendor != "sqlite":
        if "reviews_review" not in _postgres("pg_restore", "--list", str(path)):
            raise InputError(f"{path} is not a PostgreSQL backup of Filedrawer. Nothing was changed.")
        return
    try:
        with closing(_read_only(path)) as source:
            sound = source.execute("PRAGMA integrity_check").fetchone() == ("ok",)
            applied = set(source.execute("SELECT app, name FROM django_migrations"))
    except sqlite3.DatabaseError:
        sound = False
        applied = set()
    if not sound or ("reviews", "0001_initial") not in applied:
        raise InputError(f"{path} is not a sound SQLite backup of Filedrawer. Nothing was changed.")
    if applied - set(MigrationLoader(None).disk_migrations):
        raise InputError(f"{path} comes from a later release. Upgrade Filedrawer first. Nothing was changed.")


def _postgres(program: str, *arguments: str) -> str:
    if not shutil.which(program):
        raise InputError(f"{program} is missing. Install the PostgreSQL client programs.")
    database = connection.settings_dict
    names = {"PGHOST": "HOST", "PGPORT": "PORT", "PGUSER": "USER", "PGPASSWORD": "PASSWORD"}
    environment = os.environ | {name: str(database[key]) for name, key in names.items() if database[key]}
    environment |= {f"PG{name.upper()}": value for name, value in database["OPTIONS"].items() if name.startswith("ssl")}
    result = subprocess.run(
        [program, f"--dbname={database['NAME']}", *arguments],
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode:
        raise InputError(f"{program} failed, and nothing was changed: {result.stderr.strip()}")
    return result.stdout
