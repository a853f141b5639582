from django.tasks import task

from analysis.worker import work_on


@task(queue_name="fits")
def fit_run(run_id: int) -> None:
    work_on(run_id)
