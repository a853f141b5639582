from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from filedrawer_site import processes


class Command(BaseCommand):
    help = "One supervised process. `serve`, `demo` and `worker` start these."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("kind", choices=["web", *processes.WORKERS])
        parser.add_argument("socket", type=int, nargs="?")

    def handle(self, *_: Any, kind: str, socket: int | None, **__: Any) -> None:
        processes.be_child(kind, socket)
