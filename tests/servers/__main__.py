"""Start the servers that the tests share, run the tests that need a server, and stop them.

`.ci/cluster` says where the servers' programs are. Arguments go to pytest.
"""

import os
import shlex
import signal
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

import conftest  # noqa: F401 (so that the workers use the kernels that the tests compile)
from tests.servers.dask import DaskScheduler, DaskWorker
from tests.servers.kafka import KafkaBroker
from tests.servers.prism import Prism
from tests.servers.s3 import MotoS3, aws_environment


def main():
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as running:
        folder = Path(running.enter_context(tempfile.TemporaryDirectory(prefix="topictide-")))
        s3 = MotoS3(folder / "s3")
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            del os.environ[name]
        os.environ.update(aws_environment(s3.endpoint))
        kafka = KafkaBroker(folder / "kafka", os.environ["TOPICTIDE_TEST_KAFKA_JARS"])
        prism = Prism(folder / "prism", os.environ["TOPICTIDE_TEST_PRISM_BINARY"])
        scheduler = DaskScheduler(folder / "scheduler")
        workers = [DaskWorker(folder / f"worker-{number}", scheduler) for number in range(2)]
        servers = [s3, kafka, prism, scheduler, *workers]
        for server in servers:
            running.callback(server.kill)
            server.start(wait=False)
        for server in servers:
            server.wait_until_ready()
        os.environ["TOPICTIDE_TEST_S3"] = s3.endpoint
        os.environ["TOPICTIDE_TEST_KAFKA"] = kafka.address
        os.environ["TOPICTIDE_TEST_DASK"] = shlex.join(scheduler.flags)
        os.environ.setdefault("TOPICTIDE_TEST_RUNNER", shlex.join(prism.flags))
        return pytest.main(["-m", "server", "-rs", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
