"""Perplexity beside tomotopy's: python -m benchmarks.lda_perplexity --data DIR

Both get the tokens of the command's own split, and one estimator scores both.
"""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import tomotopy

from benchmarks.data import data_parser, read_rows
from benchmarks.lda_peer import learning_model, papers_model
from benchmarks.markdown import heading, row
from transforms.corpus.sample import draw_sample
from transforms.corpus.shards import write_shard
from transforms.corpus.survey import plan_slices, survey_slice
from transforms.lda.convergence import SamplingPlan
from transforms.lda.inference import TermChances
from transforms.lda.lanes import zero_rows
from transforms.lda.method import Lda
from transforms.lda.quality import perplexity
from transforms.lda.training import SplitSample, split_sample, train
from transforms.text import TextOptions

DOCUMENTS, PEER_SWEEPS, SWEEPS_A_SCORE = 10_000, 1_000, 25
CASES = [("nsf_40k", 20), ("nsf_40k", 100), ("aaai", 20), ("ant", 20), ("reuters_r8", 8)]


def default_split(path: Path) -> SplitSample:
    """Of the file's first documents, as the command splits them with seed 0."""
    method, rows = Lda(), pa.Table.from_pylist(list(read_rows(path, DOCUMENTS)))
    with tempfile.TemporaryDirectory() as scratch:
        shards = [write_shard(rows.select(["id", "text"]), "", TextOptions(), scratch)]
        surveys = [survey_slice(part, shards, 0, scratch) for part in plan_slices(shards)]
        sample = draw_sample(shards, surveys, method.sample_limits())
    return split_sample(sample, method.holdout, 1)


def peer_perplexities(peer: tomotopy.LDAModel, split: SplitSample) -> Iterator[tuple[int, float]]:
    """The sweeps so far and the held-out perplexity, as the peer trains."""
    for terms in np.split(split.training.terms, split.training.offsets[1:-1]):
        peer.add_doc(list(map(str, terms)))
    for sweeps in range(SWEEPS_A_SCORE, PEER_SWEEPS + 1, SWEEPS_A_SCORE):
        peer.train(SWEEPS_A_SCORE, workers=1)  # with more, its result varies
        terms = np.array(list(peer.used_vocabs), int)
        chances, alpha = zero_rows(len(terms), peer.k), np.array(peer.alpha, np.float64)
        for topic in range(peer.k):
            chances[terms, topic] = peer.get_topic_word_dist(topic)
        yield sweeps, perplexity(split.held_out, TermChances(chances, alpha, alpha.sum()))


def main() -> None:
    parser = data_parser(__doc__, "corpora/")
    folder = parser.parse_args().data / "corpora"
    heading(
        *("Corpus", "Topics", "Sweeps", "topictide", "Last state only", "tomotopy"),
        *("tomotopy with our β", "`--preset paper`", "tomotopy, the paper's priors"),
    )
    for name, topics in CASES:
        split, plan = default_split(folder / f"{name}.jsonl.gz"), SamplingPlan(topics=topics)
        plans = (plan, replace(plan, is_averaged=False), Lda(preset="paper").sampling_plan(topics))
        trained = [train(split, own) for own in plans]
        default, last, paper = (perplexity(split.held_out, own.chances) for own in trained)
        learnt, helped, fixed = (
            list(peer_perplexities(peer, split))[-1][1]
            for peer in (
                learning_model(topics),
                learning_model(topics, trained[0].priors.beta),
                papers_model(topics),
            )
        )
        figures = (f"{value:,.0f}" for value in (default, last, learnt, helped, paper, fixed))
        row(f"`{name}`", topics, trained[0].sweeps, *figures)


if __name__ == "__main__":
    main()
