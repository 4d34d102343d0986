"""Run folders built to the schemas, without running a pipeline."""

import json
import re
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pyarrow as pa

from examples import invented
from transforms.corpus.method import Method
from transforms.output import schemas
from transforms.output.datasets import write_part
from transforms.output.manifest import Manifest, write_manifest
from transforms.text import TextOptions, tokenize

START = datetime(2024, 5, 18, 13, tzinfo=UTC)
SLOT = timedelta(minutes=10)
HOSTILE = [
    '</script><img src=x onerror="window.hacked=1"><!--',
    "<script>window.hacked=1</script> {{ 7*7 }} ${7*7}",
    "\x1b[31mred\u2028\u202e<b>bold</b>",
]


def at(slot):
    return START + slot * SLOT


def topic_row(slot, topic_id, keywords, *, rank=1, size=10, **more):
    return {
        "topic_id": topic_id,
        "keywords": keywords.split() if isinstance(keywords, str) else keywords,
        "size": size,
        "examples": [f"a post of topic {topic_id} in slot {slot}"],
        "slot_start": at(slot),
        "slot_end": at(slot + 1),
        "rank": rank,
        "score": float(size),
        "first_seen": START,
        "trend": "steady",
        "slot_posts": 100,
        "key": None,
        **more,
    }


def write_rows(folder, dataset, schema, rows, name="0"):
    write_part(str(folder), dataset, name, pa.Table.from_pylist(rows, schema))


def stream_run(folder, topics, merges=(), settings=(), **manifest):
    """With only `topics/`, as in format 1, unless more is written."""
    usual = {"timeslot": SLOT.total_seconds(), "topics": 10, "text": TextOptions().as_json()}
    manifest = {"status": "finished", "settings": usual | dict(settings), **manifest}
    write_manifest(str(folder), Manifest("stream", ["/private/posts.jsonl"], **manifest))
    if topics:
        write_rows(folder, "topics", schemas.STREAM_TOPICS, topics)
    if merges:
        write_rows(folder, "merges", schemas.MERGES, merges)
    return str(folder)


def story(topic_id, text, posts, **more):
    """`posts` maps a slot to a number of posts, which all have this text."""
    source = {"id": str(2**63 - 9), "created_at": at(min(posts)), "author": "ann"}
    return {
        "topic_id": topic_id,
        "label": text,
        "headline": f"News of {text}",
        "keywords": text.split(),
        "examples": [text],
        "example_sources": [{**source, "link": "https://posts.example/1"}],
        "began": at(min(posts)),
        "peak": at(max(posts, key=posts.get)),
        "ended": at(max(posts)),
        "size": sum(posts.values()),
        "authors": 3,
        "score": float(sum(posts.values())),
        "key": None,
        "posts": posts,
        **more,
    }


def story_run(folder, stories, ranked=2, part="0", **more):
    """Every dataset but assignments/, from stories. A slot has 10 lone posts of each key."""
    cells, timeline, words, topics, slots = defaultdict(list), [], [], [], []
    for own in stories:
        tokens = tokenize(pa.array(own["examples"][:1]), TextOptions())
        forms = dict(zip(tokens.term_hashes.tolist(), tokens.words.to_pylist(), strict=True))
        for slot, posts in own["posts"].items():
            cell = {"slot_start": at(slot), "key": own["key"]}
            cells[slot, own["key"]].append(own)
            timeline.append({**cell, "topic_id": own["topic_id"], "posts": posts})
            lists = {"words": list(forms.values()), "terms": list(forms)}
            words.append({**cell, **lists, "posts": [posts] * len(forms)})
    for (slot, key), present in cells.items():
        total = 10 + sum(own["posts"][slot] for own in present)
        slots.append(
            {"slot_start": at(slot), "key": key, "posts": total, "empty": 1, "duplicate": 0}
        )
        for rank, own in enumerate(
            sorted(present, key=lambda own: -own["posts"][slot])[:ranked], 1
        ):
            told = {name: own[name] for name in ("label", "examples", "example_sources", "key")}
            sizes = {"rank": rank, "size": own["posts"][slot], "slot_posts": total}
            keywords = [*own["keywords"], f"stage{slot}"]
            topics.append(topic_row(slot, own["topic_id"], keywords, **told, **sizes))
    datasets = {"timeline": timeline, "words": words, "slots": slots, "topics": topics}
    for name, rows in (datasets | {"stories": stories}).items():
        write_rows(folder, name, schemas.STREAM_DATASETS[name], rows, part)
    return stream_run(folder, [], **more)


def document_run(folder, pipeline, topics, itemsets=(), **manifest):
    write_manifest(str(folder), Manifest(pipeline, ["news.csv"], "finished", **manifest))
    write_rows(folder, "topics", Method.topic_schema, topics)
    write_rows(folder, "itemsets", schemas.ITEMSETS, itemsets)
    return str(folder)


def page_of(folder):
    return Path(folder, "report.html").read_text(encoding="utf-8")


def data_in(page):
    return json.loads(re.search('application/json">(.*?)</script>', page)[1])


def write_posts(folder, posts):
    """Each is a slot, a topic, a text and a key."""
    rows = [
        {"id": str(n), "created_at": at(slot), "topic_id": topic, "text": text, "key": key}
        for n, (slot, topic, text, key) in enumerate(posts)
    ]
    write_rows(folder, "assignments", schemas.STREAM_ASSIGNMENTS, rows)


def mappable_run(folder):
    """Slot 1 has the strongest burst: 25 posts of a fire, and in another key 15 of a flood."""
    texts = [post["text"] for post in invented.posts() if post["text"][:2] != "RT"]
    events = [(1, "mill fire", 25, "en"), (2, "river flood", 15, "cy")]
    write_posts(
        folder,
        [
            (slot, topic, text, key)
            for slot in (0, 1)
            for topic, words, count, key in events
            for text in [text for text in texts if words in text][:count]
        ],
    )
    stories = [story(n, words, {0: 3, 1: count}, key=key) for n, words, count, key in events]
    return story_run(folder, stories)
