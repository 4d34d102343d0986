"""Put a new run in the place of an old one, so that a kill at any moment leaves one of them whole.

The new run is built in a folder inside the old one's. Once a plan of the move is written there,
anyone who finds it can carry it out.
"""

import json
from collections.abc import Sequence
from contextlib import suppress

from transforms import files

NEW_RUN = "_new"
_PLAN = f"{NEW_RUN}/replacing.json"


def replace_run(folder: str, old: Sequence[str], new: Sequence[str]) -> None:
    """The names of each run's files. The last new one vouches for the others."""
    plan = {"delete": sorted(set(old) - set(new)), "move": list(new)}
    files.write_atomically(files.join(folder, _PLAN), json.dumps(plan).encode())
    files.delete(files.join(folder, new[-1]))
    finish_replacing(folder)


def finish_replacing(folder: str) -> None:
    if not files.exists(files.join(folder, _PLAN)):
        return
    plan = json.loads(files.read_bytes(files.join(folder, _PLAN)))
    # The plan is only a file in the user's folder, so it may name nothing outside it.
    present, waiting = (set(files.names_below(files.join(folder, sub))) for sub in ("", NEW_RUN))
    for name in filter(present.__contains__, plan["delete"]):
        files.delete(files.join(folder, name))
    for name in filter(waiting.__contains__, plan["move"]):
        with suppress(FileNotFoundError):  # a reader may be helping
            files.move(files.join(folder, NEW_RUN, name), files.join(folder, name))
    files.delete_tree(files.join(folder, NEW_RUN))
