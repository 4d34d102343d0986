"""The quality figures of docs/lda.md: python -m benchmarks.lda_quality --data DIR"""

import topictide
from benchmarks.data import data_parser, read_rows
from benchmarks.markdown import heading, row
from transforms.metrics.agreement import agreement

CASES = [
    *((name, None) for name in ("aaai", "nsf_40k", "ant", "sanad_14k", "reuters_r8")),
    ("aaai", 20),
    ("reuters_r8", 8),
]


def main() -> None:
    parser = data_parser(__doc__, "corpora/")
    folder = parser.parse_args().data / "corpora"
    heading("Corpus", "Topics", "Boilerplate", "Sweeps", "Entropy", "Coverage", "NPMI", "NMI")
    for name, topics in CASES:
        path = folder / f"{name}.jsonl.gz"
        result = topictide.lda(path, topics=topics)
        words, itemsets = result.metrics["words"], result.metrics["itemsets"]
        labels = [record.get("label") for record in read_rows(path)]
        row(
            f"`{name}`",
            topics or f"chosen: {len(result.topics)}",
            sum(result.topics["boilerplate"].to_pylist()),
            result.settings["iterations"],
            *(f"{words[n]:.2f} / {itemsets[n]:.2f}" for n in ("entropy", "coverage", "npmi")),
            f"{agreement(labels, result.assignments['topic_id']).nmi:.3f}" if any(labels) else "",
        )


if __name__ == "__main__":
    main()
