"""What a run read, what it left out and why, and its settings."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import PurePath

import pyarrow.compute as pc

from transforms.output.datasets import part_paths, read_part
from transforms.output.manifest import Manifest
from transforms.report.texts import clip

_LISTED = 12
_NAMED_INPUTS, _NAME_CHARACTERS = 2, 80
_COUNTED_REASONS = 1000
_RECENT_PARTS = 20
_DURATIONS = {"timeslot", "comm_int", "window", "allowed_lateness", "reset_every"}
_UNITS = (("d", 86_400), ("h", 3600), ("m", 60))
_MEANINGS = {
    "clustered": "Given a topic.",
    "empty": "No usable word was left after cleaning.",
    "duplicate": "The same id and text as an earlier one.",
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
        "standard input" if path == "-" else _name(path) for path in manifest.inputs[:_NAMED_INPUTS]
    ]
    more = len(manifest.inputs) - len(names)
    return {
        "pipeline": manifest.pipeline,
        "status": manifest.status,
        "source": ", ".join(names) + (f" and {more:,} more" if more else ""),
        "ranks_by_size": manifest.settings.get("rank_by") == "size",
        "read": read,
        "left_out": sum(count for name, count in counts.items() if name != "clustered"),
        "outcomes": outcomes,
        "warnings": [clip(warning) for warning in manifest.warnings[:_LISTED]],
        "settings": list(_settings(manifest.settings)),
    }


def _name(path: str) -> str:
    """A file without its folders, since the page is passed on to other people."""
    return clip(PurePath(path).name, _NAME_CHARACTERS)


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


def _settings(settings: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _settings(value)
        elif name == "model" and value:
            yield name, _name(str(value))
        elif name in _DURATIONS and isinstance(value, int | float):
            yield name.replace("_", "-"), _duration(value)
        elif value not in (None, []):
            yield name.replace("_", "-"), _setting(value)


def _setting(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, list):
        return clip(", ".join(map(str, value)))
    return clip(value if isinstance(value, str) else json.dumps(value))


def _duration(seconds: float) -> str:
    """As an option would give it, or rounded where no unit fits, as in a tuned one."""
    amounts = [(seconds / length, unit) for unit, length in _UNITS if seconds >= length]
    for amount, unit in amounts:
        if amount % 0.5 == 0:
            return f"{amount:g}{unit}"
    return "{:.2f}{}".format(*amounts[0]) if amounts else f"{seconds:g}s"
