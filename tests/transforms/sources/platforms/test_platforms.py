"""Invented records in each platform's shape."""

import json

import pytest

from tests.transforms.sources.reading import NOON, jsonl, post, read, utc, write

WHOLE, CUT = "bridge closed #flood", "RT @a: bridge clo…"
RETWEETED = [{"type": "retweeted", "id": "9"}]
STATUS = {"id": "5", "created_at": NOON, "spoiler_text": "", "reblog": None, "content": "<p>a</p>"}


def read_lines(tmp_path, *records, **options):
    return read(write(tmp_path, "export.jsonl", jsonl(records)), **options)


@pytest.mark.parametrize(
    "record",
    [
        post(1, text=CUT, retweeted_status={"text": WHOLE}),
        post(1, text=CUT, retweeted_status={"text": "br…", "extended_tweet": {"full_text": WHOLE}}),
        {"id": 1, "created_at": NOON, "full_text": CUT, "retweeted_status": {"full_text": WHOLE}},
        post(1, text=CUT, referenced_tweets=[{**RETWEETED[0], "note_tweet": {"text": WHOLE}}]),
        {
            "data": [post(1, text=CUT, referenced_tweets=RETWEETED)],
            "includes": {"tweets": [post(8), post(9, text=WHOLE)]},
        },
        {
            "data": post(1, text=CUT, referenced_tweets=RETWEETED),
            "includes": {"tweets": [post(9, text=WHOLE)]},
        },
        {"statuses": [post(1, text=CUT, retweeted_status={"text": WHOLE})], "search_metadata": {}},
    ],
)
def test_a_retweet_gets_the_whole_original(tmp_path, record):
    [row] = read_lines(tmp_path, record).rows
    assert (row["id"], row["text"]) == ("1", f"RT @a: {WHOLE}")


def test_long_tweets_and_quotes_keep_their_own_text(tmp_path):
    result = read_lines(
        tmp_path,
        post(1, extended_tweet={"full_text": WHOLE}),
        post(2, note_tweet={"text": WHOLE}),
        post(3, referenced_tweets=[{"type": "quoted", "id": "9", "text": WHOLE}]),
        post(4, text=CUT, referenced_tweets=RETWEETED),
    )
    assert result.column("text") == [WHOLE, WHOLE, "post 3", CUT]


def test_notices_are_counted(tmp_path):
    notices = [{"delete": {}}, {"limit": {"track": 3}}, b"\r", {"errors": [{}]}, {"meta": {}}]
    result = read_lines(tmp_path, *notices, post(1))
    kinds = ["delete notice", "limit notice", "blank", "error notice", "empty page"]
    assert (len(result.rows), result.rejected, result.skipped) == (1, [], dict.fromkeys(kinds, 1))


def test_an_account_archive(tmp_path):
    tweet = {"id_str": "7", "full_text": WHOLE, "created_at": "Mon Feb 06 04:17:00 +0300 2023"}
    text = "window.YTD.tweets.part0 = " + json.dumps([{"tweet": tweet}], indent=2)
    [row] = read(write(tmp_path, "tweets.js", text)).rows
    assert tuple(row.values()) == ("7", WHOLE, utc(2023, 2, 6, 1, 17), "https://x.com/i/status/7")


def test_jetstream_posts_have_the_servers_time(tmp_path):
    def event(operation, collection):
        record = {"text": WHOLE, "createdAt": "2099-01-01T00:00:00Z", "langs": ["en"]}
        commit = {"operation": operation, "collection": collection, "rkey": "3k", "record": record}
        return {"did": "did:plc:a", "time_us": 1706702400000001, "kind": "commit", "commit": commit}

    result = read_lines(
        tmp_path,
        event("create", "app.bsky.feed.post"),
        event("delete", "app.bsky.feed.post"),
        event("create", "app.bsky.feed.like"),
        {"did": "did:plc:a", "time_us": 1, "kind": "identity"},
        key_field="lang",
    )
    assert [tuple(row.values())[:4] for row in result.rows] == [
        ("at://did:plc:a/app.bsky.feed.post/3k", WHOLE, utc(2024, 1, 31, 12, 0, 0, 1), "en")
    ]
    assert result.skipped == {"delete notice": 1, "other activity": 1, "account event": 1}


def test_mastodon_html_and_boosts(tmp_path):
    html = '<p>bridge<br />1 &lt; 2</p><p><a href="https://x.example/t">#<span>flood</span></a></p>'
    result = read_lines(
        tmp_path,
        {**STATUS, "content": html, "spoiler_text": "weather"},
        {**STATUS, "id": "6", "content": "", "reblog": {**STATUS, "content": html}},
    )
    assert result.column("id") == ["5", "6"]
    assert result.column("text") == ["weather\nbridge\n1 < 2\n#flood", "bridge\n1 < 2\n#flood"]


def test_mastodon_streams(tmp_path):
    result = read_lines(
        tmp_path,
        {"stream": ["public"], "event": "update", "payload": json.dumps(STATUS)},
        {"stream": ["public"], "event": "delete", "payload": "5"},
        *(b":thump", b"event: update", b"data: " + json.dumps(STATUS).encode()),
    )
    assert (result.column("text"), result.rejected) == (["a", "a"], [])
