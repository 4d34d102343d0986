"""The lda command: topics of a corpus by Gibbs sampling, labelled by frequent itemsets."""

import argparse
import sys
from collections.abc import Sequence
from typing import Any

from pipelines.batch import BatchParser, batch_main, given_settings, run_batch
from pipelines.cli.options import number, whole_number
from transforms.lda import LEAST_PRIOR, MOST_HOLDOUT, MOST_PRIOR, MOST_TOPICS


def build_parser() -> BatchParser:
    parser = BatchParser(
        "lda",
        "Find the topics of a corpus by LDA, and label each by its frequent itemsets.",
        "--input abstracts.jsonl --topics 10 --output out/abstracts",
    )
    prior = number(LEAST_PRIOR, MOST_PRIOR)
    for flag, kind, metavar, meaning in [
        ("--topics", whole_number(1, MOST_TOPICS), "N", "topics to find (default: 20)"),
        ("--iterations", whole_number(1, 1_000_000), "N", "sweeps of the sampler (default: 1000)"),
        ("--alpha", prior, "X", "lower gives a document fewer topics (default: 50 / topics)"),
        ("--beta", prior, "X", "lower gives a topic fewer words (default: 0.01)"),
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
            number(0, MOST_HOLDOUT),
            "SHARE",
            "documents kept out of training, to judge the topics on (default: 0.1)",
        ),
    ]:
        parser.method.add_argument(flag, type=kind, metavar=metavar, help=meaning)
    return parser


def run(options: argparse.Namespace) -> str:
    """Do the work, and return the run's folder."""
    from transforms.lda.beam import FindLdaTopics
    from transforms.lda.method import Lda

    return run_batch(options, Lda(**given_settings(options, Lda)), FindLdaTopics)


def main(arguments: Sequence[str] | None = None) -> int:
    return batch_main(build_parser(), run, arguments, _print_quality)


def _print_quality(metrics: dict[str, Any]) -> None:
    from pipelines.cli.terminal import print_table

    if metrics["perplexity"] is not None:
        print_table(
            f"On held-out documents: perplexity {metrics['perplexity']:,.0f}",
            ("Labels", "Entropy (bits)", "Coverage", "NPMI"),
            (
                (labels, *(metrics[labels][figure] for figure in ("entropy", "coverage", "npmi")))
                for labels in ("words", "itemsets")
            ),
        )


if __name__ == "__main__":
    sys.exit(main())
