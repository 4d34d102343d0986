"""From the paths, globs and folders that a user gives to a list of files."""

import glob
import os
import posixpath
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from transforms import files
from transforms.errors import UserError
from transforms.output.manifest import MANIFEST
from transforms.sources.files import choosing
from transforms.sources.files.remote import remote_matches
from transforms.sources.files.stored import File, members_of
from transforms.sources.live.addresses import is_served, public_name
from transforms.sources.records.batches import Origin


def list_files(inputs: Sequence[str], *, timed: bool) -> list[File]:
    """Each file once, in the order given, and in the order of names within a glob or a folder."""
    found: dict[str, File] = {}
    roots, named = [], []
    for given in map(os.fspath, inputs):
        for path, size in _matches(given):
            whole = _absolute(path)
            roots.append(whole if size is None else posixpath.dirname(whole))
            if size is None:
                members = _in_folder(
                    path, timed, is_matched=glob.has_magic(given) and path != given
                )
                found |= {key: f for f in members if (key := _absolute(f.path)) not in found}
            elif whole not in found:
                found[whole] = _file(path, size)
                named.append(whole)
    if not found:
        raise UserError("There is no input outside the folders of runs. Name one with --input.")
    shared, alone = posixpath.commonpath(["/" + root for root in roots]), len(found) == 1
    if not (timed or alone):
        marked = choosing.with_documents_marked([found[whole] for whole in named])
        found |= zip(named, marked, strict=True)
    return [
        replace(file, origin=Origin(file.path, posixpath.relpath("/" + whole, shared), alone))
        for whole, file in found.items()
    ]


def unpacked(file: File, *, timed: bool) -> list[File]:
    """The file itself, or those of a zip archive, chosen as a folder's are."""
    if not choosing.is_archive(file):
        return [file]
    members = [_file(path, size, file.path) for path, size in members_of(file.path)]
    chosen, alone = choosing.data_among(members, file.path, timed=timed), file.origin.alone
    if len(chosen) == 1:  # one text file has a document on each line, zipped or not
        chosen = [replace(chosen[0], is_document=False)]
    names = (
        ("" if alone else f"{file.origin.name}/") + m.path[len(file.path) + 1 :] for m in chosen
    )
    return [
        replace(member, origin=Origin(member.path, name, alone and len(chosen) == 1))
        for member, name in zip(chosen, names, strict=True)
    ]


def _file(path: str, size: int, archive: str | None = None) -> File:
    return File(path, size, Origin(path, path), archive=archive)


def _absolute(path: str) -> str:
    return (
        Path(os.path.normpath(Path(path).absolute())).as_posix() if files.is_local(path) else path
    )


def _matches(given: str) -> Sequence[tuple[str, int | None]]:
    """Paths with their sizes. A folder has no size."""
    found: Sequence[tuple[str, int | None]]
    if is_served(given):
        raise UserError(
            f"{public_name(given)} is a live feed, which only stream reads, as its one input."
        )
    if not files.is_local(given):
        found, pattern = remote_matches(given), given
        is_literal = [path for path, _ in found] == [given]
    elif given == "-" or Path(given).is_fifo() or Path(given).is_char_device():
        raise UserError(
            f"{given} is a pipe, which only stream reads, and only as its one input. "
            "Save the data to a file first."
        )
    else:
        pattern = str(Path(given).expanduser()) if given.startswith("~/") else given
        is_literal = bool(pattern) and Path(pattern).exists()
        paths = [pattern] if is_literal else sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207
        found = [
            (path, None if Path(path).is_dir() else Path(path).stat().st_size) for path in paths
        ]
    if not is_literal and "**" in pattern:  # it has matched what is in the folders too
        is_run = cache(partial(_is_run, is_remote=not files.is_local(given)))
        found = [(p, s) for p, s in found if s is not None and not _is_in_a_run(p, pattern, is_run)]
    if not found:
        raise UserError(f"No file is called {given}, or matches it. Check the path.")
    return found


def _in_folder(folder: str, timed: bool, is_matched: bool) -> list[File]:
    """A folder that a pattern matched may be a run's, or hold nothing but runs."""
    if files.is_local(folder):
        paths = [files.join(folder, name) for name in files.names_below(folder)]
        kept = choosing.outside_runs(paths, "" if is_matched else folder)
        # A run that is at work has files that come and go, so only the others are looked at.
        sizes = {path: Path(path).stat().st_size for path in kept if Path(path).is_file()}
    else:
        sizes = files.remote_sizes(folder.rstrip("/") + "/")
        kept = choosing.outside_runs(paths := list(sizes), "" if is_matched else folder)
    members = [_file(path, sizes[path]) for path in kept if path in sizes]
    if is_matched and not members and paths:
        return []
    return choosing.data_among(members, folder, timed=timed)


def _is_in_a_run(path: str, pattern: str, is_run: Callable[[Path], bool]) -> bool:
    """Whether `**` has led into a run's folder, which the rest of the pattern does not ask for."""
    above = Path(pattern.partition("**")[0] or ".")
    asked = set(Path(pattern).parts)
    return any(
        is_run(folder) and Path(path).relative_to(folder).parts[0] not in asked - {MANIFEST}
        for folder in Path(path).parents[: len(Path(path).parts) - len(above.parts)]
    )


def _is_run(folder: Path, *, is_remote: bool) -> bool:
    path = (folder / MANIFEST).as_posix()
    return choosing.is_manifest(path.replace(":/", "://", 1) if is_remote else path)
