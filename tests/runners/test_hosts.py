"""A launcher, a scheduler and three workers, each a host of its own, with S3 on a sixth."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from examples import invented
from pipelines import lda, mfw, stream
from tests.runners.comparing import ROOT, assert_same_run, outcome, started, untidy_files
from tests.runners.helper import write_lines
from tests.servers.dask import DaskScheduler, DaskWorker
from tests.servers.hosts import can_make_hosts, separate_hosts
from tests.servers.s3 import MotoS3, aws_environment
from tests.servers.server import wait_until

COPY = """
import sys, boto3
from transforms import files
boto3.client("s3").create_bucket(Bucket="shared")
source, target = sys.argv[1:]
for name in files.names_below(source):
    files.write_atomically(f"{target}/{name}", files.read_bytes(f"{source}/{name}"))
"""


class Site(SimpleNamespace):
    def copy(self, source, target):
        command = [*self.launcher.prefix, sys.executable, "-c", COPY, str(source), str(target)]
        subprocess.run(command, env=self.environment, check=True)

    def launch(self, command, source, output, *flags):
        arguments = [command, "--input", source, "--output", output, *flags, *self.scheduler.flags]
        return started(*arguments, prefix=self.launcher.prefix, environment=self.environment)

    def writers(self, pattern):
        """The address of each request that wrote such a path."""
        requests = self.s3.requests()
        return [ip for ip, method, path in requests if method == "PUT" and re.search(pattern, path)]

    def assert_as_here(self, command, source, output, flags, folder):
        assert command.main(["--input", str(source), "--output", str(folder / "here"), *flags]) == 0
        self.copy(output, folder / "there")
        assert_same_run(str(folder / "here"), str(folder / "there"))


@pytest.fixture(scope="module")
def site(server_setting, tmp_path_factory):
    server_setting("DASK")
    if not can_make_hosts():
        pytest.skip("needs root, and network namespaces")
    folder, own = tmp_path_factory.mktemp("hosts"), tmp_path_factory.mktemp("own")
    with ExitStack() as running:
        store, launcher, head, *hands = running.enter_context(separate_hosts(6, hidden=own))
        s3 = MotoS3(folder / "s3", store)
        settings = aws_environment(s3.endpoint) | {"TMPDIR": str(own), "PYTHONPATH": str(ROOT)}
        scheduler = DaskScheduler(folder / "scheduler", head, settings)
        workers = {
            host.ip: DaskWorker(folder / host.ip, scheduler, host, settings) for host in hands
        }
        for server in (servers := [s3, scheduler, *workers.values()]):
            running.callback(server.kill)
            server.start(wait=False)
        for server in servers:
            server.wait_until_ready()
        environment = os.environ | settings
        yield Site(
            s3=s3, scheduler=scheduler, workers=workers, launcher=launcher, environment=environment
        )


@pytest.mark.parametrize(
    ("command", "flags", "sharing"), [(lda, ["--topics", "3,4,5,6,7,8"], 3), (mfw, [], 1)]
)
def test_a_corpus(command, flags, sharing, site, tmp_path):
    name, source = command.__name__.rpartition(".")[2], tmp_path / "documents"
    site.copy(untidy_files(source, invented.documents()), "s3://shared/documents")
    process = site.launch(name, "s3://shared/documents", f"s3://shared/{name}", *flags)
    assert outcome(process)[0] == 0
    site.assert_as_here(command, source, f"s3://shared/{name}", flags, tmp_path)
    fitters = set(site.writers(f"/{name}/_scratch/.*/job-2/"))
    assert len(fitters) == sharing
    assert fitters <= set(site.workers)


def test_a_folder_that_only_the_launcher_has_is_refused(site, tmp_path):
    source = write_lines(tmp_path / "posts.jsonl", invented.posts()[:100])
    status, errors = outcome(site.launch("stream", source, "run"))
    assert (status, errors.count("\n")) == (2, 1)
    assert re.match(r"error: A worker cannot see /.*/run\. Give an --output that all", errors)


def test_every_worker_works_and_a_killed_one_changes_nothing(site, tmp_path):
    source, flags, posts = tmp_path / "posts", ["--key-field", "lang"], invented.posts()
    source.mkdir()
    for day in range(10, 30):
        moved = [
            post | {"created_at": post["created_at"].replace("-18T", f"-{day}T")} for post in posts
        ]
        keyed = [post | {"id": f"{day}-{n}", "lang": n % 12} for n, post in enumerate(moved)]
        write_lines(source / f"{day}.jsonl", keyed)
    site.copy(source, "s3://shared/posts")

    process = site.launch("stream", "s3://shared/posts", "s3://shared/stream", *flags)
    parts = r"/stream/assignments/part-"
    wait_until(lambda: len(set(site.writers(parts))) == 3 or process.poll() is not None, "rows")
    site.workers[site.writers(parts)[-1]].kill()
    assert process.poll() is None
    assert outcome(process)[0] == 0

    site.assert_as_here(stream, source, "s3://shared/stream", flags, tmp_path)
    assert set(site.writers("/shares/")) == set(site.writers(parts)) == set(site.workers)
    written = len(list((tmp_path / "there/assignments").iterdir()))
    assert written <= len(site.writers(parts)) <= written + 3, "only its tasks are done again"
