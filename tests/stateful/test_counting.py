import random
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from stateful import sweeping
from stateful.detector import TopicDetector
from stateful.plan import Plan
from stateful.posts import Posts
from stateful.ranking import slots
from stateful.settings import SECOND, Settings
from stateful.stories import mixture
from tests.stateful.streams import START, collect, generated
from transforms.output.schemas import LEFT_OUT, TIME
from transforms.text import TextOptions, tokenize

TEXT = TextOptions(language="en")


def untidy(seed):
    """Posts with inflections, late dates, duplicates, and empty ones at both ends too."""
    rng, posts = random.Random(seed), [("first", "@a", START, START)]
    for number, (due, text) in enumerate(generated(seed, 500)):
        text = " ".join(word + rng.choice(["", "", "s"]) for word in text.split())
        date = due - rng.randrange(900 * SECOND) * (rng.random() < 0.1)
        posts.append((str(number), "the" if rng.random() < 0.1 else text, date, due))
        posts += posts[-1:] * (rng.random() < 0.05)
    return [*posts, ("last", "", due, due)]


def detect(posts, settings, batch):
    detector, found = TopicDetector.start(Plan(settings, TEXT)), []
    for first in range(0, len(posts), batch):
        ids, texts, dates, due = zip(*posts[first : first + batch], strict=True)
        rows = pa.table({"id": ids, "text": texts, "created_at": pa.array(dates, TIME)})
        tokens = tokenize(rows["text"], TEXT)
        found.append(detector.take(Posts(rows, tokens, np.array(due), np.zeros(len(due), bool))))
    return collect([*found, detector.finish()])


@pytest.mark.parametrize(
    "settings",
    [Settings(timeslot=5), Settings(timeslot=900, window=40), Settings.of_preset("paper-facup")],
)
def test_slots_and_words_count_the_assignments_in_any_batches(settings, monkeypatch):
    monkeypatch.setattr(slots, "SAMPLE_POSTS", 40)
    monkeypatch.setattr(sweeping, "SPARE_WORDS", 0)
    monkeypatch.setattr(mixture, "REVIEW_POSTS", 20)
    monkeypatch.setattr(mixture, "FIRST_REVIEW_POSTS", 10)
    found = detect(untidy(3), settings, 10**6)
    in_batches = detect(untidy(3), settings, 7)
    assert (in_batches["slots"], in_batches["words"]) == (found["slots"], found["words"])

    posts, words = Counter(), Counter()
    for row in found["assignments"]:
        if not row["reason"]:
            slot = row["created_at"].timestamp() // settings.timeslot * settings.timeslot
            tokens = tokenize(pa.array([row["text"]]), TEXT)
            pairs = zip(tokens.term_hashes.tolist(), tokens.words.to_pylist(), strict=True)
            posts[slot] += 1
            words.update((slot, *pair) for pair in dict(reversed(list(pairs))).items())
    for row in found["slots"]:
        posts[row["slot_start"].timestamp()] -= row["posts"]
    for row in found["words"]:
        for term, word, count in zip(row["terms"], row["words"], row["posts"], strict=True):
            words[row["slot_start"].timestamp(), term, word] -= count
    assert set(posts.values()) == set(words.values()) == {0}
    reasons = Counter(row["reason"] for row in found["assignments"])
    assert reasons["empty"]
    assert reasons["duplicate"]
    for reason in LEFT_OUT:
        assert sum(row[reason] for row in found["slots"]) == reasons[reason]
