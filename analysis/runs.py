"""The life of a run: started, worked on, cancelled, recovered and read back.

The task queue has no retry, time limit or heartbeat, so they are here. Every change of state is a conditional UPDATE.
"""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import msgspec
from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import F, Max, QuerySet
from django.tasks import task
from django.utils import timezone
from django_tasks_db.models import DBTaskResult

from analysis.models import DataSet, ExpertResult, Piece, Run, encode
from elicitation.models import Expert
from filedrawer.analysing.plan import Analysis, Part, Plan, steps
from filedrawer.checks.influence import Influence, influences
from filedrawer.models.result import Fit
from filedrawer.report.blocks import About, Source
from filedrawer.report.methods import installed_versions
from priors.desk import frozen_panel
from priors.models import FrozenSet
from reviews.models import Review

logger = logging.getLogger(__name__)

State = Run.State
BEAT = 1.0
SILENCE = timedelta(seconds=30)
"""A worker that has been silent for this long is taken for dead."""
ATTEMPTS = 2
GRACE = 5.0
"""Seconds that a step may go on after its run was stopped, before its worker exits to end it."""

supervised = threading.Event()
"""Set in a worker that something will restart."""


def start_run(review: Review, plan: Plan, *, data_set: DataSet, prior_set: FrozenSet | None, by: str) -> Run:
    """Raises InputError for a plan that cannot run."""
    count = len(steps(plan))
    with transaction.atomic():
        review.lock()
        Review.objects.filter(pk=review.pk, first_run_at=None).update(first_run_at=timezone.now())
        run = review.runs.create(
            number=1 + (review.runs.aggregate(last=Max("number"))["last"] or 0),
            data_set=data_set,
            prior_set=prior_set,
            definition=encode(plan),
            by=by,
            steps=count + 1,
        )
        _enqueue(run.pk)
    return run


def _enqueue(run_id: int) -> None:
    Run.objects.filter(pk=run_id).update(task=fit_run.enqueue(run_id).id)


@task(queue_name="fits")
def fit_run(run_id: int) -> None:
    work_on(run_id)


def cancel_run(run: Run) -> None:
    Run.objects.filter(pk=run.pk, state__in=[State.WAITING, State.RUNNING]).update(state=State.CANCELLED, message="")


def work_on(run_id: int) -> None:
    with transaction.atomic():
        claim = {"state": State.RUNNING, "attempt": F("attempt") + 1, "heartbeat": timezone.now()}
        if not Run.objects.filter(pk=run_id, state=State.WAITING).update(**claim, versions=installed_versions()):
            return
        run = Run.objects.get(pk=run_id)
    mine = Run.objects.filter(pk=run_id, state=State.RUNNING, attempt=run.attempt)
    try:
        with _beating(mine):
            _do_steps(run, mine)
    except Exception as error:
        logger.exception("Run %s failed", run_id)
        mine.update(
            state=State.FAILED, message=f"The run failed ({type(error).__name__}). The server's log has the details."
        )


def _do_steps(run: Run, mine: QuerySet[Run]) -> None:
    """A second attempt carries on from the first one's last finished step."""
    todo = steps(run.plan)
    labels = [*(step.label for step in todo), "Each expert's influence"]
    mine.update(message=labels[run.steps_done])
    for index, step in enumerate(todo[run.steps_done :], run.steps_done):
        part = step.run()
        stored, draws = (part.without_draws(), part.packed_draws) if isinstance(part, Fit) else (part, b"")
        with transaction.atomic():
            if not mine.update(steps_done=index + 1, message=labels[index + 1]):
                return
            Piece.objects.create(run=run, step=index, content=encode(stored), draws=draws)
    found, ids = [], {}
    if run.prior_set and (behind := frozen_panel(run.prior_set)):
        ids = {Expert.called(member.code): member.pk for member in behind[0]}
        found = list(influences(run.plan.fitter(), behind[1]))
    with transaction.atomic():
        if mine.update(state=State.FINISHED, steps_done=F("steps"), message=""):
            present = set(
                Expert.objects.select_for_update()
                .filter(pk__in=ids.values())
                .order_by("pk")
                .values_list("pk", flat=True)
            )
            ExpertResult.objects.bulk_create(
                ExpertResult(run=run, expert_id=ids[one.expert], content=encode(one))
                for one in found
                if ids[one.expert] in present
            )


@contextmanager
def _beating(mine: QuerySet[Run]) -> Iterator[None]:
    done, deadline = threading.Event(), timezone.now() + settings.RUN_TIME_LIMIT

    def beat() -> None:
        try:
            while not done.wait(BEAT):
                try:
                    if timezone.now() > deadline:
                        minutes = settings.RUN_TIME_LIMIT.total_seconds() / 60
                        mine.update(
                            state=State.FAILED, message=f"The run passed its time limit of {minutes:g} minutes."
                        )
                    if not mine.update(heartbeat=timezone.now()) and not done.wait(GRACE) and supervised.is_set():
                        os._exit(0)  # Compiled code cannot be interrupted in any other way.
                except DatabaseError:
                    logger.warning("A heartbeat was missed", exc_info=True)
                    connection.close()
        finally:
            connection.close()

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def recover_runs() -> None:
    """Retries or fails each run whose worker died, whether before or after it claimed the run."""
    quiet = Run.objects.filter(state__in=[State.WAITING, State.RUNNING], heartbeat__lt=timezone.now() - SILENCE)
    for run in quiet.defer("definition"):
        if (
            run.state == State.WAITING
            and run.task
            and DBTaskResult.objects.filter(pk=run.task, status="READY").exists()
        ):
            continue
        same = quiet.filter(pk=run.pk, state=run.state, attempt=run.attempt)
        with transaction.atomic():
            if run.attempt >= ATTEMPTS:
                same.update(
                    state=State.FAILED,
                    message="The worker stopped twice during this run. It may have run out of memory.",
                )
            elif same.update(
                state=State.WAITING, heartbeat=timezone.now(), message="The worker stopped, so the run will be retried."
            ):
                _enqueue(run.pk)


def load_analysis(run: Run, *, draws: bool = False) -> Analysis:
    parts = []
    for content, *packed in run.pieces.order_by("step").values_list("content", *["draws"] * draws):
        part = msgspec.json.decode(content, type=Part)
        parts.append(
            msgspec.structs.replace(part, packed_draws=bytes(*packed)) if draws and isinstance(part, Fit) else part
        )
    rows = run.expert_results.order_by("expert__code").values_list("content", flat=True)
    return Analysis(run.plan, tuple(parts), tuple(msgspec.json.decode(row, type=Influence) for row in rows))


def about_run(run: Run) -> About:
    review, source = run.review, Source(bytes(run.data_set.data), run.data_set.how_read)
    return About(
        review.title,
        review.outcome,
        review.units,
        source,
        run.prior_set.provenance if run.prior_set else None,
        run.versions,
    )
