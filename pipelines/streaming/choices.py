"""From the command's options, and those of a run being resumed, to a plan."""

import argparse
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from stateful.settings import PRESETS, Settings, microseconds
from transforms.errors import UserError
from transforms.sources import ReadOptions
from transforms.sources.live.addresses import is_served

if TYPE_CHECKING:
    from stateful.plan import Plan
    from transforms.text import TextOptions

_METHOD = [field.name for field in fields(Settings) if field.name != "paper_method"]
_READING = ["id_field", "text_field", "time_field", "key_field", "encoding", "date_order"]
_READING += ["author_field", "keep"]
_OTHERS = ["preset", "language", "reset_every", "with_terms", "allowed_lateness", "arabic_stemmer"]
_OTHERS += ["retain"]


def is_live(options: argparse.Namespace) -> bool:
    return options.follow or any(is_served(path) or is_pipe(path) for path in options.input)


def is_pipe(path: str) -> bool:
    return path == "-" or Path(path).is_fifo()


@dataclass(frozen=True)
class Choices:
    """The options that were given, by name, as JSON values."""

    given: dict[str, Any]

    @classmethod
    def of(cls, options: argparse.Namespace) -> Self:
        values = {name: getattr(options, name) for name in (*_METHOD, *_READING, *_OTHERS)}
        given = {
            name: value
            for name, value in values.items()
            if value is not None and value is not False
        }
        if options.webhook is not None:
            given["has_webhook"] = True  # the URL is a secret
        if options.kafka_properties:
            given["kafka_properties"] = str(Path(options.kafka_properties).expanduser().absolute())
        if options.alert_posts:
            given["alert_posts"] = options.alert_posts
        for name, words in options.watch or ():
            watches = given.setdefault("watch", {})
            watches[name] = f"{watches[name]}, {words}" if name in watches else words
        if options.stopwords:
            from transforms.text import text_options

            given["stopwords"] = sorted(text_options(None, options.stopwords).stopwords)
        return cls(given | {"text_rules": 2})  # a run of format 1 has none, and keeps its terms

    @property
    def has_timeslot(self) -> bool:
        return "timeslot" in self.given or self.given.get("preset") in PRESETS

    @property
    def reading(self) -> ReadOptions:
        return ReadOptions(
            timed=True, format_1="text_rules" not in self.given, **self._some(_READING)
        )

    @property
    def settings(self) -> Settings:
        return Settings.of_preset(self.given.get("preset"), **self._some(_METHOD))

    @property
    def lateness(self) -> int:
        return microseconds(self.given.get("allowed_lateness", self.settings.usual_lateness))

    @property
    def text(self) -> "TextOptions":
        from transforms.text import text_options

        stored = {"rules": self.given.get("text_rules", 1), **self._some(["arabic_stemmer"])}
        usual = {"arabic_stemmer": "light"} if stored["rules"] == 1 else {}
        settings = self.settings.text_settings | usual | stored
        options = text_options(self.given.get("language"), None, **settings)
        return replace(options, stopwords=frozenset(self.given.get("stopwords", ())))

    def plan(self) -> "Plan":
        from stateful.plan import Plan

        given = self._some(["key_field", "reset_every", "with_terms", "alert_posts"])
        given["watches"] = tuple(self.given.get("watch", {}).items())
        return Plan(self.settings, self.text, kept=tuple(self.reading.kept.values()), **given)

    def with_timeslot(self, seconds: float) -> "Choices":
        return Choices(self.given | {"timeslot": seconds})

    def resuming(self, stored: "Choices") -> "Choices":
        """The stored choices, with those of these that only say how to read the new input."""
        given = {name: value for name, value in self.given.items() if name != "text_rules"}
        watches, earlier = given.pop("watch", {}), stored.given.get("watch", {})
        if changed := [
            name for name in earlier if watches.get(name, earlier[name]) != earlier[name]
        ]:
            raise UserError(f"--watch {changed[0]} has other words in this run. Give a new name.")
        merged = Choices(stored.given | given | ({"watch": earlier | watches} if watches else {}))
        given.pop("alert_posts", None)
        if not stored.has_timeslot:  # it was stopped before it had chosen one, or done anything
            return merged
        for name, value in given.items():
            if Choices(stored.given | {name: value}).plan() != stored.plan():
                raise UserError(
                    f"--{name.replace('_', '-')} differs from the run being resumed. Leave it out, "
                    "or start a new run in another folder."
                )
        return merged

    def as_settings(self) -> dict[str, Any]:
        """For run.json."""
        plan = self.plan()
        method = asdict(plan.settings)
        return {
            **method,
            "self_tuned": [name for name, value in method.items() if value is None],
            **{name: self.given.get(name) for name in ("preset", "reset_every", *_READING)},
            "format_1": self.reading.format_1,
            "alert_posts": plan.alert_posts,
            "watch": dict(plan.watches),
            "retain": self.given.get("retain") or None,
            "with_terms": plan.with_terms,
            "allowed_lateness": self.lateness / 1e6,
            "text": plan.text.as_json(),
        }

    def _some(self, names: list[str]) -> dict[str, Any]:
        return {name: self.given[name] for name in names if name in self.given}
