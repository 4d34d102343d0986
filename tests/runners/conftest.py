"""These tests need a job server. `.ci/runners` starts one, and names it in the environment."""

import os
import shlex

import pytest

FLAGS = shlex.split(os.environ.get("TOPICTIDE_TEST_RUNNER", ""))


@pytest.fixture
def runner_flags():
    if not FLAGS:
        pytest.skip("needs a job server: ./run_local.sh test-flink")
    return FLAGS
