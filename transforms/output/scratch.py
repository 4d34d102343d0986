"""Where a run keeps what its steps hand to each other."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from transforms import files
from transforms.output.folder import SCRATCH


@contextmanager
def working_in(folder: str, *, alone: bool) -> Iterator[str]:
    """Gives the scratch folder of a run. One that is `alone` has no workers in other processes.

    If its folder is remote, it saves requests: its scratch is local, and it lists the folder once.
    """
    if files.is_local(folder) or not alone:
        yield files.join(folder, SCRATCH)
        return
    with (
        files.only_writer(folder),
        tempfile.TemporaryDirectory(prefix="topictide-", ignore_cleanup_errors=True) as scratch,
    ):
        yield scratch
