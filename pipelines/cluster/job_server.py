"""Jobs on a runner that has a job server, such as Prism or Flink."""

from contextlib import suppress

import apache_beam as beam
import grpc

from pipelines.failures import first_line, worker_failure
from pipelines.runner import Runner
from transforms.errors import UserError
from transforms.feedback import log, report_progress


class JobServer:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        if runner.server_options:
            names = ", ".join(runner.server_options)
            log.info(f"Passed on to the job server, which takes those that it defines: {names}.")

    def new_pipeline(self) -> beam.Pipeline:
        return self._runner.new_pipeline()

    def run(self, pipeline: beam.Pipeline, title: str) -> None:
        report_progress(title, 0, None)
        try:
            job = pipeline.run()
        except Exception as error:
            cause = first_line(error) or "the job server does not answer"
            raise UserError(
                f"Could not start the job: {cause}. Check --runner and its options."
            ) from None
        try:
            job.wait_until_finish()
        except KeyboardInterrupt:
            # Left alone, it would go on writing to a folder that is about to be tidied.
            with suppress(Exception):
                job.cancel()
            raise
        except grpc.RpcError as error:
            raise UserError(
                f"Lost the job server: {first_line(error)}. Start it, and run again."
            ) from None
        except Exception as error:
            raise worker_failure(str(error)) from None
        report_progress(title, 1, 1)
