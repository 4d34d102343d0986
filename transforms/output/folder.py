"""Take a folder for one run, without ever losing what it held."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from transforms import files
from transforms.errors import UserError
from transforms.output.manifest import MANIFEST, Manifest, read_manifest, write_manifest
from transforms.output.replacing import NEW_RUN, finish_replacing, replace_run

REPORT = "report.html"
MODEL = "model"
CHECKPOINTS = "_checkpoint"
SCRATCH = "_scratch"  # what workers hand to each other during a run
_LOCK = ".lock"
_DATASETS: tuple[str, ...] = ("topics", "assignments", "itemsets", "merges", "rejected")
_DATASETS += ("topic_words", "comparison", "shares", "timeline", "stories")
_DATASETS += ("slots", "words", "subtopics", "alerts", "watches")
_WRITTEN_BY_A_RUN = re.compile(
    rf"({'|'.join(_DATASETS)})/part-[^/]+\.parquet|{re.escape(MANIFEST)}|{re.escape(REPORT)}"
    rf"|{MODEL}/(model\.json|arrays\.npz)|({CHECKPOINTS}|{SCRATCH})/.+"
)
_DRAFT = re.compile(r"(.+/)?\.[0-9a-f]{32}\.tmp")  # left by a killed process
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def output_folder(asked: str | None, pipeline: str) -> str:
    """The folder asked for, in a form that workers can use, or a new dated one under `out/`."""
    if asked:
        return Path(asked).absolute().as_posix() if files.is_local(asked) else asked.rstrip("/")
    name = f"out/{pipeline}-{datetime.now():%Y-%m-%d-%H%M%S}"
    for attempt in count(1):
        folder = Path(name if attempt == 1 else f"{name}-{attempt}").absolute()
        with suppress(FileExistsError):
            folder.mkdir(parents=True)
            break
    return folder.as_posix()


@contextmanager
def locked(folder: str) -> Iterator[None]:
    """Keep other processes out of a local folder, and leave no empty one behind."""
    if not files.is_local(folder):
        finish_replacing(folder)
        yield
        return
    if Path(folder).is_file():
        raise UserError(f"--output {folder} is a file. Give a folder.")
    Path(folder).mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(Path(folder, _LOCK)).acquire(blocking=False)
    except Timeout:
        raise UserError(f"Another run is writing to {folder}. Wait for it, or stop it.") from None
    try:
        with lock:
            finish_replacing(folder)
            yield
    finally:
        for inner in (*_DATASETS, MODEL, CHECKPOINTS):
            with suppress(OSError):
                Path(folder, inner).rmdir()
        if not _contents(folder):
            files.delete(files.join(folder, _LOCK))
            with suppress(OSError):
                Path(folder).rmdir()


@dataclass
class RunFolder:
    """A run is written to `path`. That is its `home`, unless it has yet to replace a run there."""

    home: str
    path: str

    def take_over(self) -> None:
        if self.path != self.home:
            new = sorted(_run_files(self.path), key=MANIFEST.__eq__)
            replace_run(self.home, _run_files(self.home), new)
            self.path = self.home


@contextmanager
def new_run(folder: str, manifest: Manifest, *, overwrite: bool) -> Iterator[RunFolder]:
    """Start a run in a `locked` folder. One that fails with nothing to resume is undone."""
    is_taken = files_to_replace(folder, overwrite=overwrite)
    run = RunFolder(folder, files.join(folder, NEW_RUN) if is_taken else folder)
    files.delete_tree(files.join(folder, NEW_RUN))
    try:
        write_manifest(run.path, manifest)
        yield run
    except BaseException as error:
        if not files.names_below(files.join(run.path, CHECKPOINTS)):
            # The options wait for --resume, once the user has made room.
            waits = manifest.pipeline == "stream" and getattr(error, "errno", 0) in _DISK_FULL
            for name in set(_run_files(run.path)) - ({MANIFEST} if waits else set()):
                files.delete(files.join(run.path, name))
            tidy(run.path if waits else folder)
        raise
    tidy(run.path)


def tidy(folder: str) -> None:
    """Remove what only an unfinished run needs."""
    files.delete_tree(files.join(folder, SCRATCH))
    files.delete_tree(files.join(folder, NEW_RUN))
    for name in filter(_DRAFT.fullmatch, files.names_below(folder)):
        files.delete(files.join(folder, name))


def files_to_replace(folder: str, *, overwrite: bool) -> list[str]:
    """The files of an earlier run, or an error if a new run may not write here."""
    contents = _contents(folder)
    if contents and not overwrite:
        raise UserError(f"{folder} is not empty. Give another --output, or add --overwrite.")
    earlier = list(filter(_WRITTEN_BY_A_RUN.fullmatch, contents))
    if earlier:
        try:
            read_manifest(folder)
        except UserError:
            raise UserError(
                f"{folder} holds {earlier[0]} but no run of topictide. Give another --output."
            ) from None
    return earlier


def _run_files(folder: str) -> list[str]:
    return list(filter(_WRITTEN_BY_A_RUN.fullmatch, _contents(folder)))


def _contents(folder: str) -> list[str]:
    names = files.names_below(folder)
    return [name for name in names if name != _LOCK and not _DRAFT.fullmatch(name)]
