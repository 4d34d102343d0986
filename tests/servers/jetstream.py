"""A WebSocket server that keeps events and replays them from a cursor, as Jetstream does."""

import json
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from threading import Condition, Thread
from urllib.parse import parse_qs, urlsplit

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tests.servers.server import LOOPBACK

PATHS = {1: "/subscribe", 2: "/xrpc/network.bsky.jetstream.subscribeEvents"}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def event(post, version=1):
    """The time of a post's event, and its message."""
    time = datetime.fromisoformat(post["created_at"])
    microseconds = (time - _EPOCH) // timedelta(microseconds=1)
    commit = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": post["id"]}
    commit["record"] = {"$type": "app.bsky.feed.post", "text": post["text"]}
    did = f"did:plc:invented{post['id']}"
    if version == 1:
        message = {"did": did, "time_us": microseconds, "kind": "commit", "commit": commit}
    else:
        kind = "network.bsky.jetstream.subscribeEvents#commit"
        payload = {"$type": kind, "seq": microseconds, "did": did, "time": time.isoformat()}
        message = {"$type": "message", "payload": payload | commit}
    return microseconds, json.dumps(message)


class Jetstream:
    """Hangs up after `limit` messages, and answers with `refusal` while that is an HTTP status."""

    def __init__(self, events=(), limit=None):
        self.events, self.limit, self.refusal = list(events), limit, None
        self.queries, self.sent, self.connections = [], 0, 0
        self._changed = Condition()
        self._server = serve(self._serve, LOOPBACK, 0, process_request=self._ask, compression=None)
        self.address = f"{LOOPBACK}:{self._server.socket.getsockname()[1]}"

    def url(self, query="cursor=0", version=1):
        return f"ws://{self.address}{PATHS[version]}?{query}"

    def add(self, events):
        with self._changed:
            self.events += events
            self._changed.notify_all()

    def __enter__(self):
        Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()

    def _ask(self, connection, request):
        self.queries.append(parse_qs(urlsplit(request.path).query))
        return self.refusal and connection.respond(self.refusal, f"Not for {request.path}")

    def _serve(self, connection):
        cursor = parse_qs(urlsplit(connection.request.path).query).get("cursor")
        place, left = 0 if cursor else len(self.events), self.limit or -1
        self.connections += 1
        with suppress(ConnectionClosed):
            while left and connection.close_code is None and not self.refusal:
                if place == len(self.events):
                    with self._changed:
                        self._changed.wait(0.02)
                    continue
                (time, message), place = self.events[place], place + 1
                if not cursor or time >= int(cursor[0]):
                    connection.send(message)
                    self.sent, left = max(self.sent, place), left - 1
        self.connections -= 1
