"""A webhook's receiver."""

import json
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

from tests.servers.server import LOOPBACK

SECRET = "hunter2"


class Receiver(ThreadingHTTPServer):
    """Answers with each of `statuses` and then with 200, but only while it `is_awake`."""

    def __init__(self, *statuses):
        super().__init__((LOOPBACK, 0), _Handler)
        self.url = f"http://{LOOPBACK}:{self.server_port}/hooks/{SECRET}"
        self.statuses, self.taken, self.requests = list(statuses), [], []
        self.is_awake = Event()
        self.is_awake.set()

    def __enter__(self):
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.is_awake.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(self.headers)
        self.server.is_awake.wait()
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        if status == 200:
            self.server.taken.append(body)
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Location", self.server.url)
            self.end_headers()

    def do_GET(self):
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass
