"""A real SMTP server on loopback."""

import asyncio
import email
import email.policy
from contextlib import contextmanager

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.services import find_free_port


class Mailbox:
    """`replies` are the responses to the next messages. Once they are used up, messages are accepted.

    The reply "cut" aborts the connection, and "hang" never answers. With `login`, a pair of a user name and
    a password, other senders are refused.
    """

    def __init__(self):
        self.port, self.messages, self.replies, self.login = find_free_port(), [], [], None
        self.url = f"smtp://127.0.0.1:{self.port}"

    def check_login(self, server, session, envelope, mechanism, credentials):
        login = credentials.login.decode(), credentials.password.decode()
        return AuthResult(success=login == self.login, handled=False)

    async def handle_DATA(self, server, session, envelope):
        if self.login and not session.authenticated:
            return "530 Authentication required"
        if self.replies:
            if (reply := self.replies.pop(0)) == "cut":
                server.transport.abort()
            elif reply == "hang":
                await asyncio.Event().wait()
            return reply
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@contextmanager
def run_mail_server():
    mailbox = Mailbox()
    controller = Controller(
        mailbox,
        "127.0.0.1",
        mailbox.port,
        server_hostname="localhost",
        ready_timeout=60,
        authenticator=mailbox.check_login,
        auth_require_tls=False,
    )
    controller.start()
    try:
        yield mailbox
    finally:
        controller.stop()
