"""What a path or a glob names in a bucket, by the rules of the local disk."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from transforms import files


def remote_matches(given: str) -> list[tuple[str, int | None]]:
    """Paths with their sizes. A folder has no size."""
    if size := files.remote_size(given):
        return [(given, size)]
    if files.names_below(given):  # an empty object of the same name only marks the folder
        return [(given, None)]
    if size is not None:
        return [(given, size)]
    prefix = re.split(r"[*?[]", given)[0]
    if prefix == given or prefix.count("/") < 3:  # buckets are not searched
        return []
    pattern, found = given.rstrip("/").split("/"), dict[str, int | None]()
    for path, size in files.remote_sizes(prefix).items():
        names = path.split("/")
        if _fits(names, pattern):
            found[path] = size
        elif "**" not in given and _fits(names[: len(pattern)], pattern):
            found["/".join(names[: len(pattern)])] = None
    return list(found.items())


def _fits(names: Sequence[str], pattern: Sequence[str]) -> bool:
    if not names or not pattern:
        return not names and not pattern
    is_hidden = names[0].startswith(".") and not pattern[0].startswith(".")
    if pattern[0] == "**":
        rest = pattern[1:] or ["*"]
        return _fits(names, rest) or (not is_hidden and _fits(names[1:], pattern))
    return not is_hidden and fnmatchcase(names[0], pattern[0]) and _fits(names[1:], pattern[1:])
