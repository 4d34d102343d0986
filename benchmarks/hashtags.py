"""How often hashtags are split as people split them: python -m benchmarks.hashtags --data DIR"""

import re
from pathlib import Path

from benchmarks.data import data_parser
from benchmarks.markdown import heading, row
from transforms.text.hashtags import split_hashtags

SETS = ("stan_large_train", "stan_large_dev", "boun_dev")


def comparable(words: str) -> tuple[str, ...]:
    """A split by its letters and digits only, without case."""
    return tuple(re.sub(r"[^\w ]|_", "", words.lower()).split())


def accuracy(path: Path) -> tuple[int, float]:
    """The number of tags in a table of tags and accepted splits, and the share split right."""
    rows = [line.split("\t") for line in path.read_text("utf-8").splitlines()[1:]]
    splits = split_hashtags([tag for tag, _ in rows])
    right = sum(
        comparable(split) in map(comparable, accepted.split("|"))
        for split, (_, accepted) in zip(splits, rows, strict=True)
    )
    return len(rows), right / len(rows)


def main() -> None:
    parser = data_parser(__doc__, "hashtags/")
    folder = parser.parse_args().data / "hashtags"
    heading("Set", "Hashtags", "Right")
    for name in SETS:
        count, share = accuracy(folder / f"{name}.tsv")
        row(f"`{name}`", f"{count:,}", f"{share:.1%}")


if __name__ == "__main__":
    main()
