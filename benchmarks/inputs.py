"""Inputs for the speed benchmarks: real rows rearranged, and an invented endless stream."""

import bz2
import csv
import gzip
import json
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.parquet as pq

_CHUNK = 10_000
_PAGE = 100


def write_lines(path: Path, rows: Iterable[dict]) -> Path:
    with path.open("wb") as file:
        file.writelines(orjson.dumps(row) + b"\n" for row in rows)
    return path


def respaced(posts: Iterable[dict], seconds_apart: float) -> Iterator[dict]:
    """The same posts at an even pace, with ids of their own."""
    for number, post in enumerate(posts):
        time = datetime.fromtimestamp(1_600_002_000 + number * seconds_apart, UTC)
        yield {"id": str(number), "created_at": time, "text": post["text"]}


def ever_changing(count: int) -> Iterator[dict]:
    """Invented posts on 50 subjects at a time, whose words all give way to new ones."""
    rng = np.random.default_rng(0)
    syllables = [a + b for a in "bdfgklmnprstvz" for b in "aiou"]
    for start in range(0, count, _CHUNK):
        subjects = start // 200 + rng.integers(0, 50, (_CHUNK, 1))
        own = 10**6 + 40 * subjects + rng.zipf(1.5, (_CHUNK, 6)) % 40
        rare = 10**8 + start + np.arange(_CHUNK)[:, None]
        numbers = np.hstack([own, rng.zipf(1.3, (_CHUNK, 6)) % 20_000, rare])
        distinct, places = np.unique(numbers, return_inverse=True)
        digits = distinct[:, None] // len(syllables) ** np.arange(5) % len(syllables)
        words = np.array(["".join(syllables[d] for d in word) for word in digits.tolist()], object)
        yield from ({"text": " ".join(post)} for post in words[places])


def in_every_format(folder: Path, posts: list[dict]) -> dict[str, Path]:
    plain = write_lines(folder / "posts.jsonl", posts)
    paths = {"JSON Lines": plain}

    def new(title: str, name: str) -> Path:
        return paths.setdefault(title, folder / name)

    new("JSON array", "posts.json").write_text(json.dumps(posts))
    for title, dialect in (("CSV", "excel"), ("TSV", "excel-tab")):
        with new(title, f"posts.{title.lower()}").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(posts[0]), dialect=dialect)
            writer.writeheader()
            writer.writerows(posts)
    pq.write_table(pa.Table.from_pylist(posts), new("Parquet", "posts.parquet"))
    new("gzip", "posts.jsonl.gz").write_bytes(gzip.compress(plain.read_bytes(), 6))
    new("zstd", "posts.jsonl.zst").write_bytes(
        pa.compress(plain.read_bytes(), "zstd", asbytes=True)
    )
    new("bzip2", "posts.jsonl.bz2").write_bytes(bz2.compress(plain.read_bytes()))
    for title, shape in _PLATFORMS.items():
        write_lines(new(title, f"{len(paths)}.jsonl"), map(shape, posts))
    pages = (_x_page(posts[start : start + _PAGE]) for start in range(0, len(posts), _PAGE))
    write_lines(new("X API v2 pages, as twarc2 saves them", "pages.jsonl"), pages)
    _write_workbook(new("xlsx", "posts.xlsx"), posts)
    return paths


def _write_workbook(path: Path, posts: list[dict]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.append(list(posts[0]))
    for post in posts:
        sheet.append([ILLEGAL_CHARACTERS_RE.sub("", value).lstrip("=") for value in post.values()])
    book.save(path)


def _twitter(post: dict) -> dict:
    time = datetime.fromisoformat(post["created_at"])
    return {
        "created_at": f"{time:%a %b %d %H:%M:%S %z %Y}",
        "id": int(post["id"]),
        "id_str": post["id"],
        "text": post["text"][:140],
        "extended_tweet": {"full_text": post["text"]},
        "user": {"id": 1, "screen_name": "invented"},
    }


def jetstream_event(post: dict) -> dict:
    record = {"$type": "app.bsky.feed.post", "createdAt": post["created_at"], "text": post["text"]}
    return {
        "did": "did:plc:invented",
        "time_us": round(datetime.fromisoformat(post["created_at"]).timestamp() * 1e6),
        "kind": "commit",
        "commit": {
            "operation": "create",
            "collection": "app.bsky.feed.post",
            "rkey": post["id"],
            "record": record,
        },
    }


def _mastodon(post: dict) -> dict:
    return {
        "id": post["id"],
        "created_at": post["created_at"],
        "content": f"<p>{post['text']}</p>",
        "spoiler_text": "",
        "visibility": "public",
        "reblog": None,
        "account": {"acct": "invented"},
    }


def _x_page(posts: list[dict]) -> dict:
    data = [p | {"author_id": p["id"][-6:], "edit_history_tweet_ids": [p["id"]]} for p in posts]
    users = [{"id": p["author_id"], "name": "Invented", "username": "invented"} for p in data]
    return {"data": data, "includes": {"users": users}, "meta": {"result_count": len(data)}}


def _telegram(post: dict) -> dict:
    time = datetime.fromisoformat(post["created_at"])
    return {
        "id": int(post["id"]),
        "type": "message",
        "date": f"{time:%Y-%m-%dT%H:%M:%S}",
        "date_unixtime": f"{time.timestamp():.0f}",
        "from_id": "user1",
        "text": post["text"],
        "text_entities": [{"type": "plain", "text": post["text"]}],
    }


def _youtube(post: dict) -> dict:
    snippet = {
        "textDisplay": post["text"],
        "textOriginal": post["text"],
        "authorDisplayName": "invented",
        "publishedAt": post["created_at"],
    }
    comment = {"kind": "youtube#comment", "id": post["id"], "snippet": snippet}
    about = {"videoId": "invented", "topLevelComment": comment}
    return {"kind": "youtube#commentThread", "id": post["id"], "snippet": about}


_PLATFORMS = {
    "Twitter v1.1": _twitter,
    "Bluesky Jetstream": jetstream_event,
    "Mastodon": _mastodon,
    "Telegram": _telegram,
    "YouTube comment threads": _youtube,
}
