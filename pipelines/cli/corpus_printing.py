"""What the lda and mfw commands print when a run has finished."""

from collections import Counter

import numpy as np

from pipelines.cli import terminal
from transforms.output.datasets import read_dataset
from transforms.output.manifest import Manifest, read_manifest

_SHOWN_TOPICS, _SHOWN_GROUPS = 30, 15
_BOILERPLATE_KEYWORDS = 6


def print_run(folder: str) -> None:
    """The largest topics, lda's figures of quality, and what became of the rows."""
    manifest = read_manifest(folder)
    _print_comparison(manifest)
    _print_topics(folder, manifest)
    _print_quality(manifest)
    if manifest.settings.get("by"):
        _print_groups(folder, manifest)
    terminal.print_outcome(folder, manifest.counts)


def _print_topics(folder: str, manifest: Manifest) -> None:
    topics = read_dataset(folder, "topics").to_pylist()
    largest = sorted(topics, key=lambda topic: -topic["size"])[:_SHOWN_TOPICS]
    has_subtopics = manifest.pipeline == "mfw"
    parts = Counter(
        read_dataset(folder, "subtopics", ["topic_id"])[0].to_pylist() if has_subtopics else ()
    )
    for topic in largest:
        topic["subtopics"] = parts.get(topic["topic_id"])
        if topic.get("boilerplate"):
            topic["label"] += f" {', '.join(topic['keywords'][:_BOILERPLATE_KEYWORDS])}"
    columns = {"topic_id": "Topic", "size": "Documents", "coherence": "Coherence"}
    columns |= {"steadiness": "Steadiness", "subtopics": "Sub-topics", "label": "Label"}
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


def _print_groups(folder: str, manifest: Manifest) -> None:
    """The largest groups, each with the topic that is furthest above its share of them all."""
    labels = read_dataset(folder, "topics", ["label"])["label"].to_pylist()
    table = read_dataset(folder, "shares")
    if table["group"].null_count == len(table):
        return
    shares = table["share"].to_numpy().reshape(-1, len(labels))
    sizes = table["group_documents"].to_numpy()[:: len(labels)]
    overall = np.average(shares, axis=0, weights=sizes)
    shown = np.sort(np.argsort(-sizes, kind="stable")[:_SHOWN_GROUPS])
    period = manifest.settings["by_period"]
    title = f"By {manifest.settings['by']}"
    terminal.print_table(
        title + f": the {len(shown)} largest of {len(sizes):,}" * (len(shown) < len(sizes)),
        ((period or "group").title(), "Documents", "Share", "In all", "Most typical topic"),
        (
            (
                table["group"][row * len(labels)].as_py() or "(none)",
                int(sizes[row]),
                shares[row, topic],
                overall[topic],
                f"{topic}: {labels[topic]}",
            )
            for row, topic in zip(shown, (shares[shown] - overall).argmax(axis=1), strict=True)
        ),
    )
