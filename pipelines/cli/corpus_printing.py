"""What the lda and mfw commands print when a run has finished."""

from pipelines.cli import terminal
from transforms.output.datasets import read_dataset
from transforms.output.manifest import Manifest, read_manifest

_SHOWN_TOPICS = 30
_BOILERPLATE_KEYWORDS = 6


def print_run(folder: str) -> None:
    """The largest topics, lda's figures of quality, and what became of the rows."""
    manifest = read_manifest(folder)
    _print_comparison(manifest)
    _print_topics(folder)
    _print_quality(manifest)
    terminal.print_outcome(folder, manifest.counts)


def _print_topics(folder: str) -> None:
    topics = read_dataset(folder, "topics").to_pylist()
    largest = sorted(topics, key=lambda topic: -topic["size"])[:_SHOWN_TOPICS]
    for topic in largest:
        if topic.get("boilerplate"):
            topic["label"] += f" {', '.join(topic['keywords'][:_BOILERPLATE_KEYWORDS])}"
    columns = {"topic_id": "Topic", "size": "Documents", "coherence": "Coherence", "label": "Label"}
    shown = [name for name in columns if any(topic.get(name) is not None for topic in largest)]
    title = f"The {len(largest)} largest of {len(topics)} topics"
    terminal.print_table(
        title if len(largest) < len(topics) else "Topics",
        [columns[name] for name in shown],
        ([topic[name] for name in shown] for topic in largest),
    )


def _print_comparison(manifest: Manifest) -> None:
    if trials := manifest.metrics.get("comparison"):
        terminal.print_table(
            f"Numbers of topics, each fitted on {trials[0]['training_documents']:,} documents",
            ("Topics", "Perplexity", "With a charge by topic", "Coherence", ""),
            (
                (
                    trial["topics"],
                    round(trial["perplexity"]),
                    round(trial["charged_perplexity"]),
                    trial["coherence"],
                    "kept" if trial["kept"] else None,
                )
                for trial in trials
            ),
        )


def _print_quality(manifest: Manifest) -> None:
    metrics = manifest.metrics
    if metrics.get("perplexity") is not None:
        terminal.print_table(
            f"Held-out perplexity {metrics['perplexity']:,.0f}, "
            f"after {manifest.settings['iterations']:,} sweeps",
            ("Labels", "Entropy (bits)", "Coverage", "NPMI"),
            (
                (labels, *(metrics[labels][figure] for figure in ("entropy", "coverage", "npmi")))
                for labels in ("words", "itemsets")
            ),
        )
