from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.core.management import BaseCommand, CommandError, call_command

from filedrawer_site.archive import read_archive


class Command(BaseCommand):
    help = "Import a review's archive of any size, and make this account its owner."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("email")

    def handle(self, *_: Any, file: Path, email: str, **__: Any) -> None:
        call_command("migrate", verbosity=0)
        if not (owner := User.objects.filter(username=email.lower()).first()):
            raise CommandError(f"There is no account {email}. Make it with adduser.")
        self.stdout.write(f"Imported {read_archive(file.read_bytes(), owner=owner).title}")
