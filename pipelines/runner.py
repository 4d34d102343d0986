"""Choose a Beam runner from the options that the command did not know, and run a graph on it."""

import argparse
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from pipelines.failures import as_mistake, first_line
from transforms import files
from transforms.errors import UserError

# Beam takes a second to import, which a run with none of its options spends on its input.
if TYPE_CHECKING:
    import apache_beam as beam
    from apache_beam.runners.runner import PipelineRunner

_LOCAL_RUNNERS = {"direct", "switchingdirect", "fnapi"}


class Runner:
    """Beam's options, checked. From here on they also say how to reach S3 and other stores.

    `server_options` are those that Beam does not know, and that a job server may define.
    """

    def __init__(self, flags: Sequence[str]) -> None:
        self.flags = list(flags)
        self.name = "direct"
        self.server_options: list[str] = []
        self.given: dict[str, object] = {}
        if flags:
            self._check()
        files.use_beam_options(self.given)

    @property
    def is_local(self) -> bool:
        return self.name in _LOCAL_RUNNERS

    def new_pipeline(
        self, engine: "PipelineRunner | None" = None, more_flags: Sequence[str] = ()
    ) -> "beam.Pipeline":
        import apache_beam as beam
        from apache_beam.options.pipeline_options import PipelineOptions

        try:
            return beam.Pipeline(engine, PipelineOptions([*self.flags, *more_flags]))
        except ValueError as error:
            raise UserError(f"Beam refuses its options: {first_line(error)}") from None

    @contextmanager
    def pipeline(self) -> Iterator["beam.Pipeline"]:
        """A pipeline that runs in this process, to its end, when the block ends."""
        from apache_beam.runners.portability.fn_api_runner.fn_runner import FnApiRunner

        # DirectRunner would first try to download Prism, so its own engine is named.
        pipeline = self.new_pipeline(FnApiRunner())
        try:
            yield pipeline
            with _lost_interrupts_repeated():
                pipeline.run().wait_until_finish()
        except BaseException as error:
            raise as_mistake(error) or error from None

    def _check(self) -> None:
        from apache_beam.options.pipeline_options import (
            DirectOptions,
            PipelineOptions,
            StandardOptions,
        )

        _unknown(self.flags)  # refuses a bad value, at which Beam would print its usage and exit
        named = PipelineOptions(self.flags).view_as(StandardOptions).runner or "direct"
        self.name = named.rpartition(".")[2].lower().removesuffix("runner")
        if self.name == "dask":
            if not find_spec("distributed"):
                raise UserError("DaskRunner needs Dask. Install topictide's extra [dask].")
            import apache_beam.runners.dask.dask_runner  # noqa: F401 (defines its options)
        elif for_dask := [flag for flag in self.flags if flag.startswith("--dask_")]:
            raise UserError(
                f"{for_dask[0].partition('=')[0]} is for Dask. Add --runner=DaskRunner."
            )
        self._take_server_options(_unknown(self.flags))
        options = PipelineOptions(self.flags)
        direct = options.view_as(DirectOptions)
        if direct.direct_running_mode != "in_memory" or direct.direct_num_workers != 1:
            raise UserError(
                "Beam's local runner can lose rows with several workers. Leave out "
                "--direct_running_mode and --direct_num_workers: one worker uses every core."
            )
        self.given = options.get_all_options(drop_default=True)

    def _take_server_options(self, unknown: Sequence[str]) -> None:
        """Beam itself only logs what it does not know. A server's options are written like_this."""
        has_server, awaits_value = not self.is_local and self.name != "dask", False
        for word in unknown:
            name, equals, _ = word.partition("=")
            if has_server and name.startswith("--") and "_" in name and name[2:].isidentifier():
                self.server_options.append(name)
                awaits_value = not equals
            elif awaits_value and not word.startswith("--"):
                awaits_value = False
            else:
                raise UserError(f"Neither topictide nor Beam knows {name}. See --help.")


def _unknown(flags: Sequence[str]) -> list[str]:
    from apache_beam.options.pipeline_options import PipelineOptions

    unknown: list[str] = []

    def parse(parser: argparse.ArgumentParser) -> None:
        parser.exit_on_error = False
        try:
            unknown.extend(parser.parse_known_args(flags)[1])
        except argparse.ArgumentError as error:
            raise UserError(f"{error}.") from None

    PipelineOptions([]).get_all_options(add_extra_args_fn=parse)
    return unknown


@contextmanager
def _lost_interrupts_repeated() -> Iterator[None]:
    """Ctrl-C during compilation lands in a callback of LLVM's, where Python prints and drops it."""
    usual = sys.unraisablehook
    repeats: list[threading.Timer] = []

    def hear(lost: "sys.UnraisableHookArgs") -> None:
        if isinstance(lost.exc_value, KeyboardInterrupt):
            repeats.append(threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]))
            repeats[-1].start()
        else:
            usual(lost)

    sys.unraisablehook = hear
    try:
        yield
    finally:
        sys.unraisablehook = usual
        if repeats:  # whatever else went wrong came of the broken callback
            repeats[-1].cancel()
            raise KeyboardInterrupt
