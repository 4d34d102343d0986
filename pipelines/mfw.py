"""The mfw command: clusters of documents, started and labelled by maximal frequent wordsets."""

import argparse
import sys
from collections.abc import Sequence

from pipelines.cli.command import run_command
from pipelines.cli.corpus_options import CorpusParser, add_mfw_options


def run(options: argparse.Namespace) -> str:
    """Build the graph and run it. Returns the run's folder."""
    # Beam and numba take seconds to import, which `--help` should not wait for.
    from pipelines.batch import corpus_job, given_method
    from transforms.corpus.reading import ReadDocuments
    from transforms.corpus.writing import WriteFound
    from transforms.wordsets.beam import ClusterByWordsets
    from transforms.wordsets.method import Mfw

    method = given_method(options, Mfw)
    with corpus_job(options, method) as job:
        documents = job.pipeline | "Read" >> ReadDocuments(job.splits, job.reading, job.folder)
        found = documents | "Find topics" >> ClusterByWordsets(
            method,
            text=job.text,
            model=job.saved_model,
            assign_all=options.assign_all,
            save_to=job.model_folder,
            with_terms=options.with_terms,
            keep=job.reading.kept.values(),
            scratch=job.scratch,
        )
        found | "Write" >> WriteFound(job.folder)
    return job.folder


def build_parser() -> CorpusParser:
    parser = CorpusParser(
        "mfw",
        "Cluster documents, and label each cluster by its maximal frequent wordsets.",
        "--input news.jsonl --topics 7 --output out/news",
    )
    add_mfw_options(parser)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    return run_command(build_parser(), _run_and_print, arguments)


def _run_and_print(options: argparse.Namespace) -> None:
    from pipelines.cli.corpus_printing import print_run
    from pipelines.cli.terminal import progress_bars

    with progress_bars():
        folder = run(options)
    print_run(folder)


if __name__ == "__main__":
    sys.exit(main())
