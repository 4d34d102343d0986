"""Which fields hold the id, the text and the time."""

import csv
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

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
_AUTHORS = (
    *("author", "screen_name", "user_screen_name", "user.screen_name", "author_username"),
    *("author.username", "author_handle", "author.handle", "username", "user.username", "handle"),
    *("account.acct", "user", "author_id", "author.id", "user_id", "user.id", "from_user"),
    *("from_id", "sender", "from", "author_name", "authors"),
)
ACCOUNT_NAMES = ("screen_name", "username", "handle", "acct", "login", "id", "name")  # in an object
_LINKS = ("permalink", "post_url", "tweet_url", "status_url", "link", "url", "web_url")
# Equals: two from one group leave a doubt.
_OTHER_TEXTS = (
    ("content", "body", "abstract"),
    ("tweet", "message", "post", "comment", "review", "document", "article", "selftext"),
)
_MOST_LISTED, _LISTED_CHARACTERS = 30, 40


class FieldError(UserError):
    """The fields of a record or a table do not say where its text or time is."""


# For each role, the fields to try in turn. The roles are id, text, time, clock (the time of day
# beside a date), key, author, link, and those that `named_fields` adds.
Fields = dict[str, tuple[str, ...]]


@lru_cache(maxsize=64)
def named_fields(options: ReadOptions) -> dict[str, str]:
    """The fields that the user named, by role. Further texts and kept fields have one each."""
    first, *further = _listed(options.text_field or "") or [""]
    named = {
        "id": options.id_field,
        "text": first,
        "time": options.time_field if options.timed else None,
        "key": options.key_field,
        "author": options.author_field,
        **{f"text {number}": name for number, name in enumerate(further, 2)},
        **{f"keep {column}": name for name, column in options.kept.items()},
    }
    return {role: name for role, name in named.items() if name}


def roles_of(options: ReadOptions) -> list[str]:
    usual = ["id", "text", "time", "clock", "key", "author", "link"]
    return list(dict.fromkeys([*usual, *named_fields(options)]))


def is_text(role: str) -> bool:
    return role.startswith("text")


def named_among(names: Sequence[str], options: ReadOptions) -> dict[str, str]:
    """`named_fields`, where one of these names may itself have commas in it."""
    named = named_fields(options)
    if not options.text_field or options.text_field not in names:
        return named
    return {role: n for role, n in named.items() if not is_text(role)} | {
        "text": options.text_field
    }


def recognise(names: Sequence[str], options: ReadOptions) -> Fields:
    """Give the roles to some of these names. Only the text and the time must find one."""
    named = named_among(names, options)
    fields = {role: _matching(names, named.get(role)) for role in roles_of(options)}
    for role, usual in [("id", _IDS), ("author", _AUTHORS), ("link", _LINKS), ("time", _TIMES)]:
        if role not in named and (role != "time" or options.timed):
            fields[role] = _matching(names, None, usual)[: None if role == "id" else 1]
    if "text" not in named:
        fields["text"] = _texts(names)
    if not any(found for role, found in fields.items() if is_text(role)):
        raise missing("text", named.get("text"), names)
    if options.timed and not fields["time"]:
        raise missing("time", options.time_field, names)
    if fields["time"] and "time" not in named and _plain(fields["time"][0]) == "date":
        fields["clock"] = _matching(names, "time")
    return fields


def recognise_columns(names: Sequence[str], options: ReadOptions, source: str) -> Fields:
    """`recognise` for a table, in which every named field has to exist."""
    try:
        fields, named = recognise(names, options), named_among(names, options)
        for role in dict.fromkeys(["text", "time", *named]):
            if role in named and not fields[role]:
                raise missing(role, named[role], names)
            if role != "id" and fields[role] and names.count(fields[role][0]) > 1:
                raise FieldError(f"two columns are called {fields[role][0]!r}; rename one")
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
            (named_fields(options).get("text"), sum(_OTHER_TEXTS, _TEXTS)),
            (options.time_field, _TIMES),
            (options.key_field, ()),
        ]
    )


def missing(role: str, named: str | None, names: Sequence[str]) -> FieldError:
    listed = [repr(name[:_LISTED_CHARACTERS])[1:-1] for name in names if name]
    seen = ", ".join(listed[:_MOST_LISTED]) + (", ..." if len(listed) > _MOST_LISTED else "")
    problem = f"there is no field {named!r}" if named else f"no {role} field was recognised"
    return FieldError(f"{problem} (fields seen: {seen or 'none'}); name one with {option_of(role)}")


def option_of(role: str) -> str:
    kind = role.partition(" ")[0]
    return "--keep" if kind == "keep" else f"--{kind}-field"


def _listed(names: str) -> list[str]:
    """The names in `a,b`. One that has a comma itself stands in quotes."""
    row = next(csv.reader([names], skipinitialspace=True), [])
    return [name.strip() for name in row if name.strip()] if "," in names else [names]


def _texts(names: Sequence[str]) -> tuple[str, ...]:
    found = _matching(names, None, _TEXTS)
    if found:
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
