"""The options of the lda and mfw commands. Nothing heavy is imported, so `--help` is quick."""

import argparse
from collections.abc import Iterable
from typing import Any

from pipelines.cli.options import PipelineParser, number, whole_number
from transforms import lda, wordsets

_MOST_ITERATIONS = 1_000_000


class CorpusParser(PipelineParser):
    """Adds `--model` and `--by`. A method's own options must default to None: "not given"."""

    def __init__(self, command: str, description: str, example: str) -> None:
        super().__init__(command, description, example)
        self.method.add_argument(
            "--model", metavar="DIR", help="assign to the topics of that earlier run; no training"
        )
        self.method.add_argument(
            "--assign-all",
            action="store_true",
            help="with --model, give a topic even to documents that are unlike its corpus",
        )
        self.writing.add_argument(
            "--by",
            metavar="NAME[:PERIOD]",
            help="give each topic's share by this field; dates go by year, month or day",
        )


def add_lda_options(parser: CorpusParser) -> None:
    prior = number(lda.LEAST_PRIOR, lda.MOST_PRIOR)
    for flag, kind, metavar, meaning in [
        (
            "--topics",
            _topic_counts,
            "N[,N]",
            "topics to find, or several numbers to compare (default: chosen from the corpus)",
        ),
        (
            "--iterations",
            whole_number(1, _MOST_ITERATIONS),
            "N",
            "sweeps of the sampler (default: until it has converged)",
        ),
        ("--alpha", prior, "X", "lower gives a document fewer topics (default: learnt by topic)"),
        ("--beta", prior, "X", "lower gives a topic fewer words (default: learnt)"),
        (
            "--min-support",
            number(0),
            "X",
            "documents that an itemset needs: a count, or below 1 a share of the topic's "
            "(default: by the topic's size)",
        ),
        (
            "--max-support",
            number(0),
            "X",
            "keep words in more of a topic's documents out of its itemsets: a share up to 1, "
            "or a count (default: keep all)",
        ),
        (
            "--holdout",
            number(0, lda.MOST_HOLDOUT),
            "SHARE",
            "documents kept out of training, to judge the topics on (default: 0.1)",
        ),
    ]:
        parser.method.add_argument(flag, type=kind, metavar=metavar, help=meaning)
    parser.method.add_argument(
        "--preset", choices=lda.PRESETS, help="the paper's method, and its values as the defaults"
    )


def _topic_counts(text: str) -> list[int]:
    return [whole_number(1, lda.MOST_TOPICS)(count.strip()) for count in text.split(",")]


def add_mfw_options(parser: CorpusParser) -> None:
    similarities = wordsets.SIMILARITIES
    add = parser.method.add_argument
    add(
        "--topics",
        type=whole_number(1, wordsets.MOST_TOPICS),
        metavar="N",
        help="clusters to find (default: chosen from the corpus)",
    )
    add(
        "--subtopics",
        type=whole_number(0, wordsets.MOST_SUBTOPICS),
        metavar="N",
        help="sub-topics in each cluster, or 0 for none (default: chosen for each)",
    )
    add(
        "--min-support",
        type=number(0),
        metavar="X",
        help="documents that a wordset needs: a count, or below 1 a share "
        "(default: chosen from the corpus)",
    )
    add(
        "--max-length",
        type=whole_number(1, wordsets.WORDS_A_DOCUMENT),
        metavar="N",
        help=f"words that a wordset is cut to (default: {wordsets.MAX_LENGTH})",
    )
    add(
        "--similarity",
        choices=similarities,
        metavar="NAME",
        help=f"for the preset: {', '.join(similarities)} (default: {similarities[0]})",
    )
    add(
        "--preset",
        choices=wordsets.PRESETS,
        help="the paper's method, which merges by wordsets alone",
    )


def given_options(options: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Those of these options that the user gave, as keywords."""
    return {name: value for name in names if (value := getattr(options, name, None)) is not None}
