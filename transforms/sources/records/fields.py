"""Which fields hold the id, the text and the time."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from transforms.errors import UserError
from transforms.sources.chunks import ReadOptions

# Best first. The first of these fields that has a value wins.
_IDS = (
    *("id_str", "id", "status_id", "tweet_id", "post_id", "message_id"),
    *("doc_id", "document_id", "article_id"),
)
_TEXTS = (
    *("retweeted_status.extended_tweet.full_text", "retweeted_status.full_text"),
    *("retweeted_status.text", "extended_tweet.full_text", "note_tweet.text"),
    *("full_text", "text", "tweet_text", "raw_content"),
)
_TIMES = (
    *("created_at", "timestamp", "datetime", "created_utc", "created", "created_time"),
    *("timestamp_ms", "time_us", "published_at", "published", "posted_at", "date", "time"),
)
# Equals: two from one group leave a doubt.
_OTHER_TEXTS = (
    ("content", "body", "abstract"),
    ("tweet", "message", "post", "comment", "review", "document", "article", "selftext"),
)
_MOST_LISTED, _LISTED_CHARACTERS = 30, 40


class FieldError(UserError):
    """The fields of a record or a table do not say where its text or time is."""


class Fields(NamedTuple):
    """For each role, the fields to try in turn. `clock` is the time of day beside a date."""

    id: tuple[str, ...]
    text: tuple[str, ...]
    time: tuple[str, ...]
    clock: tuple[str, ...]
    key: tuple[str, ...]


def recognise(names: Sequence[str], options: ReadOptions) -> Fields:
    """Give the roles to some of these names. The id and the key may stay without one."""
    text = _texts(names, options)
    if not text:
        raise missing("text", options.text_field, names)
    time = _matching(names, options.time_field, _TIMES)[:1] if options.timed else ()
    if options.timed and not time:
        raise missing("time", options.time_field, names)
    is_date = time and not options.time_field and _plain(time[0]) == "date"
    return Fields(
        id=_matching(names, options.id_field, _IDS),
        text=text,
        time=time,
        clock=_matching(names, "time")[:1] if is_date else (),
        key=_matching(names, options.key_field),
    )


def recognise_columns(names: Sequence[str], options: ReadOptions, source: str) -> Fields:
    """`recognise` for a table, in which every named field has to exist."""
    try:
        fields = recognise(names, options)
        for role, named in [("id", options.id_field), ("key", options.key_field)]:
            if named and not getattr(fields, role):
                raise missing(role, named, names)
        for name in (*fields.text[:1], *fields.time, *fields.key):
            if names.count(name) > 1:
                raise FieldError(f"two columns are called {name!r}; rename one")
    except FieldError as error:
        raise UserError(f"In {source}, {error}.") from None
    return fields


def usual_time(names: Sequence[str]) -> bool:
    return bool(_matching(names, None, _TIMES))


def count_roles(names: Sequence[str], options: ReadOptions) -> int:
    """How much a row of cells looks like a header."""
    return sum(
        bool(_matching(names, named) or _matching(names, None, usual))
        for named, usual in [
            (options.id_field, _IDS),
            (options.text_field, sum(_OTHER_TEXTS, _TEXTS)),
            (options.time_field, _TIMES),
            (options.key_field, ()),
        ]
    )


def missing(role: str, named: str | None, names: Sequence[str]) -> FieldError:
    listed = [repr(name[:_LISTED_CHARACTERS])[1:-1] for name in names if name]
    seen = ", ".join(listed[:_MOST_LISTED]) + (", ..." if len(listed) > _MOST_LISTED else "")
    problem = f"there is no field {named!r}" if named else f"no {role} field was recognised"
    return FieldError(f"{problem} (fields seen: {seen or 'none'}); name one with --{role}-field")


def _texts(names: Sequence[str], options: ReadOptions) -> tuple[str, ...]:
    found = _matching(names, options.text_field, _TEXTS)
    if found or options.text_field:
        return found
    for group in _OTHER_TEXTS:
        found = _matching(names, None, group)
        if len(found) > 1:
            raise FieldError(f"the text could be {' or '.join(found)}; name one with --text-field")
        if found:
            break
    return found


def _matching(
    names: Sequence[str], named: str | None, usual: Iterable[str] = ()
) -> tuple[str, ...]:
    spellings = {_plain(name): name for name in sorted(names)}
    found = (
        wanted if wanted in names else spellings.get(_plain(wanted))
        for wanted in ([named] if named else usual)
    )
    return tuple(name for name in found if name)


def _plain(name: str) -> str:
    """`Created At`, `createdAt` and `created_at (UTC)` are one name."""
    return re.sub(r"\(utc\)|[\W_]", "", name.casefold())
