from typing import Any

from django.db import migrations

from analysis.format_1.data_sets import with_counts
from analysis.format_1.runs import is_simulated, upgrade_run

_MOVED_TASKS = {
    "analysis.runs.fit_run": "analysis.tasks.fit_run",
    "reviews.tasks.send_message": "accounts.tasks.send_message",
}


def write_records(apps: Any, schema_editor: Any) -> None:
    for run in apps.get_model("analysis", "Run").objects.select_related("review", "data_set").iterator(10):
        pieces = sorted(run.pieces.defer("draws"), key=lambda piece: int(piece.step))
        upgraded = upgrade_run(
            run.definition,
            [piece.content for piece in pieces],
            finished=run.state == "finished",
            wording={name: getattr(run.review, name) for name in ("title", "outcome", "units")},
            source=bytes(run.data_set.data),
        )
        type(run).objects.filter(pk=run.pk).update(**upgraded.run)
        for piece, fields in zip(pieces, upgraded.pieces, strict=True):
            run.pieces.filter(pk=piece.pk).update(**fields)


def upgrade_data_sets(apps: Any, schema_editor: Any) -> None:
    data_sets = apps.get_model("analysis", "DataSet").objects
    for pk, reading, data, mapping in data_sets.values_list("pk", "reading", "data", "mapping").iterator(10):
        data_sets.filter(pk=pk).update(
            simulated=is_simulated(reading), reading=with_counts(reading, bytes(data), mapping)
        )


def redirect_queued_tasks(apps: Any, schema_editor: Any) -> None:
    for old, new in _MOVED_TASKS.items():
        apps.get_model("django_tasks_database", "DBTaskResult").objects.filter(task_path=old).update(task_path=new)


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0002_format_2"),
        ("django_tasks_database", "0021_conditional_partial_index_ordering"),
    ]

    operations = [
        migrations.RunPython(write_records),
        migrations.RunPython(upgrade_data_sets),
        migrations.RunPython(redirect_queued_tasks),
    ]
