"""Which of the files given to a run it has yet to read, and under which names."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from pipelines.local.position import InputPosition, Seen, fingerprint
from transforms import files
from transforms.errors import UserError
from transforms.feedback import log
from transforms.sources.files.listing import File


def whole_path(path: str) -> str:
    return os.path.realpath(path) if files.is_local(path) else path


def take_up_files(
    position: InputPosition, found: Sequence[File], earlier_inputs: Sequence[str]
) -> list[File]:
    """Make the unread ones the present input. One that has changed is read again, as a whole."""
    finished, marks = set(position.finished_files), [fingerprint(f.path, f.size) for f in found]
    unread = [(file, mark) for file, mark in zip(found, marks, strict=True) if mark not in finished]
    if len(unread) < len(found):
        log.info(f"Files passed over, as already read: {len(found) - len(unread):,}.")
    source, paths = sorted(mark for _, mark in unread), [whole_path(f.path) for f, _ in unread]
    carries_on = bool(position.unfinished_files) and source == position.source
    if not carries_on:
        refuse_if_unfinished(position, paths, source)
        known = {*position.seen, *map(whole_path, [*earlier_inputs, *position.unfinished_files])}
        was_cut_short = bool(position.unfinished_files)
        position.begin(source)
        if was_cut_short or known.intersection(paths):
            position.bytes_again = sum(file.size for file, _ in unread)
    position.unfinished_files, position.followed = paths, None
    by_mark = {seen["mark"]: seen for seen in position.seen.values()}
    is_first = not earlier_inputs or (carries_on and not position.seen)
    return [noted(position, file, mark, is_first, by_mark.get(mark)) for file, mark in unread]


def noted(
    position: InputPosition, file: File, mark: str, is_first: bool, same: Seen | None = None
) -> File:
    """The file with its name in this run: the one that it had, if it is unchanged or has grown."""
    path = whole_path(file.path)
    before = same or position.seen.get(path)
    if before and (same or _has_grown(file, before)):
        origin = replace(file.origin, name=before["name"], alone=before["alone"])
        skipped = before["skipped"]
    else:
        origin, skipped = position.named(file.origin, is_first), {}
    position.seen[path] = Seen(
        size=file.size, mark=mark, name=origin.name, alone=origin.alone, skipped=skipped
    )
    if not position.rows + position.rejected + len(position.skipped):
        position.skipped_again = dict(Counter(position.skipped_again) + Counter(skipped))
    return replace(file, origin=origin)


def refuse_if_unfinished(
    position: InputPosition, paths: Sequence[str] = (), marks: Sequence[str] = ()
) -> None:
    """The rest of an interrupted file would otherwise never be read."""
    given = {*paths, *marks}
    left_out = [
        path
        for path in position.unfinished_files
        if whole_path(path) not in given
        and (path not in position.seen or position.seen[path]["mark"] not in given)
    ]
    if left_out:
        raise UserError(
            f"The run stopped part-way through {', '.join(left_out[:3])}. Resume it with that "
            "input before you give it another."
        )


def _has_grown(file: File, before: Seen) -> bool:
    size = before["size"]
    return file.size >= size and fingerprint(file.path, size) == before["mark"]
