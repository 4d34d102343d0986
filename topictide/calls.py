"""From a function's keywords to a command line, and from the command's folder to a result."""

import argparse
import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, cast

from pipelines.cli.options import Parser
from topictide.quiet import quiet_libraries
from topictide.results import Result, locate, open_run
from topictide.tables import Data, input_paths
from transforms.errors import UserError

SomeResult = TypeVar("SomeResult", bound=Result)


class _TemporaryFolder:
    """Removed when nothing refers to it any more, or else when Python exits."""

    def __init__(self) -> None:
        self.path = tempfile.mkdtemp(prefix="topictide-")
        self.remove = weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


class _HeldPath(str):
    """Keeps its temporary folder, so that `lda(frame).folder` outlives the result."""

    holder: _TemporaryFolder

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)


def call(
    parser: Parser,
    run: Callable[[argparse.Namespace], str],
    data: Data,
    keywords: dict[str, Any],
    kind: type[SomeResult],
) -> SomeResult:
    """Run a command with these keywords as its options, and open its folder as that `kind`."""
    with quiet_libraries(), tempfile.TemporaryDirectory(prefix="topictide-") as inputs:
        staging, temporary = Path(inputs, "table.parquet"), None
        try:
            arguments = [f"--input={path}" for path in input_paths(data, staging)]
            options = parser.options(arguments + _arguments(parser, keywords, Path(inputs)))
            options.beam = _beam_flags(keywords["beam"], options.output)
            if not options.output and not keywords.get("resume"):
                temporary = _TemporaryFolder()
                options.output = temporary.path
            result = cast(SomeResult, open_run(run(options)))
        except BaseException as error:
            if temporary:
                temporary.remove()
            if not isinstance(error, UserError):
                raise
            message = str(error).replace(str(staging), "the table")
            raise UserError(reworded(message, parser, keywords)) from None
    if not temporary:
        return result
    folder, report = _HeldPath(result.folder), _HeldPath(result.report)
    folder.holder = report.holder = temporary
    return replace(result, folder=folder, report=report)


def _arguments(parser: Parser, keywords: dict[str, Any], scratch: Path) -> list[str]:
    arguments = []
    for name, value in keywords.items():
        flag = "--" + name.replace("_", "-")
        if value is None or name == "beam":
            continue
        if parser.get_default(name) is False:
            arguments += [flag] if value else []
        elif name == "stopwords" and not isinstance(value, str | os.PathLike):
            arguments.append(f"{flag}={_write_words(value, scratch / 'stopwords.txt')}")
        elif name == "topics":
            arguments.append(f"{flag}={','.join(_names(value))}")
        elif name in ("keep", "watch"):
            arguments += [f"{flag}={field}" for field in _names(value)]
        elif name == "text_field" and len(fields := _names(value)) > 1:
            quoted = (field.replace('"', '""') for field in fields)
            arguments.append(f"{flag}=" + ",".join(f'"{field}"' for field in quoted))
        elif name == "text_field":
            arguments += [f"{flag}={field}" for field in fields]
        elif name in ("output", "model", "stopwords"):
            arguments += [f"{flag}={locate(value)}"] if value else []
        else:
            arguments.append(f"{flag}={value}")
    return arguments


def _names(fields: object) -> list[str]:
    """One value or several, as text. A DataFrame's column may be called by a number."""
    is_several = isinstance(fields, Iterable) and not isinstance(fields, str)
    return list(map(str, cast(Iterable[object], fields) if is_several else [fields]))


def _write_words(words: Iterable[str], path: Path) -> Path:
    path.write_text("".join(f"{word}\n" for word in words), encoding="utf-8", errors="replace")
    return path


def _beam_flags(flags: Iterable[str], output: str | None) -> list[str]:
    if isinstance(flags, str):
        raise UserError('Give `beam` a list of options, such as ["--runner=FlinkRunner"].')
    flags = list(flags)
    if flags and not output:
        from pipelines.runner import Runner

        if not Runner(flags).is_local:
            raise UserError("A cluster's workers need a folder that they share. Give --output.")
    return flags


def reworded(message: str, parser: Parser, names: Collection[str]) -> str:
    """A command's message in a function's terms: `text_field` for --text-field."""

    def keyword(flag: re.Match[str]) -> str:
        name = "data" if flag[1] == "input" else flag[1].replace("-", "_")
        if name not in (*names, "data"):
            return flag[0]
        return f"`{name}=True`" if parser.get_default(name) is False else f"`{name}`"

    message = re.sub(
        r"See (topictide \w+ )?--help", f"See help({parser.prog.replace(' ', '.')})", message
    )
    return re.sub(r"(?:^argument |(?<![\w/'-]))--([a-z][a-z-]*)", keyword, message)
