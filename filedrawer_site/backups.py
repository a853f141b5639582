"""Copying the database out and back while the site runs."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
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
            _postgres("pg_dump", _database(), "--format=custom", f"--file={partial}")
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.rename(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        partial.unlink(missing_ok=True)


def restore(path: Path) -> str:
    """Returns what became of the database that it replaced."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    _check(path)
    said = _keep_what_is_there(settings.HOME / f"before-restore-{timezone.now():%Y%m%d-%H%M%S-%f}")
    if connection.vendor == "sqlite":
        connection.ensure_connection()
        with closing(_read_only(path)) as source:
            source.backup(connection.connection)
    else:
        _restore_postgres(path)
    call_command("migrate", verbosity=0)
    return said


def _keep_what_is_there(stem: Path) -> str:
    try:
        if "reviews_review" not in connection.introspection.table_names():
            return ""
        back_up(kept := stem.with_suffix(".backup"))
    except DatabaseError as error:
        code = getattr(error.__cause__, "sqlite_errorcode", 0) & 0xFF
        if code not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise
        connection.close()
        damaged = Path(connection.settings_dict["NAME"])
        for ending in ("", "-wal", "-shm"):
            with suppress(FileNotFoundError):
                Path(f"{damaged}{ending}").rename(f"{stem}.damaged{ending}")
        damaged.touch(mode=0o600)
        return f"What it replaced was damaged, and is in {stem}.damaged. If the site is running, restart it now."
    return f"What it replaced is in {kept}."


def _restore_postgres(path: Path) -> None:
    """In one transaction. Every table goes first, since one from a later release may point at those in the backup."""
    tables = ", ".join(map(connection.ops.quote_name, connection.introspection.table_names()))
    dropping = [f"--command=DROP TABLE {tables} CASCADE"] if tables else []
    with tempfile.TemporaryDirectory() as folder:
        script = f"--file={Path(folder, 'backup.sql')}"
        _postgres("pg_restore", "--clean", "--if-exists", "--no-owner", "--no-privileges", script, str(path))
        _postgres(
            "psql", _database(), "--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1", *dropping, script
        )


def _read_only(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)


def _check(path: Path) -> None:
    applied = _sqlite_migrations(path) if connection.vendor == "sqlite" else _postgres_migrations(path)
    if ("reviews", "0001_initial") not in applied:
        raise InputError(f"{path} is not a sound {connection.display_name} backup of Filedrawer. Nothing was changed.")
    if applied - set(MigrationLoader(None).disk_migrations):
        raise InputError(f"{path} comes from a later release. Upgrade Filedrawer first. Nothing was changed.")


def _sqlite_migrations(path: Path) -> set[tuple[str, ...]]:
    """Those that a backup had applied. A damaged one has none."""
    with suppress(sqlite3.DatabaseError), closing(_read_only(path)) as source:
        if source.execute("PRAGMA integrity_check").fetchone() == ("ok",):
            return set(source.execute("SELECT app, name FROM django_migrations"))
    return set()


def _postgres_migrations(path: Path) -> set[tuple[str, ...]]:
    """The table's rows are id, app, name and time, with tabs between."""
    script = _postgres("pg_restore", "--data-only", "--table=django_migrations", "--file=-", str(path))
    return {tuple(line.split("\t")[1:3]) for line in script.splitlines() if line.count("\t") == 3}


def _database() -> str:
    """The option that makes PostgreSQL's programs connect as Django does. The password goes by the environment."""
    from psycopg.conninfo import make_conninfo
    from psycopg.pq import Conninfo

    known = {option.keyword.decode() for option in Conninfo.get_defaults()} - {"password"}
    given = connection.get_connection_params()
    return f"--dbname={make_conninfo(**{name: value for name, value in given.items() if name in known})}"


def _postgres(program: str, *arguments: str) -> str:
    if not shutil.which(program):
        raise InputError(f"{program} is missing. Install the PostgreSQL client programs.")
    password = connection.get_connection_params().get("password")
    environment = os.environ | ({"PGPASSWORD": password} if password else {})
    result = subprocess.run([program, *arguments], env=environment, capture_output=True, text=True, check=False)
    if result.returncode:
        raise InputError(f"{program} failed, and nothing was changed: {result.stderr.strip()}")
    return result.stdout
