"""Reads the environment variables that docs/deploying.md lists."""

import os
import secrets
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import platformdirs

from filedrawer.errors import InputError

LOOPBACK = ("127.0.0.1", "localhost", "::1")
_ENCODE = "Percent-encode any / ? # @ or bracket in the user or password."


def home() -> Path:
    path = Path(os.environ.get("FILEDRAWER_HOME") or platformdirs.user_data_dir("filedrawer")).expanduser().resolve()
    try:
        path.mkdir(parents=True, exist_ok=True, mode=0o700)
    except OSError as error:
        raise InputError(f"Cannot make {path}: {error.strerror}. Set FILEDRAWER_HOME to another folder.") from error
    return path


def proxy() -> str:
    """The web server compares it as text with each connection's address, so a name would never match."""
    given = os.environ.get("FILEDRAWER_PROXY") or "127.0.0.1"
    try:
        return given if given == "*" else str(ip_address(given.strip()))
    except ValueError:
        raise InputError("FILEDRAWER_PROXY is the proxy's IP address, such as 127.0.0.1, and not its name.") from None


def run_minutes() -> float:
    with suppress(ValueError):
        if 0 < (minutes := float(os.environ.get("FILEDRAWER_RUN_MINUTES") or 30)) < 10**6:
            return minutes
    raise InputError("FILEDRAWER_RUN_MINUTES is a number above 0.")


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
        try:
            return dict(dj_database_url.parse(url, conn_max_age=600, conn_health_checks=True))
        except ValueError:
            raise InputError(f"DATABASE_URL is postgres://USER:PASSWORD@HOST/NAME. {_ENCODE}") from None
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
    """No message repeats any of the address, since any part of a mistyped one may be the password."""
    if not (url := os.environ.get("FILEDRAWER_SMTP_URL", "").strip()):
        return {}
    try:
        parts = urlsplit(url)
        is_sound = parts.port != 0 and parts.hostname and "@" not in parts.path + parts.query + parts.fragment
    except ValueError:
        is_sound = False
    if not is_sound or parts.scheme not in ("smtp", "smtps"):
        form = "FILEDRAWER_SMTP_URL is smtp://USER:PASSWORD@HOST:PORT, or smtps://… for implicit TLS."
        raise InputError(f"{form} {_ENCODE}")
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
