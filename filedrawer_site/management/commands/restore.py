from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from filedrawer_site.backups import restore


class Command(BaseCommand):
    help = "Replace the database with a backup, keeping a copy of what it replaces. The server can keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *_: Any, file: Path, **__: Any) -> None:
        kept = restore(file)
        self.stdout.write(f"Restored {file}. What it replaced is in {kept}." if kept else f"Restored {file}.")
