from argparse import ArgumentParser
from typing import Any

from core.accounts.models import MAX_TOKEN_DAYS, Role, Token, User
from core.common.commands import BaseCommand
from core.common.exceptions import DomainError, NotFound


class Command(BaseCommand):
    help = "Print a new API token for a user."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="the user's name")
        parser.add_argument("--label", default="command line", help="what the token is for")
        parser.add_argument("--days", type=int, default=365, help="how long it lasts")
        parser.add_argument("--deliver-only", action="store_true", help="allow only POST measurements/")

    def handle(
        self, *args: Any, name: str, label: str, days: int, deliver_only: bool, **options: Any
    ) -> None:
        user = User.objects.filter(username=name).first()
        if user is None:
            raise NotFound(f"There is no user {name!r}. Add one with add_user.")
        if not user.is_active:
            raise DomainError(f"{name} is inactive, so a token would not work.")
        if not 1 <= days <= MAX_TOKEN_DAYS:
            raise DomainError(f"--days must be from 1 to {MAX_TOKEN_DAYS}.")
        if deliver_only and user.role != Role.ADMIN:
            raise DomainError(f"--deliver-only needs an admin, and the role of {name} is {user.role}.")
        self.stdout.write(Token.issue(user, label[:100], days, deliver_only))
