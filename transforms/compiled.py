"""The decorator for compiled kernels, and where their machine code is kept."""

import atexit
import hashlib
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from platformdirs import user_cache_path

from transforms.feedback import log

Function = TypeVar("Function", bound=Callable[..., Any])

# The project's only use of options that numba does not document. test_compiled.py watches them.
_LEAN = {"_nrt": False}
_NO_ENTRY_FROM_PYTHON = {"no_cfunc_wrapper": True, "no_cpython_wrapper": True}
_FROM_IMPORT = r"^from ([\w.]+) import (\([^)]*\)|.*)"


def _cache_folder() -> Path:
    """The user's cache folder or, with a home that cannot be written, a private temporary one."""
    with suppress(OSError, RuntimeError):
        usual = user_cache_path("topictide", ensure_exists=True)
        if os.access(usual, os.W_OK):
            return usual
    # numba unpickles what it finds there, so nobody else may have made or be able to fill it.
    with suppress(OSError, AttributeError):
        private = Path(tempfile.gettempdir(), f"topictide-cache-{os.getuid()}")
        private.mkdir(0o700, exist_ok=True)
        about = private.lstat()
        if about.st_uid == os.getuid() and about.st_mode & ~stat.S_ISGID == stat.S_IFDIR | 0o700:
            return private
    passing = tempfile.mkdtemp(prefix="topictide-cache-")
    atexit.register(shutil.rmtree, passing, ignore_errors=True)
    return Path(passing)


CACHE_FOLDER = _cache_folder()


def kernel(function: Function) -> Function:
    """Compile a function on first use, release the GIL in it, and keep the result on disk."""
    return kernel_with()(function)


def lean_kernel(function: Function) -> Function:
    """A kernel that allocates nothing. Counting references to its arrays would double its time."""
    return kernel_with(**_LEAN)(function)


def inner_kernel(function: Function) -> Function:
    """A lean kernel that only other kernels call. It compiles faster, and into its callers."""
    return kernel_with(**_LEAN, **_NO_ENTRY_FROM_PYTHON, forceinline=True)(function)


def kernel_with(**options: object) -> Callable[[Function], Function]:
    """`kernel` with further numba options, such as `inline="always"`."""

    def decorate(function: Function) -> Function:
        usual_folder = numba.config.CACHE_DIR
        edition = _edition(function.__module__, Path(function.__code__.co_filename))
        numba.config.CACHE_DIR = str(Path(usual_folder or CACHE_FOLDER) / edition)
        try:
            compiled = numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)
        finally:
            numba.config.CACHE_DIR = usual_folder
        return cast(Function, compiled)

    return decorate


def is_cached(compiled: Callable[..., object]) -> bool:
    """Whether an earlier process has compiled a kernel's module, or some of it."""
    return any(Path(compiled.stats.cache_path).glob("*"))  # type: ignore[attr-defined]


def cache_environment() -> dict[str, str]:
    """The variables with which another process shares this one's machine code."""
    return {"NUMBA_CACHE_DIR": str(numba.config.CACHE_DIR or CACHE_FOLDER)}


@cache
def _edition(module: str, path: Path) -> str:
    """Name all the source that a module's kernels can read: its own, and all that it imports.

    numba alone misses a change to a constant or a callee in another file.
    """
    root, found, unread = path.parents[module.count(".")], {module}, [module]
    while unread:
        imports = _source(root, unread.pop())[1] - found
        found |= imports
        unread += imports
    digest = hashlib.sha256(b"".join(_source(root, name)[0] for name in sorted(found)))
    checked = "-checked" if numba.config.BOUNDSCHECK else ""
    return f"{path.stem}-{digest.hexdigest()[:12]}{checked}"


@cache
def _source(root: Path, module: str) -> tuple[bytes, frozenset[str]]:
    """A hash of a module below `root`, and every name in its imports that may be a module."""
    stem = root.joinpath(*module.split("."))
    for path in (stem.with_suffix(".py"), stem / "__init__.py"):
        with suppress(OSError):
            source = path.read_text("utf-8")
            names = set(re.findall(r"^import ([\w.]+)", source, re.M))
            for origin, members in re.findall(_FROM_IMPORT, source, re.M):
                names.add(origin)
                if root.joinpath(*origin.split(".")).is_dir():
                    names.update(f"{origin}.{member}" for member in re.findall(r"\w+", members))
            return hashlib.sha256(source.encode()).digest(), frozenset(names)
    return b"", frozenset()


class _CompileNotice(event.Listener):
    given = False

    def on_start(self, _: event.Event) -> None:
        if not self.given:
            self.given = True
            log.info("Compiling for this machine. Later runs skip this step.")

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
