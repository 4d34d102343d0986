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
_LATER_IDS = ("comment_id", "eid", "ut_unique_wos_id")  # unknown to format 1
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
# In an object that stands for an author.
ACCOUNT_NAMES = (
    *("screen_name", "username", "handle", "acct", "login", "uniqueId", "unique_id"),
    *("id", "uid", "name"),
)
_LINKS = ("permalink", "post_url", "tweet_url", "status_url", "link", "url", "web_url")
_KINDS = ("post", "tweet", "comment", "review", "message", "article")
# Equals: two from one group leave a doubt.
_OTHER_TEXTS = (
    ("content", "body", "abstract"),
    ("tweet", "message", "post", "comment", "review", "document", "article", "selftext"),
    tuple(f"{kind}_{part}" for kind in _KINDS for part in ("text", "body", "content")),
    ("caption",),
)
_TITLES = ("title", "article_title", "document_title", "headline")
# What a title belongs to. Beside a comment or a review, it is that of the thing spoken of.
_BODIES = (
    *("text", "full_text", "content", "body", "abstract", "selftext", "document", "article"),
    *("article_text", "article_body", "article_content", "post_text", "post_body", "post_content"),
)
_OF_COMMENTS = ("comment_id", "video_id")
_SUMMARIES = ("description", "summary", "abstract_note")  # a text only under a title
# A time under no usual name has one of the first words in its name, and none of the last.
_TIME_WORDS = (
    {"created", "create", "creation", "published", "publish", "publication", "posted", "pubdate"},
    {"date", "datetime", "timestamp"},
)
_OTHER_TIME_WORDS = frozenset(
    """user author account profile channel parent reply retweet retweeted quoted by id count year
    name type stage updated update modified edited deleted collected retrieved scraped crawled
    birth added end""".split()  # noqa: SIM905
)
_MOST_LISTED, _LISTED_CHARACTERS = 30, 40


class FieldError(UserError):
    """The fields of a record or a table do not say where its text or time is."""


# For each role, the fields to try in turn. The roles are id, title, text, time, clock (the time
# of day beside a date), key, author, link, and those that `named_fields` adds.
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
    fields = {role: matching(names, named.get(role)) for role in ["text", "time", *named]}
    ids = _IDS if options.format_1 else _IDS + _LATER_IDS
    for role, usual in [("id", ids), ("author", _AUTHORS), ("link", _LINKS)]:
        if role not in named:
            fields[role] = matching(names, None, usual)[: None if role == "id" else 1]
    if "text" not in named:
        fields["title"], fields["text"] = _title_and_texts(names)
        if fields["text"] and options.format_1:
            fields["title"] = ()
    if options.timed and "time" not in named:
        fields["time"] = _time(names)
    if not any(found for role, found in fields.items() if is_text(role) or role == "title"):
        raise missing("text", named.get("text"), names)
    if options.timed and not fields["time"]:
        raise missing("time", options.time_field, names)
    if (
        fields["time"]
        and "time" not in named
        and (date := _plain(fields["time"][0])).endswith("date")
    ):
        fields["clock"] = matching(names, date.removesuffix("date") + "time")[:1]
    return fields


def is_abstract(fields: Sequence[object]) -> bool:
    return any("abstract" in str(field).casefold() for field in fields)


def usual_time(names: Sequence[str]) -> bool:
    return bool(matching(names, None, _TIMES))


def count_roles(names: Sequence[str], options: ReadOptions) -> int:
    """How much a row of cells looks like a header."""
    plain = {_plain(name) for name in names} - {""}
    return sum(not plain.isdisjoint(spellings) for spellings in _spellings_by_role(options))


@lru_cache(maxsize=64)
def _spellings_by_role(options: ReadOptions) -> list[set[str]]:
    """A column's number is no name: any cell could hold it."""
    usual: Fields = {
        "id": _IDS + _LATER_IDS,
        "text": sum(_OTHER_TEXTS, _TEXTS),
        "time": _TIMES,
        "author": _AUTHORS,
    }
    named = {role: n for role, n in named_fields(options).items() if not n.isdecimal()}
    usual["text"] += (options.text_field,) if options.text_field and "text" in named else ()
    roles = (*usual, "key")
    return [{_plain(name) for name in (*usual.get(r, ()), named.get(r, ""))} for r in roles]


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


def _time(names: Sequence[str]) -> tuple[str, ...]:
    """The field of a usual name, or else the one with a name such as `tweet_created`."""
    if usual := matching(names, None, _TIMES):
        return usual[:1]
    words = {name: set(re.findall("[A-Z]?[a-z]+|[A-Z]+", name)) for name in sorted(names)}
    words = {name: {word.lower() for word in found} for name, found in words.items()}
    for telling in _TIME_WORDS:
        found = [n for n in words if words[n] & telling and not words[n] & _OTHER_TIME_WORDS]
        if len(found) > 1:
            raise FieldError(f"the time could be {' or '.join(found)}; name one with --time-field")
        if found:
            return tuple(found)
    return ()


def _title_and_texts(names: Sequence[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    title, texts = matching(names, None, _TITLES)[:1], _texts(names)
    if title and not texts:
        return title, matching(names, None, _SUMMARIES)[:1]
    is_own = matching(texts, None, _BODIES) and not matching(names, None, _OF_COMMENTS)
    return title if is_own else (), texts


def _texts(names: Sequence[str]) -> tuple[str, ...]:
    found = matching(names, None, _TEXTS)
    if found:
        return found
    for group in _OTHER_TEXTS:
        found = matching(names, None, group)
        if len(found) > 1:
            raise FieldError(f"the text could be {' or '.join(found)}; name one with --text-field")
        if found:
            break
    return found


def matching(names: Sequence[str], named: str | None, usual: Iterable[str] = ()) -> tuple[str, ...]:
    spellings = {_plain(name): name for name in sorted(names)}
    found = (
        wanted if wanted in names else spellings.get(_plain(wanted))
        for wanted in ([named] if named else usual)
    )
    return tuple(name for name in found if name)


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    """`Created At`, `createdAt` and `created_at (UTC)` are one name."""
    return re.sub(r"\(utc\)|[\W_]", "", name.casefold())
