import sys
from argparse import ArgumentParser
from getpass import getpass
from typing import Any

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError

from core.accounts.models import Role, User
from core.common.commands import BaseCommand
from core.common.exceptions import DomainError


class Command(BaseCommand):
    help = "Add a user. The password is asked for, or read from standard input."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--role", choices=Role.values, required=True)
        parser.add_argument("--no-password", action="store_true", help="for a user who only uses API tokens")

    def handle(self, *args: Any, name: str, role: str, no_password: bool, **options: Any) -> None:
        user = User(username=name, role=role)
        user.set_unusable_password()
        try:
            user.full_clean()
            if not no_password:
                password = _read_password()
                validate_password(password, user)
                user.set_password(password)
        except ValidationError as error:
            raise DomainError(" ".join(error.messages)) from error
        user.save()
        self.write_stderr(f"Added {name} as {role}.")


def _read_password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    password = getpass()
    if password != getpass("Again: "):
        raise DomainError("The two passwords differ.")
    return password
