from argparse import ArgumentParser
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, call_command
from django.core.validators import validate_email

from accounts.users import account, entry_link


class Command(BaseCommand):
    help = "Make an account if there is none, and print a one-time sign-in link for it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email")
        parser.add_argument("--forget-password", action="store_true", help="so that they can choose a new one")

    def handle(self, *_: Any, email: str, forget_password: bool, **__: Any) -> None:
        try:
            validate_email(email if len(email) <= 150 else "")
        except ValidationError as error:
            raise CommandError(f"'{email}' is not an email address.") from error
        call_command("migrate", verbosity=0)
        user = account(email)
        if forget_password:
            user.set_unusable_password()
            user.save()
        self.stdout.write(f"Team: {entry_link(user)}")
