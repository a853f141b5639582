from django.core.mail import send_mail
from django.tasks import task


@task(queue_name="mail")
def send_message(subject: str, body: str, address: str) -> None:
    send_mail(" ".join(subject.split()), body, None, [address])
