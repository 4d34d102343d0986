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

from tests.servers.kafka import KafkaBroker
from tests.servers.prism import Prism


def main():
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as running:
        folder = Path(running.enter_context(tempfile.TemporaryDirectory(prefix="topictide-")))
        kafka = KafkaBroker(folder / "kafka", os.environ["TOPICTIDE_TEST_KAFKA_JARS"])
        prism = Prism(folder / "prism", os.environ["TOPICTIDE_TEST_PRISM_BINARY"])
        for server in (kafka, prism):
            running.enter_context(server)
        os.environ["TOPICTIDE_TEST_KAFKA"] = kafka.address
        os.environ.setdefault("TOPICTIDE_TEST_RUNNER", shlex.join(prism.flags))
        return pytest.main(["-m", "server", "-rs", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
