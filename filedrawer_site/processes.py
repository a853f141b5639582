"""The processes of a running site, and the supervisor that keeps them alive."""

import logging
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import timedelta
from importlib import import_module
from multiprocessing.process import BaseProcess
from typing import Any

from django.conf import settings
from django.contrib.sessions.models import Session
from django.core.management import call_command
from django.db import DatabaseError, close_old_connections, connection
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from analysis import runs, worker
from analysis.models import DataSet
from elicitation.invitations import fail_stuck_mail
from filedrawer import limits
from filedrawer.analysing.warming import warming_steps
from filedrawer.errors import InputError
from filedrawer_site.child import begin
from filedrawer_web.erasing import retry_overwriting

logger = logging.getLogger(__name__)

WEB = ("web", "web")
"""Two, so that both cores serve a crowd, and drawing a report does not hold up every save."""
WORKERS = ("fits", "mail")
_TIDY_EVERY = 5.0
_RESTART_AFTER = 1.0


def listen(address: str) -> socket.socket:
    """The supervisor holds the socket, so requests wait while the web process restarts, and are not refused."""
    host, _, port = address.rpartition(":")
    try:
        return socket.create_server(
            (host.strip("[]"), int(port)), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except (OSError, OverflowError, ValueError) as error:
        raise InputError(f"Cannot listen on {address} ({error}). Choose another port.") from error


def supervise(
    kinds: Sequence[str], listener: socket.socket | None = None, ready: Callable[[], bool] | None = None
) -> None:
    """Runs until interrupted. `ready` is called until it returns True."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    children: dict[int, tuple[BaseProcess, float]] = {}
    tidied = 0.0
    try:
        while not stop.is_set():
            for slot, kind in enumerate(kinds):
                child, started = children.get(slot, (None, -_RESTART_AFTER))
                if (child is None or not child.is_alive()) and time.monotonic() - started >= _RESTART_AFTER:
                    if child:
                        logger.warning(
                            "The %s process ended with status %s, and is being restarted.", kind, child.exitcode
                        )
                    children[slot] = _spawn(kind, listener if kind == "web" else None), time.monotonic()
            try:
                close_old_connections()
                if time.monotonic() - tidied > _TIDY_EVERY:
                    tidied = time.monotonic()
                    tidy_up()
                if ready and ready():
                    ready = None
            except DatabaseError:
                logger.warning("The database could not be reached.", exc_info=True)
                connection.close()
            stop.wait(0.2)
    finally:
        for child, _ in children.values():
            child.kill()  # Nothing acknowledged is held in memory, and an interrupted run is retried.
            child.join()


def _spawn(kind: str, listener: socket.socket | None) -> BaseProcess:
    """By multiprocessing, which can hand a socket to a new process on any system."""
    process = multiprocessing.get_context("spawn").Process(target=begin, args=(kind, listener))
    process.start()
    logger.info("The %s process is %s.", kind, process.pid)
    return process


def tidy_up() -> None:
    runs.recover_runs()
    fail_stuck_mail(queue_is_empty=not DBTaskResult.objects.filter(queue_name="mail", status="READY").exists())
    # Finished tasks can hold a password-reset link.
    for old in (
        DBTaskResult.objects.exclude(status="READY").filter(enqueued_at__lt=timezone.now() - timedelta(days=1)),
        DBTaskResult.objects.filter(status="SUCCESSFUL"),
        Session.objects.filter(expire_date__lt=timezone.now()),
        DataSet.objects.filter(reading="", at__lt=timezone.now() - timedelta(days=7)),
    ):
        if old.exists():
            old.delete()
    retry_overwriting()


def be_child(kind: str, listener: socket.socket | None) -> None:
    if listener:
        _serve(listener)
    elif kind == "fits":
        _prepare_to_fit()
        _work("fits", "--interval=0.1")
    else:
        _work(kind, "--interval=1")


def _work(queue: str, *options: str) -> None:
    call_command("db_worker", f"--queue-name={queue}", "--no-startup-delay", "--no-reload", *options, verbosity=0)


def _prepare_to_fit() -> None:
    """Compiles ahead of need, but never keeps a run waiting for a model that it may not use."""
    if hasattr(os, "nice"):
        os.nice(10)  # An expert's save comes before an analyst's fit.
    worker.supervised.set()
    for step in warming_steps():
        _work("fits", "--batch")
        with suppress(Exception):  # A run will meet the same error, and show it.
            step()
    print("The worker is ready.", file=sys.stderr, flush=True)


def _serve(listener: socket.socket) -> None:
    import waitress

    from filedrawer_site.wsgi import application

    for module in (settings.ROOT_URLCONF, "scipy.optimize"):
        import_module(module)
    proxy: dict[str, Any] = {}
    if settings.SECURE_SSL_REDIRECT:
        proxy = {
            "trusted_proxy": settings.PROXY,
            "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto",
        }
    waitress.serve(
        application,
        sockets=[listener],
        threads=3,
        connection_limit=900,
        asyncore_use_poll=True,
        max_request_body_size=2 * limits.ARCHIVE_BYTES,  # So that the page can say that a file is too large.
        ident="",
        **proxy,
    )
