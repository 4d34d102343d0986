"""Bring a partition's state from format 1 of the checkpoint up to today's.

Its agents carry on as they were. By default its topics were those agents, and they end here: the
stories begin with the posts of the open slot, under ids that no topic has had.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stateful import snapshot
from stateful.agents.agent_set import AgentSet
from stateful.agents.engine import Engine
from stateful.agents.index import AGENT, TOTALS, Index
from stateful.books import Books, FinalRows
from stateful.detector import TopicDetector
from stateful.memory.held import NO_STORY, POST, HeldPosts
from stateful.memory.texts import PostTexts
from stateful.plan import Plan
from stateful.posts import Posts
from stateful.ranking.slots import Slot
from stateful.results.rows import CLUSTERED, STRAY
from stateful.state import PartitionState
from stateful.stories.mixture import Mixture
from transforms.sources import times_of
from transforms.text import tokenize

# The written assignments of some topics.
Assignments = Callable[[NDArray[np.int64]], pa.Table]

_CHANGED = ("TopicDetector", "Engine", "AgentSet", "HeldPosts", "Slot", "Merge")


def migrated(encoded: bytes, plan: Plan, written: Assignments) -> bytes:
    old = snapshot.decode(encoded, {**snapshot.RECORDS, **dict.fromkeys(_CHANGED, SimpleNamespace)})
    engine, agents = old.engine, _agents(old.engine.agents)
    books = Books(agents, None, engine.vocabulary, past=engine.past, slot=_slot(engine.slot))
    books.archived = books.in_past = books.slot.settled if books.slot else agents.held.total
    detector = TopicDetector(Engine(books, engine.now, engine.tuned), plan, old.key, old.clock)
    detector.repeats, detector.unwritten = old.repeats, old.unwritten
    _restore_texts(detector, engine.agents.held.texts)
    if plan.settings.paper_method:
        books.last_slot = _slot(engine.last_slot)
        _recall(detector, written(agents.living))
    else:
        _start_stories(books)

    state = PartitionState(detector)
    if old.waiting:
        rows = old.waiting.select(["id", "text", "created_at"])
        due, stray = old.waiting["due"].to_numpy(), old.waiting["reason"].to_numpy() == STRAY
        state.waiting.add(Posts(rows, tokenize(rows["text"], plan.text), due, stray))
    return snapshot.encode(state)


def _agents(old: SimpleNamespace) -> AgentSet:
    posts = np.zeros(len(old.held.posts), POST)
    renamed = {"date": "time", "agent_id": "topic", "fit": "score"}
    for name in ("serial", "time", "agent", "born", "score", "topic", *renamed):
        posts[name] = old.held.posts[renamed.get(name, name)]
    posts["story"] = NO_STORY
    terms, postings, agents, totals = old.index
    fields: dict[str, Any] = vars(old) | {
        "held": HeldPosts(posts, old.held.bags, old.held.total),
        "index": Index(terms, postings, agents.view(AGENT), totals.view(TOTALS)),
    }
    fields["initial_agents"] = fields.pop("initial_topics")
    return AgentSet(**fields)


def _slot(old: SimpleNamespace | None) -> Slot | None:
    if old is None:
        return None
    counts = {"posts": old.settled - old.first, "topics": old.topics, "sizes": old.sizes}
    return Slot(old.start, old.end, old.first, old.settled, old.stride, **counts)


def _restore_texts(detector: TopicDetector, texts: pa.Table) -> None:
    """Of the posts that are written, only the texts were kept. The others have all their fields."""
    posts, unwritten = detector.engine.agents.held.posts, detector.unwritten
    rows = unwritten.filter(unwritten["reason"].to_numpy() == CLUSTERED) if unwritten else None
    count = len(posts) - len(rows or ())
    detector.texts.append(posts["serial"][:count], texts[:count])
    if rows:
        detector.texts.append(posts["serial"][count:], rows)
        posts["date"][count:] = times_of(rows)


def _recall(detector: TopicDetector, rows: pa.Table) -> None:
    """Under a preset the topics live on, so the chronicle hears of their earlier posts."""
    posts, books, texts = np.zeros(len(rows), POST), detector.engine.books, PostTexts()
    posts["serial"], posts["date"] = np.arange(-len(rows), 0), times_of(rows)
    posts["topic"] = rows["topic_id"].to_numpy()
    books.chronicle.add([posts], books.span, detector.engine.now)
    texts.append(posts["serial"].copy(), rows)
    texts.append(detector.texts.serials, detector.texts.rows)
    detector.texts = texts


def _start_stories(books: Books) -> None:
    agents, held = books.agents, books.agents.held
    books.stories = stories = Mixture.start(int(agents.index.totals[0]["next_id"]), books.in_past)
    books.make_room()
    if slot := books.slot:
        books.slot = Slot(slot.start, slot.end, slot.settled, slot.settled, posts=slot.posts)
    alert_posts = books.alert_posts
    settled = start = held.position(stories.unreviewed)
    while start < agents.end:
        end = min(agents.end, start + stories.review_posts)
        list(stories.place(held, start, end, alert_posts))
        merges = stories.review(held, settled, end, agents.scratch, alert_posts)
        books.note_merges(merges, 0, FinalRows())
        start = end
