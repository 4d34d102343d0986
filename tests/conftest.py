"""Fixtures for the tests that need a server, which `./run_local.sh test-cluster` runs.

A test that uses one of them gets the mark `server`, and is skipped where there is no such server.
"""

import os
import shlex
import uuid

import pytest

from tests.servers.kafka import KafkaBroker
from tests.servers.prism import Prism


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "server_setting" in getattr(item, "fixturenames", ()):
            item.add_marker("server")


@pytest.fixture(scope="session")
def server_setting():
    """Gives the environment variable TOPICTIDE_TEST_ + a name, or skips the test."""

    def setting(name):
        value = os.environ.get(f"TOPICTIDE_TEST_{name}")
        return value or pytest.skip("needs a server: ./run_local.sh test-cluster")

    return setting


@pytest.fixture
def runner_flags(server_setting):
    """Beam's options for a job server: Prism, or the one that TOPICTIDE_TEST_RUNNER names."""
    return shlex.split(server_setting("RUNNER"))


@pytest.fixture
def dask_flags(server_setting):
    """Beam's options for a Dask cluster of two workers."""
    return shlex.split(server_setting("DASK"))


@pytest.fixture(params=["RUNNER", "DASK"], ids=["job-server", "dask"])
def cluster_flags(request, server_setting):
    """Each of those two in turn."""
    return shlex.split(server_setting(request.param))


@pytest.fixture
def prism(server_setting, tmp_path_factory):
    """A running `Prism` of the test's own, to break."""
    with Prism(tmp_path_factory.mktemp("prism"), server_setting("PRISM_BINARY")) as server:
        yield server


@pytest.fixture
def bucket(server_setting):
    """s3://NAME of a new bucket. The AWS variables of the environment lead to its server."""
    endpoint, name = server_setting("S3"), uuid.uuid4().hex
    import boto3

    boto3.client("s3", endpoint_url=endpoint).create_bucket(Bucket=name)
    return f"s3://{name}"


@pytest.fixture
def kafka_address(server_setting):
    """HOST:PORT of the broker that all tests share."""
    return server_setting("KAFKA")


@pytest.fixture
def kafka_broker(server_setting, tmp_path_factory):
    """A running `KafkaBroker` of the test's own, to `stop`, `kill`, `start` or `restart`."""
    with KafkaBroker(tmp_path_factory.mktemp("kafka"), server_setting("KAFKA_JARS")) as broker:
        yield broker
