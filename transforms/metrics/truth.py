"""True topics: what a truth file says, and whether a list of keywords names one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Any

from nltk.stem import PorterStemmer

from transforms.errors import UserError

Synonym = frozenset[str]  # the stems of its words, all of which must be shown
SynonymGroup = tuple[Synonym, ...]

_stem = cache(PorterStemmer().stem)


@dataclass(frozen=True)
class TrueTopic:
    slot_start: datetime | None  # None: in any slot
    required: tuple[SynonymGroup, ...]
    optional: tuple[SynonymGroup, ...]
    min_groups: int

    def is_named_by(self, shown: frozenset[str]) -> bool:
        matched = sum(any(synonym <= shown for synonym in group) for group in self.required)
        return matched >= self.min_groups


def stems(phrases: Iterable[str], limit: int | None = None) -> frozenset[str]:
    """The stems of the phrases' first `limit` words."""
    return frozenset(map(_stem, " ".join(phrases).lower().split()[:limit]))


def parse_truth(records: Iterable[Mapping[str, Any]], source: str) -> list[TrueTopic]:
    topics = []
    for number, record in enumerate(records, 1):
        try:
            topics.append(_true_topic(record))
        except ValueError as error:
            raise UserError(f"{source}, topic {number}: {error}.") from None
    if not topics:
        raise UserError(f"{source} holds no topic. Give JSON Lines with a true topic a line.")
    return topics


def _true_topic(record: Mapping[str, Any]) -> TrueTopic:
    required = _groups(record, "required")
    if not required:
        raise ValueError('it has no required words. Add "required": [["goal", "scores"], ...]')
    min_groups = record.get("min_groups")
    if min_groups is None:
        min_groups = len(required)
    if min_groups not in range(1, len(required) + 1):
        raise ValueError(f"min_groups is {min_groups!r}. Give a number from 1 to {len(required)}")
    slot_start = _time(record.get("slot_start"))
    return TrueTopic(slot_start, required, _groups(record, "optional"), int(min_groups))


def _groups(record: Mapping[str, Any], field: str) -> tuple[SynonymGroup, ...]:
    given = record.get(field) or []
    if isinstance(given, list):
        groups = [group if isinstance(group, list) else [group] for group in given]
        words = [word for group in groups for word in group]
        if all(groups) and all(isinstance(word, str) and word.strip() for word in words):
            return tuple(tuple(stems([synonym]) for synonym in group) for group in groups)
    raise ValueError(f'{field} is not a list of synonym groups. Write [["goal", "scores"], ...]')


def _time(given: object) -> datetime | None:
    if given is None:
        return None
    try:
        time = datetime.fromisoformat(str(given))
    except ValueError:
        raise ValueError(f"slot_start is {given!r}. Write it as 2024-05-18T14:30:00Z") from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)
