"""The table of docs/defaults.md: python -m benchmarks.stream_quality --data DIR [ROW ...]

The row `river` needs the extra `benchmarks`. `bertopic` needs BERTopic, which downloads its models.
"""

import json
import random
import tempfile
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import topictide
from benchmarks import markdown
from benchmarks.data import data_parser, read_rows
from benchmarks.stream_peer import terms, text_clust
from pipelines import stream
from transforms.metrics.agreement import agreement, event_f1
from transforms.metrics.recall import ReportedTopic, recall_at
from transforms.metrics.truth import parse_truth


class Stream(NamedTuple):
    """One with a `slot`, in seconds, has true topics in place of labels."""

    name: str
    slot: int | None = None
    keywords: int = 5
    preset: str = "paper-covid"


STREAMS = [
    *map(Stream, ("trec_tweets", "trec_tweets_t", "events2012", "crisis6", "kawarith")),
    Stream("facup", 60, 9, "paper-facup"),
    Stream("covid_london_33days", 86_400),
]
Topics = tuple[dict, list[ReportedTopic]]  # each id's topic, and the ranked topics
Method = Callable[[Stream, list[dict]], Topics | None]


def seconds_of(post: dict) -> float:
    return datetime.fromisoformat(post["created_at"]).timestamp()


def ours(
    about: Stream, posts: list[dict], *flags: str, column: str = "topic_id", stretch: int = 1
) -> Topics:
    with tempfile.TemporaryDirectory() as scratch:
        source, folder = Path(scratch, "posts.jsonl"), f"{scratch}/out"
        rows = (
            {"id": p["id"], "text": p["text"], "created_at": _date(stretch * seconds_of(p))}
            for p in posts
        )
        source.write_text("".join(json.dumps(row, default=str) + "\n" for row in rows))
        flags += ("--input", str(source), "--output", folder, "--topics", "10")
        flags += ("--keywords", str(about.keywords))
        flags += ("--timeslot", f"{about.slot * stretch}s") if about.slot else ()
        run = topictide.open_run(stream.run(stream.build_parser().options(flags)))
        assigned = run.assignments.select(["id", column]).to_pydict()
        topics = run.topics.select(ReportedTopic._fields).to_pylist()
    return dict(zip(*assigned.values(), strict=True)), [
        ReportedTopic(**row | {"slot_start": _date(row["slot_start"].timestamp() / stretch)})
        for row in topics
    ]


def agents_alone(about: Stream, posts: list[dict]) -> Topics | None:
    return None if about.slot else ours(about, posts, column="agent_id")


def by_size(about: Stream, posts: list[dict]) -> Topics | None:
    return ours(about, posts, "--rank-by", "size") if about.slot else None


def river(about: Stream, posts: list[dict]) -> Topics:
    """A post's cluster just after it is learnt, or each slot's heaviest clusters at its end."""
    model, assigned, topics, slot = text_clust(), {}, [], about.slot
    for start, in_slot in groupby(posts, lambda post: seconds_of(post) // (slot or 1)):
        for post in in_slot:
            if bag := Counter(terms(post["text"])):
                model.learn_one(bag)
                assigned[post["id"]] = None if slot else model.predict_one(bag)
        if slot:
            clusters = sorted(model.micro_clusters.values(), key=lambda cluster: -cluster.weight)
            for rank, cluster in enumerate(clusters[:10], 1):
                words = sorted(cluster.tf, key=cluster.tf.get, reverse=True)[:9]
                topics.append(ReportedTopic(_date(start * slot), rank, words))
    return assigned, topics


def bertopic(about: Stream, posts: list[dict]) -> Topics | None:
    """Its defaults, on the whole file at once. It ranks no slots, and an outlier has no topic."""
    from bertopic import BERTopic

    if about.slot:
        return None
    model = BERTopic(language="multilingual" if about.name == "kawarith" else "english")
    found, _ = model.fit_transform([post["text"] for post in posts])
    return {post["id"]: t for post, t in zip(posts, found, strict=True) if t >= 0}, []


ROWS: dict[str, tuple[str, Method]] = {
    "default": ("**Default**", ours),
    "half": ("Default, half the posts", ours),
    "stretched": ("Default, time stretched tenfold", partial(ours, stretch=10)),
    "size": ("`--rank-by size`", by_size),
    "agents": ("Its agents alone", agents_alone),
    "paper": ("Paper preset", lambda about, posts: ours(about, posts, "--preset", about.preset)),
    "river": ("river TextClust", river),
    "bertopic": ("BERTopic", bertopic),
}


def cell(row: str, about: Stream, data: Path) -> str:
    rng, posts = random.Random(0), read_rows(data / f"{about.name}.jsonl.gz")
    posts = [post for post in posts if row != "half" or rng.random() < 0.5]
    if (found := ROWS[row][1](about, posts)) is None:
        return ""
    assigned, topics = found
    if about.slot:
        truth = parse_truth(read_rows(data / f"{about.name}.truth.jsonl"), about.name)
        return " / ".join(str(recall_at(k, topics, truth, about.keywords).found) for k in (2, 10))
    labelled = [post for post in posts if post.get("label") is not None]
    labels, own = [p["label"] for p in labelled], [assigned.get(p["id"]) for p in labelled]
    scores, f1 = agreement(labels, own), event_f1(labels, own, list(assigned.values()))
    return f"{f1:.2f} / {scores.nmi:.2f} / {scores.ari:.2f}".replace("0.", ".")


def _date(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def main() -> None:
    parser = data_parser(__doc__, "streams/")
    parser.add_argument("rows", nargs="*", default=list(ROWS)[:-2], help=", ".join(ROWS))
    options = parser.parse_args()
    markdown.heading("", *(f"`{about.name}`" for about in STREAMS))
    for row in options.rows:
        cells = [cell(row, about, options.data / "streams") for about in STREAMS]
        markdown.row(ROWS[row][0], *cells)


if __name__ == "__main__":
    main()
