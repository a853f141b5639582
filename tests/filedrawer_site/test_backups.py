"""Restoring when things have gone wrong. With FILEDRAWER_TEST_DATABASE_URL, on PostgreSQL."""

import os
import secrets
import shutil
from urllib.parse import urlsplit

import pytest

from benchmarks.site import Site, new_database
from tests.filedrawer_site.test_archive import FORMAT_2

SERVER = os.environ.get("FILEDRAWER_TEST_DATABASE_URL", "")
pytestmark = pytest.mark.database


def sql(site, *statements):
    return site.python(f"from django.db import connection; [connection.cursor().execute(s) for s in {statements!r}]")


def titles(site):
    return site.python("print(*Review.objects.values_list('title', flat=True))")


@pytest.fixture
def stopped(tmp_path):
    """A site with one review. On PostgreSQL, its host and port are given as ?host= and ?port=."""
    with new_database(SERVER) as url:
        parts = urlsplit(url)
        url = url and f"postgres://{parts.username}@{parts.path}?host={parts.hostname}&port={parts.port}"
        site = Site(tmp_path, {"DATABASE_URL": url})
        site.python(
            "from django.core.management import call_command; call_command('migrate', verbosity=0); "
            "from tests import making; making.review(title='Kept')"
        )
        yield site


@pytest.mark.parametrize("share", [0.001, 0.5])
def test_a_truncated_sqlite_file_is_set_aside_and_restored(tmp_path, share):
    site, database = Site(tmp_path), tmp_path / "filedrawer.sqlite3"
    shutil.copy(FORMAT_2 / "database.sqlite3", tmp_path / "backup")
    whole = (tmp_path / "backup").read_bytes()
    database.write_bytes(damaged := whole[: int(share * len(whole))])
    assert "was damaged" in site.run("restore", str(tmp_path / "backup"))
    assert site.python("print(Run.objects.get().state)") == "finished"
    assert [path.read_bytes() for path in tmp_path.glob("*.damaged")] == [damaged]


@pytest.mark.slow
def test_an_upgrade_is_rolled_back_and_its_own_backup_is_refused(stopped, tmp_path):
    role = f"reader_{secrets.token_hex(4)}"
    if SERVER:
        sql(stopped, f"CREATE ROLE {role}", f"GRANT SELECT ON reviews_review TO {role}")
    stopped.run("backup", str(tmp_path / "before"))
    sql(
        stopped,
        *([f"DROP OWNED BY {role}", f"DROP ROLE {role}"] if SERVER else []),
        "CREATE TABLE reviews_later (review_id bigint REFERENCES reviews_review (id))",
        "INSERT INTO django_migrations (app, name, applied) VALUES ('reviews', '9999_later', '2030-01-01')",
        "UPDATE reviews_review SET title = 'Changed'",
    )
    stopped.run("backup", str(tmp_path / "later"))
    stopped.run("restore", str(tmp_path / "before"))
    sql(stopped, "CREATE TABLE reviews_later (review_id bigint)")
    with pytest.raises(RuntimeError, match="comes from a later release"):
        stopped.run("restore", str(tmp_path / "later"))
    assert titles(stopped) == "Kept"
