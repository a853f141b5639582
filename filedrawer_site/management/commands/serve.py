import os
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import BaseCommand, call_command

from filedrawer_site import processes


class Command(BaseCommand):
    help = "Bring the database up to date, then run the web server and its workers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=os.environ.get("FILEDRAWER_PORT", "8000"))
        parser.add_argument(
            "--no-workers", action="store_true", help="leave the queue to `filedrawer worker` elsewhere"
        )

    def handle(self, *_: Any, port: int, no_workers: bool, **__: Any) -> None:
        listener = processes.listen(f"{os.environ.get('FILEDRAWER_LISTEN', '127.0.0.1')}:{port}")
        call_command("migrate", verbosity=0)
        print(f"Serving {settings.SITE_URL}", flush=True)
        if not User.objects.exists():
            print("There is no account yet. Make one with: filedrawer adduser EMAIL", flush=True)
        processes.supervise([*processes.WEB, *(() if no_workers else processes.WORKERS)], listener)
