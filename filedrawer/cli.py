"""The `filedrawer` command. It imports nothing heavy until it knows what is wanted."""

import argparse
import io
import os
import sys
from importlib.metadata import version

from filedrawer.errors import InputError

_FILE_COMMANDS = {
    "fit": "fit models to a file of studies",
    "export": "write one model as a folder for another package",
    "priors": "print a priors file as statements for another package",
}
_SITE_COMMANDS = {
    "demo": "load the example review and serve it on this computer",
    "serve": "run the web server and its workers for real use",
    "worker": "run workers alone, to share the queue from another host",
    "adduser": "make a team member's account, and print a one-time sign-in link",
    "importarchive": "import a review's archive that is too large to upload",
    "backup": "copy the database to a file, while the server runs",
    "restore": "replace the database with a backup",
}


def parser(command: str) -> argparse.ArgumentParser:
    """With the options of this command alone, since they come from the library."""
    top = argparse.ArgumentParser(
        prog="filedrawer",
        description="Network meta-analysis, adjusted for the studies that experts believe were never published.",
        epilog="Django's own commands, such as check and migrate, also work.",
    )
    top.add_argument("--version", action="version", version=version("filedrawer"))
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    parsers = {name: commands.add_parser(name, help=text) for name, text in (_FILE_COMMANDS | _SITE_COMMANDS).items()}
    if command in _FILE_COMMANDS:
        from filedrawer.options import OPTIONS

        OPTIONS[command](parsers[command])
    return top


def _site_command(arguments: list[str]) -> int:
    """Settings come from the environment, so a site with no public address is given its local one here."""
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "filedrawer_site.settings")
    peek = argparse.ArgumentParser(prog=f"filedrawer {arguments[0]}", add_help=False)
    peek.add_argument(
        "--port", type=int, default="8000" if arguments[0] == "demo" else os.environ.get("FILEDRAWER_PORT", "8000")
    )
    if arguments[0] == "demo":
        for name in ("DATABASE_URL", "FILEDRAWER_URL"):
            os.environ.pop(name, None)
    if arguments[0] in ("demo", "serve", "adduser"):
        os.environ.setdefault("FILEDRAWER_URL", f"http://127.0.0.1:{peek.parse_known_args(arguments)[0].port}")
    from django.core.management import execute_from_command_line
    from django.db import DatabaseError

    try:
        execute_from_command_line(["filedrawer", *arguments])
    except OSError as error:
        raise InputError(f"Cannot use {error.filename or 'a file'}: {error.strerror or error}.") from error
    except DatabaseError as error:
        advice = "Check that its disk has room and can be written to. If it is damaged, restore a backup."
        raise InputError(f"The database cannot be used ({str(error).strip()}).", advice) from error
    return 0


def main(argv: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if argv is None else argv
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        if arguments and arguments[0] not in (*_FILE_COMMANDS, "-h", "--help", "--version"):
            return _site_command(arguments)
        options = parser(arguments[0] if arguments else "").parse_args(arguments)
        from filedrawer import file_commands

        return getattr(file_commands, options.command)(options)
    except InputError as error:
        print(*error.problems, sep="\n", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
