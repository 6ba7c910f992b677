"""A loopback server that stands in for the data services, and a clock that only pretends to wait."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit


@dataclass
class Reply:
    body: object = b""  # bytes, text, a file, or anything else as JSON
    status: int = 200
    headers: dict = field(default_factory=dict)
    cut: bool = False  # hang up halfway through the body

    def content(self):
        if isinstance(self.body, Path):
            return self.body.read_bytes()
        if isinstance(self.body, bytes):
            return self.body
        return (self.body if isinstance(self.body, str) else json.dumps(self.body)).encode()


@dataclass
class Request:
    path: str
    query: dict[str, list[str]]
    headers: Message
    body: object = None  # of a POST of JSON

    def __getitem__(self, name):
        (value,) = self.query[name]
        return value


class Replay(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.routes = {}

    def on(self, part, *answers):
        """Answer paths that hold `part` with each in turn, then always with the last.

        An answer is a Reply, a body, or a function from the Request to either.
        """
        self.routes[part] = list(answers)

    def reply(self, request):
        self.requests.append(request)
        answers = next((a for part, a in self.routes.items() if part in request.path), [Reply(status=404)])
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        answer = answer(request) if callable(answer) else answer
        return answer if isinstance(answer, Reply) else Reply(answer)

    def handle_error(self, request, client_address):
        """Some tests have the client hang up first."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(urlsplit(self.path).query)

    def do_POST(self):
        content = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.headers["Content-Type"] == "application/json":
            self.answer(urlsplit(self.path).query, json.loads(content))
        else:
            self.answer(content)

    def answer(self, fields, body=None):
        reply = self.server.reply(Request(urlsplit(self.path).path, parse_qs(fields), self.headers, body))
        content = reply.content()
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(content), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if reply.cut else content)

    def log_message(self, *arguments):
        pass


@contextmanager
def replay_server(tls=None):
    with Replay() as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
            server.url = server.url.replace("http:", "https:")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class Clock:
    def __init__(self):
        self.now = 0.0
        self.waits = []

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.waits.append(seconds)
        self.now += seconds
