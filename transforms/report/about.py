"""What a run read, what it left out and why, and its settings."""

from collections import Counter

import pyarrow.compute as pc

from transforms.output.datasets import part_paths, read_part
from transforms.output.manifest import Manifest
from transforms.report.settings import describe_settings
from transforms.report.texts import clip, file_name

_LISTED = 12
_NAMED_INPUTS = 2
_COUNTED_REASONS = 1000
_RECENT_PARTS = 20
_MEANINGS = {
    "clustered": "Given a topic.",
    "empty": "No usable word was left after cleaning.",
    "duplicate": "A repeat of an earlier one, with its id and text.",
    "late": "Arrived after its time had left the window.",
    "stray": "Dated far from the posts around it.",
    "unlike": "Written in words that the model's corpus seldom used.",
    "rejected": "Unreadable. The records are kept in rejected/.",
    "skipped": "Not a post or a document.",
}
_CORPUS_MEANINGS = _MEANINGS | {"stray": "Has no word that the model can place it by."}


def describe_run(folder: str, manifest: Manifest, *, recent: bool = False) -> dict[str, object]:
    """With `recent`, only the latest of the rejected records are looked at."""
    causes = {"rejected": _rejection_reasons(folder, recent), "skipped": Counter(manifest.skipped)}
    counts = {**manifest.counts}
    counts.setdefault("rejected", causes["rejected"].total())  # a live run has no counts yet
    read = counts.pop("read", 0)
    meanings = _MEANINGS if manifest.pipeline == "stream" else _CORPUS_MEANINGS
    outcomes = [
        {
            "name": name,
            "count": count,
            "meaning": meanings.get(name, ""),
            "causes": _commonest(causes.get(name, Counter()), count),
        }
        for name, count in counts.items()
        if count
    ]
    names = [
        "standard input" if path == "-" else file_name(path)
        for path in manifest.inputs[:_NAMED_INPUTS]
    ]
    more = len(manifest.inputs) - len(names)
    return {
        "pipeline": manifest.pipeline,
        "status": manifest.status,
        "source": ", ".join(names) + (f" and {more:,} more" if more else ""),
        "read": read,
        "left_out": sum(count for name, count in counts.items() if name != "clustered"),
        "outcomes": outcomes,
        "warnings": [clip(warning) for warning in manifest.warnings[:_LISTED]],
        "settings": describe_settings(manifest),
    }


def _rejection_reasons(folder: str, recent: bool) -> Counter[str]:
    reasons: Counter[str] = Counter()
    for path in part_paths(folder, "rejected")[-_RECENT_PARTS if recent else 0 :]:
        for found in pc.value_counts(read_part(path, ["reason"])["reason"]).to_pylist():
            known = found["values"] in reasons or len(reasons) < _COUNTED_REASONS
            reasons[found["values"] if known else ""] += found["counts"]
    return reasons


def _commonest(causes: Counter[str], total: int) -> list[tuple[str, int]]:
    listed = [(clip(cause), count) for cause, count in causes.most_common(_LISTED) if cause]
    rest = max(total, causes.total()) - sum(count for _, count in listed)
    return [*listed, ("other causes", rest)] if rest and causes else listed
