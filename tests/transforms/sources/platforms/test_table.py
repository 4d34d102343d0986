"""An invented post in every layout, read by Python, by Arrow and from Parquet."""

import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.transforms.sources.reading import NOON, jsonl, read, use_small_blocks, utc, write
from transforms.sources.files import arrow_json, json_documents, json_lines

TEXT, SECONDS, LATER = "bridge closed", 1706702400, "2099-01-01T00:00:00Z"
OLD_STYLE = "Wed Jan 31 12:00:00 +0000 2024"
AT, BSKY = "at://did:a/app.bsky.feed.post/7", "https://bsky.app/profile/did:a/post/7"
X = "https://x.com/i/status/7"
COMMIT = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": "7"}
COMMIT["record"] = {"text": TEXT, "createdAt": LATER, "langs": ["en"]}
EVENT = {"$type": "network.bsky.jetstream.subscribeEvents#commit", "did": "did:a", "seq": 1}
EVENT |= {"time": NOON, **COMMIT}
VIEW = {"uri": AT, "cid": "c", "author": {"handle": "ann", "createdAt": LATER}, "indexedAt": NOON}
VIEW["record"] = COMMIT["record"]
STATUS = {"id": "7", "created_at": NOON, "spoiler_text": "", "content": f"<p>{TEXT}</p>"}
STATUS |= {"account": {"acct": "ann"}, "url": "https://m.example/7"}
SNIPPET = {"textOriginal": TEXT, "publishedAt": NOON, "authorDisplayName": "ann", "videoId": "v"}
MESSAGE = {"id": 7, "type": "message", "date": "2024-01-31T15:00:00", "from_id": "ann"}
MESSAGE |= {"date_unixtime": str(SECONDS), "text": [{"type": "bold", "text": "bridge"}, " closed"]}
REDDIT = {"id": "7", "subreddit": "a", "created_utc": SECONDS, "author": "ann", "permalink": "/r/a"}
X_WEB = {"rest_id": "7", "legacy": {"full_text": "br…", "created_at": OLD_STYLE}}
X_WEB["note_tweet"] = {"note_tweet_results": {"result": {"text": TEXT}}}
X_WEB["core"] = {"user_results": {"result": {"legacy": {"screen_name": "ann"}}}}
CAPTIONED = {
    "code": "7",
    "taken_at": SECONDS,
    "caption": {"text": TEXT},
    "user": {"username": "ann"},
}

POSTS = {
    "jetstream 1": (
        {"did": "did:a", "time_us": SECONDS * 10**6, "kind": "commit", "commit": COMMIT},
        (AT, "did:a", BSKY),
    ),
    "jetstream 2": ({"$type": "message", "payload": EVENT}, (AT, "did:a", BSKY)),
    "jetstream payload": (EVENT, (AT, "did:a", BSKY)),
    "post view": (VIEW, (AT, "ann", BSKY)),
    "feed item": ({"post": VIEW}, (AT, "ann", BSKY)),
    "mastodon": (STATUS, ("7", "ann", STATUS["url"])),
    "outbox": (
        {"type": "Create", "actor": "ann", "published": NOON, "object": STATUS},
        ("7", "ann", STATUS["url"]),
    ),
    "x 1.1": (
        {"id_str": "7", "created_at": OLD_STYLE, "text": TEXT, "user": {"screen_name": "ann"}},
        ("7", "ann", X),
    ),
    "x 2": (
        {
            "id": "7",
            "created_at": NOON,
            "text": "b…",
            "note_post": {"text": TEXT},
            "author_id": "1",
        },
        ("7", "1", X),
    ),
    "x web": (X_WEB, ("7", "ann", X)),
    "submission": (
        REDDIT | {"title": TEXT, "selftext": "[removed]", "url": "https://news.example"},
        ("7", "ann", "https://www.reddit.com/r/a"),
    ),
    "comment": (
        REDDIT | {"body": TEXT, "author": "[deleted]"},
        ("7", None, "https://www.reddit.com/r/a"),
    ),
    "telegram": (MESSAGE, ("7", "ann", None)),
    "youtube": (
        {"id": "7", "snippet": SNIPPET},
        ("7", "ann", "https://www.youtube.com/watch?v=v&lc=7"),
    ),
    "tiktok": (
        {"id": "7", "desc": TEXT, "createTime": SECONDS, "author": {"uniqueId": "ann"}},
        ("7", "ann", "https://www.tiktok.com/@ann/video/7"),
    ),
    "tiktok comment": (
        {"cid": "7", "aweme_id": "1", "text": TEXT, "create_time": SECONDS, "user": {"uid": "ann"}},
        ("7", "ann", None),
    ),
    "instagram": (CAPTIONED, ("7", "ann", "https://www.instagram.com/p/7/")),
    "threads": (
        CAPTIONED | {"text_post_app_info": {"direct_reply_count": 0}},
        ("7", "ann", "https://www.threads.com/@ann/post/7"),
    ),
    "openalex": (
        {
            "id": "https://openalex.org/W7",
            "publication_date": NOON,
            "abstract_inverted_index": {"closed": [1], "bridge": [0]},
        },
        ("https://openalex.org/W7", None, "https://openalex.org/W7"),
    ),
}


def check(result, name, count=1):
    identifier, author, link = POSTS[name][1]
    row = {"id": identifier, "text": TEXT, "created_at": utc(2024, 1, 31, 12)}
    row |= {key: value for key, value in [("author", author), ("link", link)] if value}
    assert (result.rows, result.rejected) == ([row] * count, [])


@pytest.mark.parametrize("name", POSTS)
@pytest.mark.parametrize("count", [1, 70])
def test_each_layout(tmp_path, monkeypatch, name, count):
    if count > 1 and name not in ("telegram", "openalex", "tiktok"):
        monkeypatch.setattr(json_lines.Gatherer, "add", lambda *_: pytest.fail("read by Python"))
    check(read(write(tmp_path, "a.jsonl", jsonl([POSTS[name][0]] * count))), name, count)


@pytest.mark.parametrize("name", [name for name in POSTS if name != "telegram"])
def test_each_layout_in_parquet(tmp_path, name):
    pq.write_table(pa.Table.from_pylist([POSTS[name][0]]), tmp_path / "a.parquet")
    check(read(tmp_path / "a.parquet"), name)


def zeeschuimer(name):
    return {"item_id": "7", "source_platform": "a.example", "data": POSTS[name][0]}


def listing(*children):
    return {"kind": "Listing", "data": {"children": list(children)}}


YOUTUBE, COMMENT = POSTS["youtube"][0], POSTS["comment"][0]
REPLY = {"kind": "t1", "data": COMMENT | {"replies": ""}}
THREAD = {"snippet": {"topLevelComment": YOUTUBE}, "replies": {"comments": [YOUTUBE]}}
CHAT = {"name": "a", "type": "private_group", "messages": [MESSAGE, MESSAGE | {"type": "service"}]}


@pytest.mark.parametrize(
    ("page", "name", "count"),
    [
        ({"feed": [{"post": VIEW}, {"post": VIEW, "reply": {"root": VIEW}}]}, "post view", 2),
        ({"posts": [VIEW], "cursor": "1"}, "post view", 1),
        ({"thread": {"post": VIEW, "replies": [{"post": VIEW}, {"notFound": 1}]}}, "post view", 2),
        ({"kind": "youtube#commentThreadListResponse", "items": [THREAD]}, "youtube", 2),
        (listing({**REPLY, "data": COMMENT | {"replies": listing(REPLY)}}), "comment", 2),
        (CHAT, "telegram", 1),
        ({"chats": {"list": [CHAT, CHAT | {"messages": []}, CHAT]}}, "telegram", 2),
        ({"meta": {}, "results": [POSTS["openalex"][0]], "group_by": []}, "openalex", 1),
        ({"orderedItems": [POSTS["outbox"][0]]}, "outbox", 1),
        *((zeeschuimer(name), name, 1) for name in ("x web", "tiktok", "instagram", "mastodon")),
    ],
)
@pytest.mark.parametrize("indent", [None, 1])
def test_pages_give_their_posts(tmp_path, page, name, count, indent):
    check(read(write(tmp_path, "a.json", json.dumps(page, indent=indent))), name, count)


@pytest.mark.parametrize("block", [50, 10**6])
def test_a_wrapper_of_any_size_is_read(tmp_path, monkeypatch, block):
    monkeypatch.setattr(json_documents, "MAX_RECORD_BYTES", 1500)
    use_small_blocks(monkeypatch, block)
    chats = [CHAT | {"name": '"messages": [{'}, CHAT | {"messages": []}] * 20
    account = {"stories": [{"date": NOON, "text": "no"}], "chats": {"list": chats}}
    text = json.dumps(account, indent=1) if block < 100 else json.dumps(account) + " " * 300
    result = read(write(tmp_path, "result.json", text))
    check(result, "telegram", 20)
    assert result.skipped["service message"] == 20


def test_half_a_surrogate_pair_in_a_platforms_text(tmp_path):
    records = [STATUS] * 70 + [STATUS | {"content": "a\udc00"}]
    assert read(write(tmp_path, "a.jsonl", jsonl(records))).rows[-1]["text"] == "a\ufffd"


def test_an_empty_page_is_no_fault(tmp_path):
    result = read(write(tmp_path, "a.jsonl", jsonl([{"feed": [], "cursor": "1"}, VIEW])))
    assert (len(result.rows), result.rejected, result.skipped) == (1, [], {"empty page": 1})


def test_x_pages_under_their_newer_names(tmp_path):
    repost = {"id": "7", "created_at": NOON, "text": "b…", "author_id": "1"}
    repost["referenced_posts"] = [{"type": "retweeted", "id": "9"}]
    original = {"id": "9", "text": "br…", "note_post": {"text": TEXT}}
    includes = {"posts": [original], "users": [{"id": "1", "username": "ann"}]}
    check(
        read(write(tmp_path, "a.jsonl", jsonl([{"data": [repost], "includes": includes}]))), "x 1.1"
    )


@pytest.mark.parametrize("block", [40, 10**6])
def test_only_mastodons_updates_are_posts(tmp_path, monkeypatch, block):
    use_small_blocks(monkeypatch, block)
    notice = {"id": "1", "content": "<p>no</p>", "all_day": False, "published_at": NOON}
    events = [("status.update", STATUS), ("announcement", notice), ("update", STATUS)]
    events += [("delete", 7), ("notification", {"status": STATUS})]
    text = ":)\n" + "".join(f"event: {kind}\ndata: {json.dumps(data)}\n\n" for kind, data in events)
    result = read(write(tmp_path, "events.txt", text + json.dumps(notice)))
    check(result, "mastodon")
    assert (result.skipped["edit"], result.skipped["announcement"]) == (1, 2)


def test_named_fields_are_found_inside_a_platforms_record(tmp_path):
    path = write(tmp_path, "a.jsonl", jsonl([POSTS["jetstream 2"][0]] * 70))
    row = read(path, text_field="text", time_field="createdAt", keep=["lang", "payload.seq"]).rows[
        0
    ]
    assert (row["text"], row["created_at"].year) == (TEXT, 2099)
    assert (row["lang"], row["payload.seq"]) == ("en", "1")


@pytest.mark.parametrize("seed", range(len(POSTS)))
def test_arrow_and_python_read_the_same(tmp_path, monkeypatch, seed):
    rng, models = random.Random(seed), [record for record, _ in POSTS.values()]

    def spoiled(value):
        if not isinstance(value, dict):
            return rng.choices([value, None, "", "other"], [60, 1, 1, isinstance(value, str)])[0]
        return {name: spoiled(part) for name, part in value.items() if rng.random() > 0.02}

    records = [spoiled(rng.choice(models) if n % 90 == 50 else models[seed]) for n in range(300)]
    path = write(tmp_path, "a.jsonl", jsonl([models[seed], *records]))
    use_small_blocks(monkeypatch, 30_000)
    quick = read(path)
    assert len(quick.rows) + len(quick.rejected) + quick.skipped.total() == 301
    monkeypatch.setattr(arrow_json, "FEWEST_LINES", 10**9)
    assert read(path) == quick
