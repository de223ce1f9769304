import gc
import os
from argparse import ArgumentParser
from contextlib import nullcontext
from typing import Any

import waitress
from django.conf import settings
from django.core.wsgi import get_wsgi_application

from assessment.jobs import prepare_summaries
from core.accounts.services import get_welcome_path
from core.common.commands import BaseCommand, exit_on_sigterm
from core.common.exceptions import DomainError
from core.jobs import scheduler
from core.jobs.local_workers import run_local_workers
from waterquality.demo.views import get_demo_path
from waterquality.preloading import preload_application
lazy from waterquality.demo.setup import install_demo  # only the demo needs pandas at start-up


def _build_server_options() -> dict[str, Any]:
    options: dict[str, Any] = {"threads": 8, "connection_limit": 400, "asyncore_use_poll": True}
    if settings.PROXY:
        options["trusted_proxy"] = settings.PROXY
        options["trusted_proxy_headers"] = "x-forwarded-for x-forwarded-proto"
    return options


class Command(BaseCommand):
    help = "Run the web server, with local workers when there is no broker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.allow_abbrev = False  # the console looks for "--demo" before the settings load
        parser.add_argument(
            "--demo", action="store_true", help="serve a simulated basin, from its own database"
        )
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000, help="0 takes any free port")
        parser.add_argument(
            "--workers", type=int, default=min(os.cpu_count() or 1, 4), help="local workers for long jobs"
        )

    def handle(self, *args: Any, host: str, port: int, workers: int, **options: Any) -> None:
        if not 0 <= port <= 65535 or not 1 <= workers <= 64:
            raise DomainError("--port must be from 0 to 65535, and --workers from 1 to 64.")
        try:
            server: Any = waitress.create_server(
                get_wsgi_application(), host=host, port=port, **_build_server_options()
            )
        except (OSError, ValueError) as error:
            raise DomainError(
                f"Cannot listen on {host}:{port}: {error}. Try another --host or --port."
            ) from error
        if settings.DEMO:
            install_demo()
        exit_on_sigterm(status=0)
        prepare_summaries()
        with (
            scheduler.run_in_background(),
            nullcontext() if settings.REDIS_URL else run_local_workers(workers),
        ):
            preload_application()
            # A page of a thousand stations would otherwise set off full collections, and wait for them.
            gc.freeze()
            gc.set_threshold(50_000, 20, 20)
            # A name such as localhost may have two addresses, and then a socket for each.
            self.print_start_url(
                host, getattr(server, "effective_port", None) or server.effective_listen[0][1]
            )
            server.run()

    def print_start_url(self, host: str, port: int) -> None:
        name = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        settings.ALLOWED_HOSTS.append(name)
        address = f"http://{name}:{port}"
        if settings.PROXY and settings.HOSTS:
            self.write_stderr(f"Listening on {address} for the proxy.")
            address = f"https://{settings.HOSTS[0]}"
        if settings.DEMO:
            self.stdout.write(f"The demo is ready. This link signs you in: {address}{get_demo_path()}")
        elif path := get_welcome_path():
            self.stdout.write(f"Create the admin with this one-time link: {address}{path}")
        else:
            self.stdout.write(f"Serving on {address}/")
        self.stdout.flush()
