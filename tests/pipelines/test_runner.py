import ctypes
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import apache_beam as beam
import grpc
import pytest
from apache_beam.portability.api import beam_job_api_pb2 as jobs
from apache_beam.portability.api import beam_job_api_pb2_grpc as services

from pipelines import stream
from pipelines.runner import Runner
from tests.runners.helper import posts, write_lines


class RefusingJobServer(services.JobServiceServicer):
    """Defines two options, as Flink's does, and notes those of the job that it then refuses."""

    def DescribePipelineOptions(self, request, context):
        names, whole = (
            ["checkpointing_interval", "max_bundle_size"],
            jobs.PipelineOptionType.INTEGER,
        )
        options = [jobs.PipelineOptionDescriptor(name=name, type=whole) for name in names]
        return jobs.DescribePipelineOptionsResponse(options=options)

    def Prepare(self, request, context):
        self.options = dict(request.pipeline_options)
        context.abort(grpc.StatusCode.UNAVAILABLE, "No free slot")


def test_a_job_servers_own_options_reach_it(tmp_path, capsys):
    server, service = grpc.server(ThreadPoolExecutor(1)), RefusingJobServer()
    services.add_JobServiceServicer_to_server(service, server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    flags = f"--runner=PortableRunner --job_endpoint=127.0.0.1:{port} --environment_type=LOOPBACK "
    flags += f"--checkpointing_interval=5000 --max_bundle_size 7 --output {tmp_path / 'run'}"
    try:
        assert stream.main(["--input", write_lines(tmp_path / "posts", posts()), *flags.split()])
    finally:
        server.stop(None)
    assert service.options["beam:option:checkpointing_interval:v1"] == "5000"
    assert service.options["beam:option:max_bundle_size:v1"] == "7"
    assert "error: Could not start the job: No free slot." in capsys.readouterr().err
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--dask_client_address=head:8786", "--dask_client_address is for Dask"),
        ("--max_bundle_size=7", "nor Beam knows --max_bundle_size"),
        ("--runner=PortableRunner --topcs 5", "nor Beam knows --topcs"),
        ("--runner=PortableRunner --key-feld lang", "nor Beam knows --key-feld"),
        ("--runner=PortableRunner --max_bundle_size=7 8", "nor Beam knows 8"),
        ("--runner=PortableRunner --key_field lang", "--key_field is written --key-field"),
    ],
)
def test_a_mistyped_option_is_not_left_to_a_job_server(flags, message, tmp_path, capsys):
    assert stream.main(["--input", "posts", "--output", str(tmp_path), *flags.split()]) == 2
    assert message in capsys.readouterr().err


def _interrupt_in_callback(_):
    ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))()
    for _ in range(1_000):
        time.sleep(0.01)
    raise TimeoutError


def test_ctrl_c_that_lands_in_a_c_callback_still_ends_a_local_run(capsys):
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), Runner([]).pipeline() as pipeline:
            pipeline | beam.Impulse() | beam.Map(_interrupt_in_callback)
    finally:
        signal.signal(signal.SIGINT, usual)
    assert capsys.readouterr().err == ""
