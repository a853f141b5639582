from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from filedrawer_site.backups import back_up


class Command(BaseCommand):
    help = "Copy the database to a new file. The server can keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *_: Any, file: Path, **__: Any) -> None:
        back_up(file)
        self.stdout.write(f"Backed up to {file}")
