"""What the lda and mfw commands print when a run has finished."""

from pipelines.cli import terminal
from transforms.output.datasets import read_dataset
from transforms.output.manifest import read_manifest

_SHOWN_TOPICS = 30


def print_run(folder: str) -> None:
    """The largest topics, lda's figures on held-out documents, and what became of the rows."""
    topics = read_dataset(folder, "topics", ["topic_id", "size", "label"]).to_pylist()
    largest = sorted(topics, key=lambda topic: -topic["size"])[:_SHOWN_TOPICS]
    title = f"The {len(largest)} largest of {len(topics)} topics"
    terminal.print_table(
        title if len(largest) < len(topics) else "Topics",
        ("Topic", "Documents", "Label"),
        (list(topic.values()) for topic in largest),
    )
    manifest = read_manifest(folder)
    metrics = manifest.metrics
    if metrics.get("perplexity") is not None:
        terminal.print_table(
            f"On held-out documents: perplexity {metrics['perplexity']:,.0f}",
            ("Labels", "Entropy (bits)", "Coverage", "NPMI"),
            (
                (labels, *(metrics[labels][figure] for figure in ("entropy", "coverage", "npmi")))
                for labels in ("words", "itemsets")
            ),
        )
    terminal.print_outcome(folder, manifest.counts)
