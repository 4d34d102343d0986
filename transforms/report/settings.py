"""The settings that shaped a run's results, in plain words. run.json has all the others."""

from collections.abc import Mapping

from transforms.output.manifest import Manifest
from transforms.report.texts import clip, file_name

_OWN_NAMES = {
    "stream": {
        "timeslot": "Length of a slot",
        "topics": "Top topics in a slot",
        "rank_by": "Topics ranked by",
        "key_field": "Separate topics for each",
        "reset_every": "Fresh start every",
        "window": "A post stays in its agent for",
        "comm_int": "Agents exchange posts every",
        "assign_radius": "Farthest post that joins an agent",
        "watch": "Watching",
        "retain": "Posts are kept for",
        "time_field": "Time read from",
    },
    "lda": {
        "topics": "Topics",
        "training_documents": "Documents trained on",
        "held_out_documents": "Documents held out to judge on",
        "iterations": "Sweeps of the sampler",
        "alpha": "Prior of a topic in a document (α)",
        "beta": "Prior of a word in a topic (β)",
        "min_support": "Least support of an itemset",
        "max_support": "Greatest support of a word",
    },
    "mfw": {
        "topics": "Clusters",
        "subtopics": "Sub-topics in a cluster",
        "training_documents": "Documents trained on",
        "min_support": "Least documents for a wordset",
        "max_length": "Most words in a wordset",
        "similarity": "Similarity",
    },
}
_SHARED_NAMES = {
    "model": "Saved model",
    "assign_all": "Unlike documents get a topic too",
    "preset": "Preset",
    "by": "Shares by",
    "text_field": "Text read from",
    "language": "Language",
    "stopwords": "Further stop words",
    "arabic_stemmer": "Arabic stemmer",
    "seed": "Random seed",
}
_DURATIONS = {"timeslot", "comm_int", "window", "reset_every", "retain"}
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1))


def describe_settings(manifest: Manifest) -> list[tuple[str, str]]:
    """Each name and value, with a note on those that were chosen from the data."""
    settings = manifest.settings | manifest.settings.get("text", {})
    chosen = {*settings.get("self_tuned", ()), *settings.get("chosen_from_data", ())}
    chosen |= {"topics"} if settings.get("topics_chosen") else set()
    settings["language"] = settings.get("language") or "found for each text"
    if settings.get("arabic_stemmer") == ("lexicon" if settings.get("rules", 1) > 1 else "light"):
        del settings["arabic_stemmer"]  # the default, which most corpora never use
    if manifest.pipeline == "stream" and not settings.get("init_agents"):
        settings.pop("seed", None)  # nothing else is random
    return [
        (title, _written(name, value) + " (from the data)" * (name in chosen))
        for name, title in (_OWN_NAMES.get(manifest.pipeline, {}) | _SHARED_NAMES).items()
        if (value := settings.get(name)) or (value == 0 and value is not False)
    ]


def _written(name: str, value: object) -> str:
    if isinstance(value, bool):
        return "yes"
    if isinstance(value, int | float) and name in _DURATIONS:
        unit, length = next((pair for pair in _UNITS if value >= pair[1]), _UNITS[-1])
        amount = f"{value / length:,.3g}" if value < 100 * length else f"{value / length:,.0f}"
        return f"{amount} {unit}{'s' * (amount != '1')}"
    if isinstance(value, float):
        return f"{value:.3g}" if value < 100 else f"{value:,.0f}"
    if isinstance(value, int):
        return str(value) if name == "seed" else f"{value:,}"
    if isinstance(value, list | Mapping):
        return clip(", ".join(map(str, value)))
    return file_name(str(value)) if name == "model" else clip(str(value))
