"""Reads the environment variables that docs/deploying.md lists."""

import os
import secrets
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import platformdirs

from filedrawer.errors import InputError

LOOPBACK = ("127.0.0.1", "localhost", "::1")


def home() -> Path:
    path = Path(os.environ.get("FILEDRAWER_HOME") or platformdirs.user_data_dir("filedrawer")).expanduser().resolve()
    path.mkdir(parents=True, exist_ok=True, mode=0o700)
    return path


def site_url() -> str:
    url = os.environ.get("FILEDRAWER_URL", "https://localhost").rstrip("/")
    parts = urlsplit(url)
    if parts.path or not parts.hostname or parts.scheme not in ("https", "http" if parts.hostname in LOOPBACK else ""):
        raise InputError(
            "FILEDRAWER_URL is https://HOST, with no path. Plain http:// is allowed only for this computer."
        )
    return url


def secret_key(folder: Path) -> str:
    if key := os.environ.get("FILEDRAWER_SECRET_KEY"):
        return key
    path = folder / "secret-key"
    if not path.exists():
        draft = folder / f"secret-key.{os.getpid()}"
        draft.touch(mode=0o600)
        draft.write_text(secrets.token_urlsafe(50))
        draft.replace(path)
    return path.read_text()


def database(folder: Path) -> dict[str, Any]:
    if url := os.environ.get("DATABASE_URL"):
        import dj_database_url

        if not url.startswith(("postgres://", "postgresql://")):
            raise InputError("DATABASE_URL starts with postgres://. Leave it unset for SQLite.")
        return dict(dj_database_url.parse(url, conn_max_age=600, conn_health_checks=True))
    path = folder / "filedrawer.sqlite3"
    if not path.exists():
        path.touch(mode=0o600)
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": path,
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            # FULL makes an acknowledged answer survive a power cut; secure_delete overwrites a withdrawn one.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
        },
    }


def mailers() -> dict[str, Any]:
    parts = urlsplit(os.environ.get("FILEDRAWER_SMTP_URL", ""))
    if not parts.scheme:
        return {}
    if parts.scheme not in ("smtp", "smtps") or not parts.hostname:
        raise InputError("FILEDRAWER_SMTP_URL is smtp://USER:PASSWORD@HOST:PORT, or smtps://… for implicit TLS.")
    plain_port = 25 if parts.hostname in LOOPBACK else 587
    options = {
        "host": parts.hostname,
        "port": parts.port or (465 if parts.scheme == "smtps" else plain_port),
        "username": unquote(parts.username or ""),
        "password": unquote(parts.password or ""),
        "use_ssl": parts.scheme == "smtps",
        "use_tls": parts.scheme == "smtp" and parts.hostname not in LOOPBACK,
        "timeout": 20,
    }
    return {"default": {"BACKEND": "django.core.mail.backends.smtp.EmailBackend", "OPTIONS": options}}
