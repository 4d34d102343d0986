"""The tables of docs/performance.md: python -m benchmarks.speed --data DIR [SECTION ...]

The peers come with the `benchmarks` extra. Run nothing else meanwhile.
"""

import os
import tempfile
from collections import deque
from functools import partial
from itertools import cycle, islice, product
from pathlib import Path
from time import process_time
from timeit import repeat
from unittest.mock import patch

from benchmarks import live
from benchmarks.data import data_parser, read_rows
from benchmarks.inputs import ever_changing, in_every_format, respaced, write_lines
from benchmarks.markdown import heading, row
from benchmarks.timing import pipeline, python
from transforms.output.datasets import read_dataset
from transforms.sources import ReadOptions, plan_splits, read_split

BIG_POSTS, RIVER_POSTS = 566_988, 50_000


class Benchmarks:
    def __init__(self, data: Path, scratch: Path) -> None:
        self.data, self.scratch = data, scratch
        self.big = self.path("covid_london_567k")
        self.small = {"stream": "events2012", "lda": "nsf_40k", "mfw": "sanad_14k"}

    def path(self, name: str) -> Path:
        return next(self.data.glob(f"*/{name}.jsonl.gz"))

    def first(self, name: str, count: int) -> Path:
        return write_lines(
            self.scratch / f"{name}-{count}.jsonl", read_rows(self.path(name), count)
        )

    def peers(self) -> None:
        heading("Work", "topictide", "Peer", "Times as fast")
        ours = pipeline("stream", self.big, repeats=5)
        river = python("-m", "benchmarks.stream_peer", self.big, "--limit", RIVER_POSTS, repeats=1)
        rate, peer_rate = BIG_POSTS / ours.seconds, RIVER_POSTS / river.seconds
        title, peer = "stream, `covid_london_567k`", f"river TextClust: {peer_rate:,.0f} posts/s"
        row(title, f"{ours}: {rate:,.0f} posts/s", peer, f"{rate / peer_rate:.0f}")
        abstracts = self.first("nsf_40k", 10_000)
        for topics in (20, 100):
            ours = pipeline("lda", abstracts, "--topics", topics, "--iterations", 1000)
            peer = python("-m", "benchmarks.lda_peer", abstracts, "--topics", topics, repeats=1)
            title = f"lda, 10,000 of `nsf_40k`, K = {topics}, 1,000 sweeps"
            row(title, ours, f"tomotopy: {peer}", f"{peer.seconds / ours.seconds:.1f}")
        news = self.path("sanad_14k")
        ours = pipeline("mfw", news, "--topics", 7)
        peer = python("-m", "benchmarks.mfw_peer", news, "--topics", 7, "--output", "{out}")
        row("mfw, `sanad_14k`", ours, f"scikit-learn: {peer}", f"{peer.seconds / ours.seconds:.1f}")

    def startup(self) -> None:
        heading("1,000 rows", "Whole process", "Beyond `import apache_beam`", "First run ever adds")
        bare = python("-c", "import apache_beam", repeats=5).seconds
        for name, data in self.small.items():
            source = self.first(data, 1_000)
            with patch.dict(os.environ, XDG_CACHE_HOME=str(self.scratch / f"cache-{name}")):
                cold = pipeline(name, source, repeats=1).seconds
                warm = pipeline(name, source, repeats=5)
            row(
                f"{name}, `{data}`",
                warm,
                f"{warm.seconds - bare:.2f} s",
                f"{cold - warm.seconds:.0f} s",
            )

    def scale(self) -> None:
        heading("Work", "Input", "Ten times the input", "Times as long")
        posts = list(read_rows(self.big))
        self._tenfold(
            "stream, 500,000 posts, newest first",
            "stream",
            [
                write_lines(
                    self.scratch / f"{count}.jsonl", respaced(islice(cycle(posts), count), -1.5)
                )
                for count in (500_000, 5_000_000)
            ],
        )
        self._tenfold(
            "lda, 4,000 of `nsf_40k`", "lda", [self.first("nsf_40k", n) for n in (4_000, 40_000)]
        )
        self._tenfold(
            "mfw, 4,000 of `nsf_40k`", "mfw", [self.first("nsf_40k", n) for n in (4_000, 40_000)]
        )

    def _tenfold(self, title: str, name: str, sources: list[Path]) -> None:
        small, large = (pipeline(name, source) for source in sources)
        row(title, small, large, f"{large.seconds / small.seconds:.1f}")
        for source in sources:
            source.unlink()

    def corpus_options(self) -> None:
        heading("Options", "Documents", "CPU time", "For ten times as many", "Times as long")
        grouped = ("--by", "group", "--keep", "label")
        for count, name, *flags in [
            (2_000, "lda", "--topics", "10,20,40"),
            (4_000, "lda", "--topics", "10", "--iterations", "50", *grouped),
            (2_000, "mfw", "--subtopics", "5"),
            (4_000, "mfw", *grouped),
        ]:
            costs = []
            for size in (count, 10 * count):
                rows = enumerate(read_rows(self.path("nsf_40k"), size))
                in_tens = (document | {"group": f"g{number // 10}"} for number, document in rows)
                source = write_lines(self.scratch / "grouped.jsonl", in_tens)
                costs.append(pipeline(name, source, *flags, repeats=1).cpu_seconds)
            times = (f"{cost:.1f} s" for cost in costs)
            row(f"{name} `{' '.join(flags)}`", f"{count:,}", *times, f"{costs[1] / costs[0]:.1f}")

    def streams(self) -> None:
        heading("Stream", "Options", "Posts", "Whole process", "Posts a second")
        plain = write_lines(self.scratch / "plain.jsonl", read_rows(self.big))
        dense = write_lines(
            self.scratch / "dense.jsonl", respaced(read_rows(self.big), 3_600 / BIG_POSTS)
        )
        invented = write_lines(self.scratch / "invented.jsonl", respaced(ever_changing(500_000), 1))
        mixed = self.path("multilingual_13min")
        few = enumerate(respaced(read_rows(self.big, 40_000), 600))
        sparse = write_lines(self.scratch / "few.jsonl", (p | {"place": n % 900} for n, p in few))
        for title, count, source, flags in [
            ("`covid_london_567k`, not compressed", BIG_POSTS, plain, ""),
            ("The same", BIG_POSTS, plain, "--timeslot 1h"),
            ("The same", BIG_POSTS, plain, "--preset paper-covid"),
            ("The same, squeezed into one hour", BIG_POSTS, dense, ""),
            ("The same", BIG_POSTS, dense, "--timeslot 1h --window 1h"),
            ("The same", BIG_POSTS, dense, "--preset paper-covid"),
            ("Its first posts, ten minutes apart, from 900 places", 40_000, sparse, ""),
            ("The same", 40_000, sparse, "--timeslot 1m"),
            ("The same", 40_000, sparse, "--key-field place"),
            ("Invented posts whose words keep changing", 500_000, invented, ""),
            ("`multilingual_13min`", 23_541, mixed, ""),
            ("The same", 23_541, mixed, "--key-field lang"),
        ]:
            cost = pipeline("stream", source, *flags.split())
            row(title, flags and f"`{flags}`", f"{count:,}", cost, f"{count / cost.seconds:,.0f}")

    def interfaces(self) -> None:
        heading("Interface", "1,000 rows", "566,988 posts or 40,000 documents")
        posts = [self.first("covid_london_567k", count) for count in (1_000, BIG_POSTS)]
        documents = [self.first("nsf_40k", count) for count in (1_000, 40_000)]
        row(
            "stream, a pipe", *(pipeline("stream", "-", "--timeslot", "1d", stdin=p) for p in posts)
        )
        for name, sources in (("stream", posts), ("lda", documents), ("mfw", documents)):
            call = (
                "import sys, topictide, pyarrow.json; table = pyarrow.json.read_json(sys.argv[1]);"
            )
            call += f"topictide.{name}(table, output=sys.argv[2]).assignments"
            row(f"`topictide.{name}(table)`", *(python("-c", call, s, "{out}") for s in sources))
            runs = [self.scratch / f"{name}-{source.stem}" for source in sources]
            for source, folder in zip(sources, runs, strict=True):
                pipeline(name, source, output=folder, repeats=1)
            row(f"report, of {name}", *(python("-m", "pipelines.report", run) for run in runs))
            if name != "stream":
                row(f"{name} `--model`", *(pipeline(name, s, "--model", runs[1]) for s in sources))
        scored = zip(runs, documents, strict=True)
        row(
            "evaluate `--labels`",
            *(python("-m", "pipelines.evaluate", r, "--labels", s) for r, s in scored),
        )

    def formats(self) -> None:
        """Per byte after any decompression. Parquet and xlsx count as the JSON Lines they hold."""
        heading("Format, 124,374 posts", "CPU time of reading", "Per byte")
        paths = in_every_format(self.scratch, list(read_rows(self.path("covid_london_33days"))))
        options, plain = ReadOptions(timed=True), None

        def read(path: Path) -> None:
            for split in plan_splits([str(path)], options):
                deque(read_split(split, options), 0)

        for title, path in paths.items():
            seconds = min(repeat(partial(read, path), timer=process_time, number=1, repeat=3))
            is_text = path.suffix in (".jsonl", ".json", ".csv", ".tsv")
            per_byte = seconds / (path if is_text else paths["JSON Lines"]).stat().st_size
            plain = plain or per_byte
            row(title, f"{seconds:.2f} s", f"{per_byte / plain:.1f}")

    def exports(self) -> None:
        """The table of docs/export.md, in CPU seconds."""
        heading("Options", "CSV, 57,000 posts", "CSV, 567,000", "xlsx, 57,000", "xlsx, 567,000")
        tenth = write_lines(self.scratch / "tenth.jsonl", islice(read_rows(self.big), 0, None, 10))
        largest = {}  # each run's largest story
        for source in (tenth, self.big):
            run = self.scratch / f"run-{source.stem}"
            pipeline("stream", source, output=run, repeats=1)
            stories = read_dataset(str(run), "stories").sort_by([("size", "descending")])
            largest[run] = stories["topic_id"][0]
        for title, flags in {
            "None": "",
            "`--topic` of the largest story": "--topic {}",
            "`--match furlough`": "--match furlough",
            "`--table posts`": "--table posts",
        }.items():
            cells = []
            for ending, (run, story) in product(("csv", "xlsx"), largest.items()):
                arguments = run, "--output", f"{{out}}.{ending}", *flags.format(story).split()
                cost = python("-m", "pipelines.export", *arguments, repeats=1)
                cells.append(f"{cost.cpu_seconds:.1f}")
            row(title, *cells)

    def live(self) -> None:
        live.delay(self.scratch, list(read_rows(self.big, 122_000)))


SECTIONS = (
    "peers",
    "startup",
    "scale",
    "corpus_options",
    "streams",
    "interfaces",
    "formats",
    "exports",
    "live",
)


def main() -> None:
    parser = data_parser(__doc__, "streams/ and corpora/")
    parser.add_argument("sections", nargs="*", default=SECTIONS, help=", ".join(SECTIONS))
    options = parser.parse_args()
    for section in options.sections:
        with tempfile.TemporaryDirectory() as scratch:
            getattr(Benchmarks(options.data, Path(scratch)), section)()


if __name__ == "__main__":
    main()
