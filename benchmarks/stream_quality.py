"""The table of docs/defaults.md: python -m benchmarks.stream_quality --data DIR [--peer]"""

import argparse
import json
import random
import tempfile
from collections import Counter
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from unittest.mock import patch

from benchmarks.stream_peer import read_rows, terms, text_clust
from pipelines import stream
from stateful.agents import tuning
from transforms.metrics.agreement import agreement
from transforms.metrics.recall import ReportedTopic, recall_at
from transforms.metrics.truth import parse_truth
from transforms.output.datasets import read_dataset

LABELLED = ("trec_tweets", "trec_tweets_t", "events2012", "kawarith")
# Each set's slot in seconds, the keywords that are scored, and the paper's preset for it.
WITH_TRUTH = {"facup": (60, 9, "paper-facup"), "covid_london_33days": (86_400, 5, "paper-covid")}
WITHOUT = {
    "merging": ("MERGE_SIMILARITY", None),
    "pull": ("HALF_PULL_WEIGHT", 0.0),
    "fading": ("FADING_PER_EXCHANGE", 0.0),
    "crowding": ("CROWDING", 0.0),
    "the past in the idf": ("IMAGINED_AGENTS", 0),
    "early exchanges": ("FIRST_EXCHANGE_POSTS", 500),
}


def seconds_of(post: dict) -> float:
    return datetime.fromisoformat(post["created_at"]).timestamp()


def ours(posts: list[dict], flags: list[str], stretch: int) -> tuple[dict, list[ReportedTopic]]:
    """Each id's topic, and the ranked topics at their times before any stretching."""
    with tempfile.TemporaryDirectory() as scratch:
        source, folder = Path(scratch, "posts.jsonl"), f"{scratch}/out"
        rows = (
            {
                "id": post["id"],
                "text": post["text"],
                "created_at": _date(stretch * seconds_of(post)),
            }
            for post in posts
        )
        source.write_text("".join(json.dumps(row, default=str) + "\n" for row in rows))
        stream.run(
            stream.build_parser().options(["--input", str(source), "--output", folder, *flags])
        )
        assigned = read_dataset(folder, "assignments", ["id", "topic_id"]).to_pydict()
        topics = read_dataset(folder, "topics", ReportedTopic._fields).to_pylist()
    return dict(zip(*assigned.values(), strict=True)), [
        ReportedTopic(**row | {"slot_start": _date(row["slot_start"].timestamp() / stretch)})
        for row in topics
    ]


def rivers(posts: list[dict], slot: int | None) -> tuple[dict, list[ReportedTopic]]:
    """A post's cluster just after it is learnt, or each slot's heaviest clusters at its end."""
    model, assigned, topics = text_clust(), {}, []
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


def table_row(
    title: str,
    data: Path,
    *flags: str,
    method: str = "default",
    half: bool = False,
    stretch: int = 1,
) -> str:
    cells = [title]
    for name in (*LABELLED, *WITH_TRUTH):
        rng = random.Random(0)
        posts = [p for p in read_rows(data / f"{name}.jsonl.gz") if not half or rng.random() < 0.5]
        slot, words, preset = WITH_TRUTH.get(name, (None, 5, "paper-covid"))
        options = [*flags, "--topics", "10", "--keywords", str(words)]
        options += ["--timeslot", f"{slot * stretch}s"] if slot else []
        options += ["--preset", preset] if method == "paper" else []
        assigned, topics = (
            rivers(posts, slot) if method == "river" else ours(posts, options, stretch)
        )
        if slot:
            truth = parse_truth(read_rows(data / f"{name}.truth.jsonl"), name)
            cells.append(" / ".join(str(recall_at(k, topics, truth, words).found) for k in (2, 10)))
        else:
            scores = agreement([p["label"] for p in posts], [assigned.get(p["id"]) for p in posts])
            cells.append(f"{scores.nmi:.3f} / {scores.ari:.3f}".replace("0.", "."))
    return f"| {' | '.join(cells)} |"


def _date(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds streams/")
    parser.add_argument("--peer", action="store_true", help="add river, which takes minutes")
    options = parser.parse_args()
    data = options.data / "streams"
    print(f"| | {' | '.join(f'`{name}`' for name in (*LABELLED, *WITH_TRUTH))} |\n{'|---' * 7}|")
    print(table_row("**Default**", data), flush=True)
    print(table_row("Paper preset", data, method="paper"), flush=True)
    if options.peer:
        print(table_row("river TextClust", data, method="river"), flush=True)
    print(table_row("Default, half the posts", data, half=True), flush=True)
    print(table_row("Default, time stretched tenfold", data, stretch=10), flush=True)
    print(table_row("Without burst ranking", data, "--rank-by", "size"), flush=True)
    for mechanism, (name, value) in WITHOUT.items():
        with patch.object(tuning, name, value):
            print(table_row(f"Without {mechanism}", data), flush=True)


if __name__ == "__main__":
    main()
