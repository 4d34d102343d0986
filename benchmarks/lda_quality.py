"""The quality figures of docs/lda.md: python -m benchmarks.lda_quality --data DIR [--peer]"""

import argparse
import tempfile
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from pipelines import lda
from transforms.corpus.documents import Documents, Sample
from transforms.lda.inference import TermChances
from transforms.lda.lanes import zero_rows
from transforms.lda.method import Lda
from transforms.lda.quality import perplexity
from transforms.lda.sampler import Priors
from transforms.lda.training import split_sample
from transforms.metrics.agreement import agreement
from transforms.output.datasets import read_dataset
from transforms.output.manifest import read_manifest
from transforms.sources import read_records
from transforms.text import TextOptions, tokenize

CORPORA = {"aaai": 20, "nsf_40k": 20, "ant": 20, "reuters_r8": 8}
PEER_DOCUMENTS = 10_000


def default_run(path: Path, topics: int) -> str:
    """A table row for one run of the command."""
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--input", str(path), "--output", folder, "--topics", str(topics)]
        lda.run(lda.build_parser().options(flags))
        metrics = read_manifest(folder).metrics
        found = read_dataset(folder, "assignments", ["topic_id"])["topic_id"]
    labels = [record.get("label") for record in read_records(str(path), None)]
    cells = [f"`{path.name.split('.')[0]}`", str(topics), f"{metrics['perplexity']:,.0f}"]
    for figure in ("entropy", "coverage", "npmi"):
        cells.append(f"{metrics['words'][figure]:.2f} / {metrics['itemsets'][figure]:.2f}")
    cells.append(f"{agreement(labels, found).nmi:.3f}" if any(labels) else "")
    return f"| {' | '.join(cells)} |"


def first_documents(path: Path) -> Sample:
    texts = [record["text"] for record in islice(read_records(str(path), None), PEER_DOCUMENTS)]
    tokens = tokenize(pa.array(texts), TextOptions())
    terms = tokens.terms.dictionary_encode()
    documents = Documents.of_lengths(
        np.diff(tokens.offsets), terms.indices.to_numpy()[tokens.word_ids]
    )
    documents = documents.take(np.flatnonzero(documents.lengths))
    return Sample(documents, terms.dictionary, terms.dictionary, documents.size)


def tomotopy_topics(training: Documents, priors: Priors, iterations: int) -> TermChances:
    import tomotopy

    peer = tomotopy.LDAModel(k=priors.topics, alpha=priors.alpha, eta=priors.beta, seed=1)
    peer.optim_interval = 0
    for terms in np.split(training.terms, training.offsets[1:-1]):
        peer.add_doc(list(map(str, terms)))
    peer.train(iterations, workers=1)  # with more, its result varies
    terms = np.array(list(peer.used_vocabs), int)
    chances = zero_rows(len(terms), priors.topics)
    for topic in range(priors.topics):
        chances[terms, topic] = peer.get_topic_word_dist(topic)
    return TermChances(chances, priors.topics, priors.alpha)


def beside_tomotopy(sample: Sample, topics: int) -> str:
    """A table row of perplexities: the same tokens, settings and estimator for both samplers."""
    method = Lda(topics=topics)
    training, held_out, _ = split_sample(sample, method.holdout, topics)
    trained, _ = method.train(sample)
    ours = perplexity(held_out, trained.counts.smoothed(len(trained.terms), method.priors))
    theirs = perplexity(held_out, tomotopy_topics(training, method.priors, method.iterations))
    return f"| {topics} | {ours:,.1f} | {theirs:,.1f} | {ours / theirs - 1:+.1%} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds corpora/")
    parser.add_argument("--peer", action="store_true", help="compare perplexity with tomotopy's")
    options = parser.parse_args()
    folder = options.data / "corpora"
    if options.peer:
        print("| Topics | topictide | tomotopy | Difference |\n|---|---|---|---|")
        sample = first_documents(folder / "nsf_40k.jsonl.gz")
        for topics in (20, 100):
            print(beside_tomotopy(sample, topics), flush=True)
    else:
        print(
            "| Corpus | Topics | Perplexity | Entropy | Coverage | NPMI | NMI |\n"
            + "|---" * 7
            + "|"
        )
        for name, topics in CORPORA.items():
            print(default_run(folder / f"{name}.jsonl.gz", topics), flush=True)


if __name__ == "__main__":
    main()
