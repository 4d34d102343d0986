"""tomotopy on every core, as a whole process: python -m benchmarks.lda_peer FILE --topics 20"""

import argparse
from pathlib import Path

import tomotopy

from benchmarks.data import read_rows
from benchmarks.stream_peer import terms


def learning_model(topics: int, beta: float = 0.01) -> tomotopy.LDAModel:
    """With tomotopy's defaults. It learns an α for each topic every ten sweeps, and never β."""
    return tomotopy.LDAModel(k=topics, eta=beta, seed=1)


def papers_model(topics: int) -> tomotopy.LDAModel:
    model = tomotopy.LDAModel(k=topics, alpha=50 / topics, eta=0.01, seed=1)
    model.optim_interval = 0
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path)
    parser.add_argument("--topics", type=int, nargs="+", required=True)
    parser.add_argument("--sweeps", type=int, nargs="+", default=[1000], help="for each number")
    parser.add_argument("--learn", action="store_true", help="and not keep the paper's priors")
    options = parser.parse_args()
    # lda trains on nine documents in ten, and the peer is spared the rest altogether.
    documents = [
        words
        for number, document in enumerate(read_rows(options.input))
        if number % 10 and (words := terms(document["text"]))
    ]
    for topics, sweeps in zip(options.topics, options.sweeps, strict=True):
        model = learning_model(topics) if options.learn else papers_model(topics)
        for words in documents:
            model.add_doc(words)
        model.train(sweeps, workers=0)


if __name__ == "__main__":
    main()
