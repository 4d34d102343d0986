"""lda's defaults beside tomotopy at equal perplexity: python -m benchmarks.lda_speed --data DIR

tomotopy learns its priors, and is told how many sweeps it needs and how many topics lda chose. It
is stopped where it first reaches lda's held-out perplexity. If it never does, it is stopped where
it first comes within 0.5% of its own best. Run nothing else meanwhile.
"""

import tempfile
from functools import cache
from pathlib import Path

from benchmarks.data import data_parser, read_rows
from benchmarks.inputs import write_lines
from benchmarks.lda_peer import learning_model
from benchmarks.lda_perplexity import DOCUMENTS, default_split, peer_perplexities
from benchmarks.markdown import heading, row
from benchmarks.timing import pipeline, python
from transforms.output.manifest import read_manifest

CASES = [("nsf_40k", "20"), ("nsf_40k", None), ("nsf_40k", "10,20,40"), ("reuters_r8", "20")]
_NEAR_ITS_BEST = 1.005


@cache
def peer_stop(source: Path, topics: int, target: float) -> tuple[int, float]:
    """The sweeps that tomotopy gets, and its perplexity then."""
    scores = []
    for sweeps, score in peer_perplexities(learning_model(topics), default_split(source)):
        if score <= target:
            return sweeps, score
        scores.append((sweeps, score))
    enough = _NEAR_ITS_BEST * min(score for _, score in scores)
    return next((sweeps, score) for sweeps, score in scores if score <= enough)


def compare(name: str, source: Path, topics: str | None) -> None:
    flags = ["--topics", topics] if topics else []
    with tempfile.TemporaryDirectory() as folder:
        pipeline("lda", source, *flags, output=folder, repeats=1)
        run = read_manifest(folder)
    fits = {run.settings["topics"]: run.metrics["perplexity"]}
    if topics and "," in topics:
        fits = {trial["topics"]: trial["perplexity"] for trial in run.metrics["comparison"]}
    sweeps, reached = zip(*(peer_stop(source, *fit) for fit in fits.items()), strict=True)
    ours = pipeline("lda", source, *flags)
    arguments = ("--learn", "--topics", *fits, "--sweeps", *sweeps)
    peer = python("-m", "benchmarks.lda_peer", source, *arguments, repeats=1)
    row(
        f"`{name}`",
        topics or f"chosen: {run.settings['topics']}",
        *(" / ".join(f"{n:,.0f}" for n in own) for own in (fits.values(), reached, sweeps)),
        ours,
        peer,
        f"{peer.seconds / ours.seconds:.1f}",
        f"{peer.cpu_seconds / ours.cpu_seconds:.1f}",
    )


def main() -> None:
    parser = data_parser(__doc__, "corpora/")
    folder = parser.parse_args().data / "corpora"
    heading(
        *("Corpus", "`--topics`", "Perplexity", "tomotopy's", "Its sweeps"),
        *("topictide", "tomotopy", "Times as fast", "By CPU time"),
    )
    with tempfile.TemporaryDirectory() as scratch:
        for name, topics in CASES:
            rows = read_rows(folder / f"{name}.jsonl.gz", DOCUMENTS)
            compare(name, write_lines(Path(scratch, f"{name}.jsonl"), rows), topics)


if __name__ == "__main__":
    main()
