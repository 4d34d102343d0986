"""How well mfw's clusters agree with labels: python -m benchmarks.mfw_quality TABLE --data DIR"""

import json
import random
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from pathlib import Path
from statistics import mean

import topictide
from benchmarks import markdown, mfw_peer
from benchmarks.data import data_parser, read_rows
from pipelines import mfw
from transforms.metrics.agreement import Agreement, agreement
from transforms.output.datasets import read_dataset
from transforms.wordsets import SIMILARITIES

MAIN = ("sanad_14k", "ant", "reuters_r8")
LEVELS = ("topic_id", "subtopic_id")

Corpus = list[dict]
Row = Sequence[object]
Clusterer = Callable[[Corpus, int, int], list[int | None]]


def run_mfw(corpus: Corpus, topics: int | None, seed: int, *flags: str) -> list[int | None]:
    return run_levels(corpus, topics, seed, "--subtopics", "0", *flags)["topic_id"]


def run_levels(
    corpus: Corpus, topics: int | None, seed: int, *flags: str
) -> dict[str, list[int | None]]:
    """Run the command on the corpus without its labels."""
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "corpus.jsonl")
        lines = (json.dumps({"id": row["id"], "text": row["text"]}) + "\n" for row in corpus)
        source.write_text("".join(lines))
        arguments = ["--input", str(source), "--output", f"{scratch}/run", "--seed", str(seed)]
        arguments += [*flags, *(["--topics", str(topics)] if topics else [])]
        folder = mfw.run(mfw.build_parser().options(arguments))
        found = read_dataset(folder, "assignments", ["id", *LEVELS]).to_pylist()
    by_id = {row["id"]: row for row in found}
    return {level: [by_id[row["id"]][level] for row in corpus] for level in LEVELS}


def with_flags(*flags: str) -> Clusterer:
    return lambda corpus, topics, seed: run_mfw(corpus, topics, seed, *flags)


def run_peer(corpus: Corpus, topics: int, seed: int) -> list[int | None]:
    return mfw_peer.cluster([row["text"] for row in corpus], topics, seed)


def scores(cluster: Clusterer, corpus: Corpus, seeds: int) -> list[Agreement]:
    labels = [row["label"] for row in corpus]
    return [agreement(labels, cluster(corpus, len(set(labels)), seed)) for seed in range(seeds)]


def average(runs: list[Agreement], *figures: str) -> list[float]:
    return [mean(getattr(run, figure) for run in runs) for figure in figures]


def pair(runs: list[Agreement], first: str = "accuracy") -> str:
    return "{:.3f} / {:.3f}".format(*average(runs, first, "nmi"))


def skewed(corpus: Corpus, seed: int) -> Corpus:
    """Keep all of one class, 60% of another, 36% of a third, and so on."""
    chance = random.Random(seed)
    classes = sorted({row["label"] for row in corpus})
    chance.shuffle(classes)
    return [row for row in corpus if chance.random() < 0.6 ** classes.index(row["label"])]


def balanced(corpus: Corpus, size: int) -> Corpus:
    """That many documents of each class that has them."""
    classes = Counter(row["label"] for row in corpus)
    wanted = sorted(label for label, count in classes.items() if count >= size)
    return [row for label in wanted for row in [r for r in corpus if r["label"] == label][:size]]


def methods(load: Callable[[str], Corpus], seeds: int) -> Iterator[Row]:
    yield "Corpus", "Method", "Accuracy", "NMI", "Purity", "F", "Least agreement of two seeds"
    for name in MAIN:
        corpus = load(name)
        labels = [row["label"] for row in corpus]
        for method, cluster in [
            ("default", run_mfw),
            ("`--preset paper`", with_flags("--preset", "paper")),
            ("scikit-learn", run_peer),
        ]:
            found = [cluster(corpus, len(set(labels)), seed) for seed in range(seeds)]
            runs = [agreement(labels, clusters) for clusters in found]
            pairs = combinations([list(map(str, clusters)) for clusters in found], 2)
            least = min((agreement(*both).ari for both in pairs), default=1.0)
            yield f"`{name}`", method, *average(runs, "accuracy", "nmi", "purity", "f"), least


def mixes(load: Callable[[str], Corpus], seeds: int) -> Iterator[Row]:
    yield "Corpus", "Documents", "Classes", "default", "scikit-learn"
    nsf, sanad = load("nsf_40k"), load("sanad_14k")
    for name, corpus in [
        ("`nsf_40k`", nsf),
        ("`nsf_40k`, skewed", skewed(nsf[20_000:], 1)),
        ("`nsf_40k`, balanced", balanced(nsf[20_000:], 500)),
        ("`sanad_14k`, skewed", skewed(sanad, 1)),
        ("`sanad_14k`, skewed another way", skewed(sanad, 2)),
        ("`sanad_14k`, last 500", sanad[-500:]),
        ("`ant`, balanced", balanced(load("ant"), 300)),
        ("`reuters_r8`, balanced", balanced(load("reuters_r8"), 140)),
    ]:
        results = (pair(scores(cluster, corpus, seeds)) for cluster in (run_mfw, run_peer))
        yield name, f"{len(corpus):,}", len({row["label"] for row in corpus}), *results


def counts(load: Callable[[str], Corpus], seeds: int) -> Iterator[Row]:
    yield "Corpus", "Classes", "Clusters chosen", "Largest", "Accuracy / NMI"
    nsf = load("nsf_40k")[:30_000]
    oil = [row | {"id": f"oil{row['id']}"} for row in load("reuters_r8") if row["label"] == "crude"]
    corpora = {f"`{name}`": load(name) for name in MAIN}
    corpora |= {
        "30,000 of `nsf_40k`": nsf,
        "The same, and 300 Reuters oil stories": nsf + oil[:300],
    }
    for name, corpus in corpora.items():
        labels = [row["label"] for row in corpus]
        found = [run_mfw(corpus, None, seed) for seed in range(seeds)]
        runs = [agreement(labels, clusters) for clusters in found]
        chosen = ", ".join(str(len(set(clusters) - {None})) for clusters in found)
        largest = max(max(Counter(clusters).values()) for clusters in found) / len(corpus)
        yield name, runs[0].classes, chosen, f"{largest:.0%}", pair(runs)


def subtopics(load: Callable[[str], Corpus], seeds: int) -> Iterator[Row]:
    """With too few clusters asked for, the classes are left for the sub-topics to find."""
    yield "Corpus", "`--topics`", "Purity / NMI of clusters", "Sub-topics", "Their purity / NMI"
    for name, topics in [("sanad_14k", 3), ("ant", 3), ("reuters_r8", 2), ("nsf_40k", 4)]:
        corpus = load(name)
        labels = [row["label"] for row in corpus]
        runs = [run_levels(corpus, topics, seed) for seed in range(seeds)]
        whole, parts = ([agreement(labels, run[level]) for run in runs] for level in LEVELS)
        found = ", ".join(str(len(set(run["subtopic_id"]) - {None})) for run in runs)
        yield f"`{name}`", topics, pair(whole, "purity"), found, pair(parts, "purity")


def unlike(load: Callable[[str], Corpus], _: int) -> Iterator[Row]:
    """The share of 500 new documents that a model of 5,000 gives no topic."""
    names = (*MAIN, "nsf_40k")
    yield "Model of", *(f"`{name}`" for name in names)
    corpora = [load(name) for name in names]
    for name, corpus in zip(names, corpora, strict=True):
        model = topictide.mfw({"text": [row["text"] for row in corpus[:5000]]}, subtopics=0)
        texts = ([row["text"] for row in other[-500:]] for other in corpora)
        runs = (topictide.mfw({"text": own}, model=model) for own in texts)
        yield f"`{name}`", *(f"{1 - run.counts['clustered'] / 500:.1%}" for run in runs)


def similarities(load: Callable[[str], Corpus], seeds: int) -> Iterator[Row]:
    yield "`--similarity`", *(f"`{name}`" for name in MAIN)
    corpora = [load(name) for name in MAIN]
    for measure in SIMILARITIES:
        cluster = with_flags("--preset", "paper", "--similarity", measure)
        yield f"`{measure}`", *(pair(scores(cluster, corpus, seeds)) for corpus in corpora)


TABLES = {
    table.__name__: table for table in (methods, mixes, counts, subtopics, unlike, similarities)
}


def main() -> None:
    parser = data_parser(__doc__, "corpora/")
    parser.add_argument("table", choices=TABLES, nargs="?", default="methods")
    parser.add_argument("--seeds", type=int, default=3, help="runs to average (default: 3)")
    options = parser.parse_args()

    def load(name: str) -> Corpus:
        return list(read_rows(options.data / "corpora" / f"{name}.jsonl.gz"))

    rows = TABLES[options.table](load, options.seeds)
    markdown.heading(*next(rows))
    for row in rows:
        markdown.row(*(f"{cell:.3f}" if isinstance(cell, float) else cell for cell in row))


if __name__ == "__main__":
    main()
