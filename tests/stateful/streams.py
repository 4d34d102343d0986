"""Invented streams, and a way to run a detector over one."""

import random
from itertools import product

import numpy as np
import pyarrow as pa

from stateful.detector import TopicDetector
from stateful.plan import Plan
from stateful.posts import Posts
from stateful.results.naming import named
from stateful.results.rows import DATASETS
from stateful.settings import SECOND
from stateful.state import PartitionState
from transforms.output.schemas import TIME
from transforms.sources import times_of
from transforms.text import TextOptions, tokenize

START = 1_714_521_600 * SECOND  # 1 May 2024
WORDS = ["".join(parts) + "k" for parts in product("bdfgjlmnprtvz", "aou", "bdgkmprtz", "aou")]
TEXT = TextOptions(language="en", stem=False)


def generated(seed, count=400, pace=4.0, subjects=8):
    """(microseconds, text) for posts on drifting subjects, with chatter, copies and gaps."""
    rng, time, posts = random.Random(seed), START, []
    for number in range(count):
        time += int(SECOND * rng.expovariate(1 / pace)) * (200 if rng.random() < 0.005 else 1)
        subject = number * subjects // count + rng.randrange(3)
        words = rng.choices(WORDS[100 + 6 * subject : 108 + 6 * subject], k=rng.randint(0, 4))
        words += rng.choices(
            WORDS[:60], [1 / (1 + rank) for rank in range(60)], k=rng.randint(1, 3)
        )
        copied = posts and rng.random() < 0.1
        posts.append((time, rng.choice(posts[-20:])[1] if copied else " ".join(words)))
    return posts


def as_posts(posts, first_id=0):
    rows = pa.table(
        {
            "id": [str(first_id + number) for number in range(len(posts))],
            "text": [text for _, text in posts],
            "created_at": pa.array([time for time, _ in posts], TIME),
        }
    )
    return Posts(rows, tokenize(rows["text"], TEXT), times_of(rows), np.zeros(len(rows), bool))


def start(settings):
    return PartitionState(TopicDetector.start(Plan(settings, TEXT)))


def detect(posts, settings, batch=10**9, between=lambda state: state):
    """Each dataset's rows. `between` may look at the state after each batch, or replace it."""
    state, rows = start(settings), []
    for first in range(0, len(posts), batch):
        state.waiting.add(as_posts(posts[first : first + batch], first))
        rows += state.advance(posts[first : first + batch][-1][0])
        state = between(state)
    return collect([*rows, *state.finish()])


def as_rows(drafts):
    return [row for table in named(drafts, TEXT) for row in table.to_pylist()]


def collect(findings):
    tables = [pair for rows in findings for pair in rows.tables.items()]
    return {name: as_rows([table for other, table in tables if other == name]) for name in DATASETS}
