"""lda's part of the page: its figures of quality, and the numbers of topics that it compared."""

import math

from transforms.output.manifest import Manifest
from transforms.report.charts import Frame


def describe_quality(manifest: Manifest) -> dict[str, object] | None:
    """The comparison of words with itemsets. A figure that was not measured is a dash."""
    metrics = manifest.metrics
    if not (metrics.get("words") or metrics.get("perplexity")):
        return None

    def compared(name: str, form: str) -> list[str]:
        return [
            _figure((metrics.get(kind) or {}).get(name), form) for kind in ("words", "itemsets")
        ]

    return {
        "perplexity": _figure(metrics.get("perplexity"), ",.0f"),
        "compared": [
            ("Entropy", "bits; lower is more specific", compared("entropy", ".2f")),
            ("Coverage", "share of documents matched", compared("coverage", ".0%")),
            ("NPMI", "coherence; higher is better", compared("npmi", ".3f")),
        ],
    }


def describe_comparison(manifest: Manifest) -> dict[str, object] | None:
    trials = manifest.metrics.get("comparison")
    if not trials:
        return None
    places = [math.log(trial["topics"]) for trial in trials]
    names = [str(trial["topics"]) for trial in trials]
    charts = []
    for title, columns in [
        ("Perplexity", ("charged_perplexity", "perplexity")),
        ("Coherence", ("coherence",)),
    ]:
        lines = [[trial[column] for trial in trials] for column in columns]
        if None not in lines[0]:
            values = [value for line in lines for value in line]
            frame = Frame.around(places, names, values, "{:,.6g}".format)
            charts.append({"title": title, "frame": frame, "lines": list(map(frame.points, lines))})
    documents = trials[0]["training_documents"]
    return {
        "charts": charts,
        "kept": [trial["kept"] for trial in trials],
        "documents": documents,
        "rows": [
            (
                trial["topics"],
                _figure(trial["perplexity"], ",.1f"),
                _figure(trial["charged_perplexity"], ",.1f"),
                _figure(trial["coherence"], ".3f"),
                trial["sweeps"],
            )
            for trial in trials
        ],
    }


def _figure(value: float | None, form: str) -> str:
    return "–" if value is None else format(value, form)
