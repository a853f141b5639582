from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from filedrawer_site.backups import restore


class Command(BaseCommand):
    help = "Replace the database with a backup, keeping a copy of what it replaces. The server can keep running."
    requires_system_checks = ()  # They open the database, which may be damaged.

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *_: Any, file: Path, **__: Any) -> None:
        self.stdout.write(f"Restored {file}. {restore(file)}".strip())
