"""The options that the three pipelines share. Nothing heavy is imported, so `--help` is quick."""

import argparse
import math
import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import NoReturn

from transforms.errors import UserError
from transforms.version import VERSION


class Parser(argparse.ArgumentParser):
    """Reports a mistake as a `UserError`, and ends its help with an example."""

    def __init__(self, command: str, description: str, example: str) -> None:
        super().__init__(
            prog=f"topictide {command}",
            description=description,
            epilog=f"example:\n  topictide {command} {example}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        self.add_argument("--version", action="version", version=f"topictide {VERSION}")

    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. See {self.prog} --help.")

    def options(self, arguments: Sequence[str] | None) -> argparse.Namespace:
        """Parse a command line. A pipeline keeps the options it does not know for Beam."""
        if self.get_default("beam") is None:
            return self.parse_args(arguments)
        options, unknown = self.parse_known_args(arguments)
        for name in (word.partition("=")[0] for word in unknown if word.startswith("--")):
            # A job server would be left to ignore it.
            if "_" in name and name[2:].replace("-", "_") in vars(options):
                self.error(f"{name} is written {name.replace('_', '-')}")
        options.beam = unknown
        return options


class PipelineParser(Parser):
    """A pipeline adds its own options to the groups `reading`, `writing` and `method`."""

    def __init__(self, command: str, description: str, example: str) -> None:
        super().__init__(command, description, example)
        self.usage = "%(prog)s --input PATH [PATH ...] [options] [Beam's options]"
        self.set_defaults(beam=[])
        self.reading = self.add_argument_group("input")
        self.writing = self.add_argument_group("output")
        self.method = self.add_argument_group("method")

        add = self.reading.add_argument
        add(
            "--input",
            required=True,
            nargs="+",
            action="extend",
            metavar="PATH",
            help="files, globs or folders, local or on a Beam file system",
        )
        add("--id-field", metavar="NAME", help="the field of the id (default: recognised)")
        add(
            "--text-field",
            metavar="NAME[,NAME]",
            help="the field of the text, or several to join (default: recognised)",
        )
        add("--author-field", metavar="NAME", help="the field of the author (default: recognised)")
        add("--encoding", metavar="NAME", help="the files' encoding (default: utf-8)")
        add("--language", metavar="CODE", help="such as en or ar (default: found for each text)")
        add("--stopwords", metavar="FILE", help="further words to ignore, one a line")
        add(
            "--arabic-stemmer",
            metavar="NAME",
            help="lexicon, light, snowball, isri, arlstem or arlstem2 (default: lexicon)",
        )

        add = self.writing.add_argument
        add("--output", metavar="DIR", help="(default: a new dated folder under out/)")
        add("--overwrite", action="store_true", help="replace an earlier run in that folder")
        add(
            "--keep",
            nargs="+",
            action=_AddNames,
            metavar="NAME",
            help="fields of the input to carry into assignments/",
        )
        add("--with-terms", action="store_true", help="add each row's terms to assignments/")

        self.method.add_argument(
            "--seed", type=whole_number(0, 2**32 - 1), metavar="N", help="(default: 0)"
        )


class _AddNames(argparse.Action):
    """Takes `a b` or `a,b`. A comma before a space is part of a name, as in "Age, in years"."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        options: argparse.Namespace,
        values: Sequence[str] | None,
        option_string: str | None = None,
    ) -> None:
        names = [name for value in values or () for name in re.split(",(?! )", value) if name]
        setattr(options, self.dest, [*(getattr(options, self.dest) or ()), *names])


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(
                f"{text!r} is not a whole number from {least:,} to {most:,}"
            )
        return int(text)

    return parse


def number(least: float, most: float = math.inf) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not (math.isfinite(value) and least <= value <= most):
            bounds = f"from {least:g} to {most:g}" if most < math.inf else f"of {least:g} or more"
            raise argparse.ArgumentTypeError(f"{text!r} is not a number {bounds}")
        return value

    return parse


def utc_time(text: str) -> datetime:
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a time like 2024-05-18T14:30") from None
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
