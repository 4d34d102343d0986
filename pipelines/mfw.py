"""The mfw command: clusters of documents, started and labelled by maximal frequent wordsets."""

import argparse
import sys
from collections.abc import Sequence

from pipelines.batch import BatchParser, batch_main, given_settings, run_batch
from pipelines.cli.options import number, whole_number
from transforms.errors import UserError
from transforms.wordsets import MAX_LENGTH, MOST_TOPICS, PRESETS, SIMILARITIES, WORDS_A_DOCUMENT


def build_parser() -> BatchParser:
    parser = BatchParser(
        "mfw",
        "Cluster documents, and label each cluster by its maximal frequent wordsets.",
        "--input news.jsonl --topics 7 --output out/news",
    )
    parser.reading.add_argument(
        "--arabic-stemmer",
        metavar="NAME",
        help="light, snowball, isri, arlstem or arlstem2 (default: light)",
    )
    add = parser.method.add_argument
    add(
        "--topics",
        type=whole_number(1, MOST_TOPICS),
        metavar="N",
        help="clusters to find (default: chosen from the corpus)",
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
        type=whole_number(1, WORDS_A_DOCUMENT),
        metavar="N",
        help=f"words that a wordset is cut to (default: {MAX_LENGTH})",
    )
    add(
        "--similarity",
        choices=SIMILARITIES,
        metavar="NAME",
        help=f"between sets of words: {', '.join(SIMILARITIES)} (default: {SIMILARITIES[0]})",
    )
    add("--preset", choices=PRESETS, help="the paper's method, which merges by wordsets alone")
    return parser


def run(options: argparse.Namespace) -> str:
    """Do the work, and return the run's folder."""
    from transforms.wordsets.beam import ClusterByWordsets
    from transforms.wordsets.method import Mfw

    text = {} if options.arabic_stemmer is None else {"arabic_stemmer": options.arabic_stemmer}
    if text and options.model:
        raise UserError("A saved model keeps its own stemmer. Leave out --arabic-stemmer.")
    return run_batch(options, Mfw(**given_settings(options, Mfw)), ClusterByWordsets, **text)


def main(arguments: Sequence[str] | None = None) -> int:
    return batch_main(build_parser(), run, arguments)


if __name__ == "__main__":
    sys.exit(main())
