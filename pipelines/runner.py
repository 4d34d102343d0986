"""Choose a Beam runner from the options that the command did not know, and run a graph on it."""

import argparse
import re
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

import apache_beam as beam
from apache_beam.options.pipeline_options import DirectOptions, PipelineOptions, StandardOptions
from apache_beam.runners.portability.fn_api_runner.fn_runner import FnApiRunner

from transforms.errors import UserError

_LOCAL_RUNNERS = {"direct", "switchingdirect", "fnapi"}
# A distributed runner hands back a worker's exception only as text.
_RELAYED = {
    r"transforms\.errors\.UserError: (.+)": "{}",
    r"Error: \[Errno \d+\] (.+)": "A worker failed: {}. Give paths that all workers can use.",
    r"ModuleNotFoundError: (.+)": "A worker failed: {}. Install topictide on every worker.",
}
_STEP_SUFFIX = re.compile(r" \[while running .*", re.S)


class Runner:
    """Beam's options, checked."""

    def __init__(self, flags: Sequence[str]) -> None:
        self._flags = list(flags)
        self.is_local = True
        if flags:
            _refuse_unknown(flags)
            options = PipelineOptions(self._flags)
            name = options.view_as(StandardOptions).runner or "direct"
            self.is_local = name.lower().removesuffix("runner") in _LOCAL_RUNNERS
            direct = options.view_as(DirectOptions)
            if direct.direct_running_mode != "in_memory" or direct.direct_num_workers != 1:
                raise UserError(
                    "Beam's local runner can lose rows with several workers. Leave out "
                    "--direct_running_mode and --direct_num_workers: one worker uses every core."
                )

    @contextmanager
    def pipeline(self) -> Iterator[beam.Pipeline]:
        """A pipeline that runs to its end when the block does."""
        # DirectRunner would first try to download Prism, so its own engine is named.
        runner = FnApiRunner() if self.is_local else None
        try:
            pipeline = beam.Pipeline(runner, PipelineOptions(self._flags))
        except ValueError as error:
            raise UserError(f"Beam refuses its options: {_first_line(error)}") from None
        try:
            yield pipeline
            if self.is_local:
                with _lost_interrupts_repeated():
                    pipeline.run().wait_until_finish()
            else:
                _run_remotely(pipeline)
        except BaseException as error:
            raise _as_mistake(error) or error from None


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


def _run_remotely(pipeline: beam.Pipeline) -> None:
    try:
        job = pipeline.run()
    except Exception as error:
        cause = _first_line(error) or "the job server does not answer"
        raise UserError(
            f"Could not start the job: {cause}. Check --runner and its options."
        ) from None
    try:
        with _interruptible():
            job.wait_until_finish()
    except KeyboardInterrupt:
        # Left alone, it would go on writing to a folder that is about to be tidied.
        with suppress(Exception):
            job.cancel()
        raise


@contextmanager
def _interruptible() -> Iterator[None]:
    """A remote job has no clean stop to ask for, so Ctrl-C and SIGTERM interrupt at once."""
    with ExitStack() as undo:
        if threading.current_thread() is threading.main_thread():
            for kind in (signal.SIGINT, signal.SIGTERM):
                undo.callback(signal.signal, kind, signal.signal(kind, signal.default_int_handler))
        yield


def _first_line(error: Exception) -> str:
    text = error.details() if hasattr(error, "details") else str(error)  # as gRPC's errors have
    return text.strip().partition("\n")[0].rstrip(".")


def _as_mistake(error: BaseException | None) -> BaseException | None:
    """The mistake, refusal by the system or Ctrl-C that made a step fail, if that was the cause."""
    while error:
        if isinstance(error, UserError):
            return UserError(_STEP_SUFFIX.sub("", str(error)))
        if isinstance(error, KeyboardInterrupt) or (isinstance(error, OSError) and error.strerror):
            return error
        for pattern, message in _RELAYED.items():
            if relayed := re.search(pattern, str(error), re.M):
                return UserError(message.format(_STEP_SUFFIX.sub("", relayed[1])))
        error = error.__cause__ or error.__context__
    return None


def _refuse_unknown(flags: Sequence[str]) -> None:
    """Beam itself only logs the options that it does not know."""

    def check(parser: argparse.ArgumentParser) -> None:
        parser.exit_on_error = False
        try:
            _, unknown = parser.parse_known_args(flags)
        except argparse.ArgumentError as error:
            raise UserError(f"{error}.") from None
        if unknown:
            raise UserError(f"Neither topictide nor Beam knows {unknown[0]}. See --help.")

    PipelineOptions([]).get_all_options(add_extra_args_fn=check)
