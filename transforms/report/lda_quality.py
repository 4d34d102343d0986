"""lda's part of the page: its figures of quality, and the numbers of topics that it compared."""

import math
from bisect import bisect_right
from collections.abc import Callable

from transforms.output.manifest import Manifest
from transforms.report.charts import Frame

LEAST_HELD_OUT = 30
LEAST_FOR_COHERENCE = 100
# Rules of thumb: the least for "fair", and for "good".
_COHERENCE, _COVERAGE, _FOCUS = (0.05, 0.15), (0.5, 0.8), (0.25, 0.5)


def coherence_verdict(npmi: float) -> str:
    return _verdict(npmi, _COHERENCE)


def describe_quality(manifest: Manifest) -> dict[str, object] | None:
    """Each figure for words and for itemsets, with a verdict, or None where too little is known."""
    metrics, settings = manifest.metrics, manifest.settings
    if manifest.pipeline != "lda" or not metrics:
        return None
    held_out, topics = settings.get("held_out_documents", 0), settings.get("topics", 1)
    is_judged = held_out >= LEAST_HELD_OUT
    # Format 1, which chose nothing from the data, took coherence from the held-out documents alone.
    has_coherence = "chosen_from_data" in settings or held_out >= LEAST_FOR_COHERENCE

    def compared(name: str, is_known: bool, told: Callable[[float], tuple[str, str]]) -> object:
        values = {kind: (metrics.get(kind) or {}).get(name) for kind in ("words", "itemsets")}
        known = {kind: value for kind, value in values.items() if is_known and value is not None}
        return [(kind, *told(value)) for kind, value in known.items()]

    def focus(bits: float) -> tuple[str, str]:
        share = 1 - bits / math.log2(topics) if topics > 1 else 1
        return f"{2**bits:.1f}", _verdict(share, _FOCUS)

    perplexity = metrics.get("perplexity") if is_judged else None
    return {
        "held_out": held_out,
        "least_held_out": LEAST_HELD_OUT,
        "least_for_coherence": LEAST_FOR_COHERENCE,
        "coherence": compared("npmi", has_coherence, lambda n: (f"{n:.2f}", coherence_verdict(n))),
        "spread": compared("entropy", is_judged, focus),
        "coverage": compared("coverage", is_judged, lambda s: (f"{s:.0%}", _verdict(s, _COVERAGE))),
        "perplexity": [("", f"{perplexity:,.0f}", "")] if perplexity else [],
    }


def _verdict(value: float, bars: tuple[float, float]) -> str:
    return ("weak", "fair", "good")[bisect_right(bars, round(value, 2))]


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
