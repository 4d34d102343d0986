"""An X account's archive: which of its files hold posts, and what the others add to them."""

import html
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime

from transforms.sources.records.paths import Record, objects_at, value_at

# The rest are likes, private messages, deleted posts and settings.
POST_FILES = re.compile(r"(^|/)(tweets?|community-tweet)(-part\d+)?\.js$")
NOTES_FILE, ACCOUNT_FILE = "note-tweet.js", "account.js"

_MENTIONS = re.compile(r"^(@\w+ )+")  # a reply starts with them, and its note does not
_COMPARED_CHARACTERS = 20


def amender(notes: Iterable[Record], accounts: Iterable[Record]) -> Callable[[object], None]:
    """A function that gives an entry of tweets.js its author, and its whole text if it is long.

    A note has no post's id, so it is known by its time and its first words.
    """
    name = next((value_at(account, "account.username") for account in accounts), None)
    texts = defaultdict(list)
    for note in notes:
        with suppress(TypeError, ValueError):
            written = datetime.fromisoformat(value_at(note, "noteTweet.createdAt"))
            texts[int(written.timestamp())].append(str(value_at(note, "noteTweet.core.text") or ""))

    def amend(entry: object) -> None:
        for post in objects_at(entry, "tweet"):
            post.setdefault("user", {"screen_name": name})
            with suppress(KeyError, TypeError, ValueError):
                second = int(parsedate_to_datetime(post["created_at"]).timestamp())
                start = _start(post["full_text"]).partition("…")[0].rstrip()
                for near in (second, second - 1, second + 1):
                    for text in texts.get(near, ()):
                        if start and _start(text).startswith(start):
                            post.setdefault("note_tweet", {"text": text})

    return amend


def _start(text: str) -> str:
    return _MENTIONS.sub("", html.unescape(text))[:_COMPARED_CHARACTERS]
