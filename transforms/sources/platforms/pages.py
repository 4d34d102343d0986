"""Records that are no post themselves: pages and envelopes that hold posts, and notices."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

import orjson

from transforms.sources.records.paths import Record, objects_at, value_at

Contents = list[Record] | str  # the records inside, or what a notice is counted as

EMPTY_PAGE = "empty page"
# Every event of Mastodon's streams but `update`, which is a new post.
MASTODON_NOTICES = {
    "delete": "delete notice",
    "status.update": "edit",
    **dict.fromkeys(
        ("announcement", "announcement.reaction", "announcement.delete"), "announcement"
    ),
    **dict.fromkeys(("notification", "notifications_merged", "conversation"), "other activity"),
    **dict.fromkeys(("filters_changed", "encrypted_message"), "other activity"),
}
_X_NOTICES = frozenset(
    {"delete", "scrub_geo", "limit", "status_withheld", "user_withheld", "disconnect", "warning"}
)
_X_PAGE = frozenset({"data", "includes", "meta", "errors", "matching_rules", "__twarc"})


def platform_contents(record: Record) -> Contents | None:
    """What is in a record, if it is a platform's page, envelope or notice."""
    unpack = _unpacker(tuple(record))
    return unpack(record) if unpack else None


@lru_cache(maxsize=4096)
def _unpacker(fields: tuple[str, ...]) -> Callable[[Record], Contents | None] | None:
    names = set(fields)
    if names & _X_NOTICES and names <= _X_NOTICES | {"timestamp_ms"}:
        return lambda _: f"{min(names & _X_NOTICES)} notice"
    if names and names <= _X_PAGE:
        return _x_page
    return next((unpack for marks, unpack in _UNPACKERS if names >= marks), None)


def _x_page(page: Record) -> Contents | None:
    """A page of API v2, or one message of its stream. Many other APIs answer with `data` too."""
    if not page.get("data"):
        return "error notice" if page.get("errors") else EMPTY_PAGE
    included = objects_at(page, "includes.tweets") + objects_at(page, "includes.posts")
    originals = {str(post.get("id")): post for post in included}
    users = {str(user.get("id")): user for user in objects_at(page, "includes.users")}
    posts = objects_at(page, "data")
    for post in posts if originals or users else ():
        if author := users.get(str(post.get("author_id"))):
            post.setdefault("author", author)
        for name in ("referenced_tweets", "referenced_posts"):
            for reference in objects_at(post, name) if name in post else ():
                original = originals.get(str(reference.get("id")), {})
                reference |= {key: value for key, value in original.items() if key != name}
    return (page["data"] if isinstance(page["data"], list) else posts) or None


def _mastodon_event(event: Record) -> Contents | None:
    """A message of the WebSocket, whose payload is JSON inside a string."""
    if event["event"] != "update":
        return MASTODON_NOTICES.get(str(event["event"]))
    with suppress(orjson.JSONDecodeError):
        status = event.get("payload")
        return [status if isinstance(status, dict) else orjson.loads(str(status))]
    return None


def _bluesky_thread(answer: Record) -> Contents | None:
    nodes = objects_at(answer, "thread")
    for node in nodes:  # grows
        nodes += objects_at(node, "parent") + objects_at(node, "replies")
    return [post for node in nodes for post in objects_at(node, "post")] or None


def _reddit_thing(thing: Record) -> Contents | None:
    if thing["kind"] == "more":
        return "unloaded comments"
    if thing["kind"] == "Listing":
        return objects_at(thing, "data.children") or EMPTY_PAGE
    return objects_at(thing, "data") + objects_at(thing, "data.replies") or None


def _youtube_thread(thread: Record) -> Contents | None:
    comments = objects_at(thread, "snippet.topLevelComment")
    comments += objects_at(thread, "replies.comments") if "replies" in thread else ()
    for comment in comments:
        if isinstance(snippet := comment.get("snippet"), dict) and "videoId" not in snippet:
            snippet["videoId"] = value_at(thread, "snippet.videoId")
    return comments or None


def _telegram_account(account: Record) -> Contents | None:
    return objects_at(account, "chats.list") + objects_at(account, "left_chats.list") or None


def _zeeschuimer_item(item: Record) -> Contents | None:
    about = {"id": item["item_id"], "source_platform": item["source_platform"]}
    if "source_platform_url" in item:
        about["source_platform_url"] = item["source_platform_url"]
    return [about | post for post in objects_at(item, "data")] or None


def _jetstream_notice(frame: Record) -> Contents | None:
    is_notice = frame["$type"] == "error" or value_at(frame, "payload.$type")
    return "stream notice" if is_notice else None


_UNPACKERS: list[tuple[set[str], Callable[[Record], Contents | None]]] = [
    ({"item_id", "source_platform", "data"}, _zeeschuimer_item),
    ({"kind", "data"}, _reddit_thing),
    ({"event"}, _mastodon_event),
    ({"thread"}, _bluesky_thread),
    ({"snippet"}, _youtube_thread),
    ({"chats"}, _telegram_account),
    ({"type", "messages"}, lambda chat: objects_at(chat, "messages") or EMPTY_PAGE),
    ({"$type"}, _jetstream_notice),
]
