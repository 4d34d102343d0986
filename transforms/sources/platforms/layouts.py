"""The exports of Twitter, Bluesky and Mastodon, and other wrappers, as plain records."""

import html
import re
from collections.abc import Callable, Collection
from typing import Any

import orjson

from transforms.sources.chunks import ReadOptions
from transforms.sources.records.fields import count_roles

Record = dict[str, Any]
# A record's posts, or the kind of notice that it is.
Unpacker = Callable[[Record], list[Any] | str]

# The nested fields that are looked at here, so that a columnar reader can leave the others out.
NESTED_FIELDS = frozenset(
    {"id", "id_str", "text", "full_text", "type", "created_at", "content", "spoiler_text"}
    | {"operation", "collection", "rkey", "langs", "language", "screen_name", "username", "acct"}
)

_TWITTER_NOTICES = frozenset(
    {"delete", "scrub_geo", "limit", "status_withheld", "user_withheld", "disconnect", "warning"}
)
_TWEET_PARTS = frozenset({"retweeted_status", "extended_tweet", "note_tweet", "referenced_tweets"})
_RETWEET_MARK = re.compile(r"RT @\w+: ")
_LINE_BREAK = re.compile(r"<(?:br|/p|/li|/blockquote|/pre|/h\d)\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")


def unpacker_for(names: Collection[str]) -> Unpacker | None:
    """How to unpack a record with these fields, if it is a platform's."""
    fields = set(names)
    if {"did", "kind", "time_us"} <= fields:
        return _jetstream_event
    if _is_status(fields):
        return _mastodon_status
    if {"event", "payload"} <= fields <= {"event", "payload", "stream"}:
        return _mastodon_event
    if fields & _TWEET_PARTS:
        return _tweet
    if fields == {"tweet"}:
        return _archived_tweet
    if fields <= {"data", "includes", "meta", "errors", "matching_rules", "__twarc"}:
        return _twitter_response if fields else None
    if fields & _TWITTER_NOTICES and fields <= _TWITTER_NOTICES | {"timestamp_ms"}:
        return lambda record: f"{min(record.keys() & _TWITTER_NOTICES)} notice"
    return None


def wrapped_records(record: Record, options: ReadOptions) -> list[Any] | None:
    """The records inside `{"posts": [...]}`, or in the columns that pandas' `to_json` writes."""
    values = list(record.values())
    lists = [
        value
        for value in values
        if isinstance(value, list) and value and count_roles(list(_object(value[0])), options)
    ]
    if len(lists) == 1:
        return lists[0]
    if values and all(isinstance(v, dict) and v.keys() == values[0].keys() for v in values):
        rows = [{name: column[row] for name, column in record.items()} for row in values[0]]
        return rows if len(rows) > 1 and count_roles(list(record), options) else None
    return None


def _is_status(fields: Collection[str]) -> bool:
    return "content" in fields and ("reblog" in fields or "spoiler_text" in fields)


def _object(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def _objects(value: object) -> list[Record]:
    return [_object(item) for item in value] if isinstance(value, list) else []


def _own_text(tweet: Record) -> object:
    return (
        _object(tweet.get("note_tweet")).get("text")
        or _object(tweet.get("extended_tweet")).get("full_text")
        or tweet.get("full_text")
        or tweet.get("text")
    )


def _tweet(tweet: Record, included: dict[str, Record] | None = None) -> list[Record]:
    """A retweet's own text is cut off, so it gets the original's."""
    text, original = _own_text(tweet), _object(tweet.get("retweeted_status"))
    for reference in _objects(tweet.get("referenced_tweets")):
        if reference.get("type") == "retweeted":
            original = (included or {}).get(str(reference.get("id")), reference)
    if isinstance(whole := _own_text(original), str):
        mark = _RETWEET_MARK.match(str(text))
        text = (mark[0] if mark else "") + whole
    if text is not None:
        tweet["text"] = tweet["full_text"] = text
    return [tweet]


def _archived_tweet(entry: Record) -> list[Record]:
    return _tweet(entry["tweet"]) if isinstance(entry["tweet"], dict) else [entry]


def _twitter_response(response: Record) -> list[Any] | str:
    """A page of API v2, or one message of its stream."""
    data = response.get("data")
    if not data:
        return "error notice" if response.get("errors") else "empty page"
    if not isinstance(data, list | dict):
        return [response]
    originals = _objects(_object(response.get("includes")).get("tweets"))
    included = {str(tweet.get("id")): tweet for tweet in originals}
    return [
        post
        for item in (data if isinstance(data, list) else [data])
        for post in _item_of_response(item, included)
    ]


def _item_of_response(item: Any, included: dict[str, Record]) -> list[Any]:
    # Many other APIs also answer with {"data": [...]}.
    if _is_status(_object(item).keys()):
        return _mastodon_status(item)
    return _tweet(item, included) if _object(item).keys() & _TWEET_PARTS else [item]


def _jetstream_event(event: Record) -> list[Record] | str:
    commit = _object(event.get("commit"))
    if event["kind"] != "commit":
        return "account event"
    if commit.get("collection") != "app.bsky.feed.post":
        return "other activity"
    if commit.get("operation") != "create":
        return "delete notice" if commit.get("operation") == "delete" else "edit"
    post = _object(commit.get("record"))
    languages = post.get("langs")
    return [
        {
            **event,
            **post,
            "id": f"at://{event['did']}/app.bsky.feed.post/{commit.get('rkey')}",
            "created_at": event["time_us"],  # `createdAt` is whatever the client claims
            "author": event["did"],
            "link": f"https://bsky.app/profile/{event['did']}/post/{commit.get('rkey')}",
            "lang": languages[0] if languages and isinstance(languages, list) else None,
        }
    ]


def _mastodon_status(status: Record) -> list[Record]:
    shown = _object(status.get("reblog")) or status
    text = shown.get("content")
    if isinstance(text, str):
        text = html.unescape(_TAG.sub("", _LINE_BREAK.sub("\n", text)))
        text = f"{shown.get('spoiler_text') or ''}\n{text}".strip()
    language = shown.get("language")
    shown = {"text": text, "content": text, "language": language, "lang": language}
    return [{**status, **shown, "author": _object(status.get("account")).get("acct")}]


def _mastodon_event(event: Record) -> list[Any] | str:
    """A message of the streaming API, whose payload is JSON inside a string."""
    if event["event"] != "update":
        return "delete notice" if event["event"] == "delete" else "other activity"
    try:
        return _mastodon_status(_object(orjson.loads(event["payload"])))
    except orjson.JSONDecodeError:
        return [event]
