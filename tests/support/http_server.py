"""A loopback HTTP server whose responses a test scripts, including faulty ones."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass
class Reply:
    body: object = b""  # bytes, text, or a JSON value
    status: int = 200
    headers: dict = field(default_factory=dict)
    fault: str = ""  # "hang", "drip", "cut" (fewer bytes than Content-Length) or "no_length"


@dataclass
class ReceivedRequest:
    path: str
    query: dict
    headers: object
    body: bytes


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        parts, server = urlsplit(self.path), self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = ReceivedRequest(unquote(parts.path), dict(parse_qsl(parts.query)), self.headers, body)
        server.requests.append(request)
        reply = server.routes.get(request.path, Reply(status=404))
        reply = reply(request) if callable(reply) else reply
        with suppress(OSError):  # the client may have disconnected
            self._send_reply(reply if isinstance(reply, Reply) else Reply(reply))

    do_POST = do_GET

    def _send_reply(self, reply):
        body = reply.body if isinstance(reply.body, bytes | str) else json.dumps(reply.body)
        body = body.encode() if isinstance(body, str) else body
        if reply.fault == "hang":
            self.server.stopping.wait()
            return
        if reply.fault == "drip":
            self.wfile.write(b"HTTP/1.1 200 OK\r\nX-Padding: ")
            while not self.server.stopping.wait(0.02):
                self.wfile.write(b"x")
            return
        self.send_response(reply.status)
        length = {} if reply.fault == "no_length" else {"Content-Length": str(len(body))}
        for name, value in (length | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[:-3] if reply.fault == "cut" else body)

    def log_message(self, *arguments):
        pass


class StandInServer(ThreadingHTTPServer):
    """`routes` maps a path to a `Reply`, a body, or a function of the request that returns either."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.routes, self.requests, self.stopping = {}, [], threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"


@contextmanager
def run_http_server(ssl_context=None):
    with StandInServer() as server:
        if ssl_context:
            server.socket = ssl_context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.stopping.set()
            server.shutdown()
