"""The lda command: topics of a corpus by Gibbs sampling, labelled by frequent itemsets."""

import argparse
import sys
from collections.abc import Sequence

from pipelines.cli.command import run_command
from pipelines.cli.corpus_options import CorpusParser, add_lda_options


def run(options: argparse.Namespace) -> str:
    """Build the graph and run it. Returns the run's folder."""
    # Beam and numba take seconds to import, which `--help` should not wait for.
    from pipelines.corpus_job import corpus_job, given_method
    from pipelines.local.head_start import head_start, staged_documents
    from transforms.lda.method import Lda

    method = given_method(options, Lda)
    with corpus_job(options, method) as job, head_start(job, method):
        from transforms.corpus.writing import WriteFound
        from transforms.lda.beam import FindLdaTopics

        read = staged_documents(job)
        find = FindLdaTopics(
            method,
            text=job.text,
            model=job.saved_model,
            assign_all=options.assign_all,
            save_to=job.model_folder,
            with_terms=options.with_terms,
            keep=job.reading.kept.values(),
            scratch=job.scratch,
        )
        write = WriteFound(job.folder, job.scratch)
        if job.runner.is_local:
            with job.runner.pipeline() as pipeline:
                pipeline | "Read and tokenize" >> read | "Find topics" >> find | "Write" >> write
        else:
            from pipelines.cluster.corpus import find_on_cluster

            find_on_cluster(job, find)
    return job.home


def build_parser() -> CorpusParser:
    parser = CorpusParser(
        "lda",
        "Find the topics of a corpus by LDA, and label each by its frequent itemsets.",
        "--input abstracts.jsonl --topics 10 --output out/abstracts",
    )
    add_lda_options(parser)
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
