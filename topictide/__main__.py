"""The `topictide` command, which hands its arguments to a module of `pipelines`."""

import sys
from difflib import get_close_matches
from importlib import import_module

from topictide import __version__

COMMANDS = {
    "stream": "find the topics of each timeslot in a file or a live feed of posts",
    "lda": "find the topics of a corpus by LDA, labelled by frequent itemsets",
    "mfw": "cluster documents, labelled by maximal frequent wordsets",
    "evaluate": "score a run against known topics or labels",
    "report": "make a run's report.html again",
    "export": "write a run's stories, topics or posts as CSV or xlsx",
}
_LISTED = "\n".join(f"  {name:<10}  {purpose}" for name, purpose in COMMANDS.items())
_HELP = f"""usage: topictide COMMAND [options]

Find what people are talking about in posts and documents.

commands:
{_LISTED}

options:
  -h, --help  show this help; `topictide COMMAND --help` shows a command's
  --version   show the version

example:
  topictide stream --input tweets.jsonl --timeslot 1h"""


def main() -> int:
    """Run `sys.argv`, and return the process's exit status."""
    match sys.argv[1:]:
        case [command, *arguments] if command in COMMANDS:
            return _run(command, arguments)
        case ["help" | "-h" | "--help", command] if command in COMMANDS:
            return _run(command, ["--help"])
        case ["help" | "-h" | "--help", *_]:
            print(_HELP)
            return 0
        case ["--version", *_]:
            print(f"topictide {__version__}")
            return 0
        case [unknown, *_]:
            close = get_close_matches(unknown.lower(), COMMANDS, 1)
            remedy = f"Did you mean {close[0]}?" if close else f"Start with {', '.join(COMMANDS)}."
            print(f"error: {unknown!r} is not a command. {remedy} See --help.", file=sys.stderr)
        case _:
            print(_HELP, file=sys.stderr)
    return 2


def _run(command: str, arguments: list[str]) -> int:
    # A command that reads sys.argv itself knows that the process is its own, and tunes it.
    sys.argv[1:] = arguments
    return import_module(f"pipelines.{command}").main()


if __name__ == "__main__":
    sys.exit(main())
