"""Every command on S3, as moto serves it."""

import io
import os
import random
from collections import Counter
from pathlib import Path

import pytest

import topictide
from examples import invented
from pipelines import evaluate, export, lda, mfw, report, stream
from tests.runners.comparing import assert_same_run, compare, untidy_files, untidy_posts
from tests.runners.helper import write_lines
from tests.servers.s3 import MotoS3, aws_environment
from transforms import files
from transforms.errors import UserError
from transforms.sources.files.listing import list_files


def upload(source, target):
    for name in files.names_below(source):
        files.write_atomically(f"{target}/{name}", files.read_bytes(f"{source}/{name}"))
    return target


def put(path, content=b""):
    import boto3

    bucket, _, key = path.removeprefix("s3://").partition("/")
    boto3.client("s3").put_object(Bucket=bucket, Key=key, Body=content)


@pytest.fixture
def own_server(bucket, tmp_path):
    """With the bucket `own`. The environment does not lead to it."""
    import boto3

    with MotoS3(tmp_path / "s3") as server:
        boto3.client("s3", endpoint_url=server.endpoint).create_bucket(Bucket="own")
        yield server


def test_stream_overwrite_report_export_and_evaluate(bucket, tmp_path, capsys):
    source, output = untidy_posts(tmp_path / "posts"), f"{bucket}/run [1]*"
    put(f"{output}/")  # as the console's "Create folder" leaves
    put(f"{bucket}/run 1/neighbour.txt", b"kept")
    remote = ["--input", upload(source, f"{bucket}/posts"), "--output", output]
    assert stream.main([*remote, "--preset", "paper-facup"]) == 0
    assert stream.main(remote) == 2
    assert "is not empty" in capsys.readouterr().err
    assert stream.main([*remote, "--overwrite"]) == 0
    assert stream.main(["--input", source, "--output", str(tmp_path / "here")]) == 0
    assert_same_run(str(tmp_path / "here"), output)
    assert files.read_bytes(f"{bucket}/run 1/neighbour.txt") == b"kept"

    assert stream.main(["--input", f"{bucket}/mistyped", "--output", output, "--overwrite"]) == 2
    assert_same_run(str(tmp_path / "here"), output)
    assert report.main([output, "--output", f"{bucket}/page.html"]) == 0
    assert files.read_bytes(f"{bucket}/page.html") == files.read_bytes(f"{output}/report.html")
    for name in ("posts.csv", "posts.xlsx"):
        assert export.main([output, "--table", "posts", "--output", f"{bucket}/{name}"]) == 0
    assert export.main([output, "--table", "posts", "--output", str(tmp_path / "posts.csv")]) == 0
    assert files.read_bytes(f"{bucket}/posts.csv") == (tmp_path / "posts.csv").read_bytes()
    assert stream.main(["--input", f"{bucket}/posts.xlsx", "--output", f"{bucket}/again"]) == 0
    assert evaluate.main([output, "--labels", f"{bucket}/posts"]) == 0
    assert len(topictide.open_run(output).stories) > 1


def test_resume(bucket, tmp_path):
    posts, here = invented.posts(), str(tmp_path / "here")
    for number, half in enumerate((posts[:2_000], posts[2_000:])):
        source = write_lines(tmp_path / f"{number}.jsonl", half)
        put(f"{bucket}/posts/{number}.jsonl", Path(source).read_bytes())
        for given, output in ((source, here), (f"{bucket}/posts", f"{bucket}/run")):
            assert stream.main(["--input", given, "--output", output, "--resume"]) == 0
    assert assert_same_run(here, f"{bucket}/run")["counts"]["read"] == len(posts)


@pytest.mark.parametrize(("command", "flags"), [(lda, "--topics 6 --iterations 100"), (mfw, "")])
def test_a_corpus_and_then_its_model(command, flags, bucket, tmp_path):
    source = upload(untidy_files(tmp_path / "in", invented.documents()), f"{bucket}/documents")
    compare(command, ["--input", source, *flags.split()], tmp_path / "fit", [], f"{bucket}/fit")
    compare(command, ["--input", source, "--model", f"{bucket}/fit"], tmp_path, [], f"{bucket}/new")


def test_on_a_cluster(bucket, tmp_path, cluster_flags):
    source = upload(untidy_posts(tmp_path / "posts"), f"{bucket}/posts")
    arguments = ["--input", source, "--key-field", "lang"]
    compare(stream, arguments, tmp_path, cluster_flags, f"{bucket}/run")


def test_beams_own_options_name_the_server_and_stay_secret(
    own_server, dask_flags, tmp_path, monkeypatch
):
    monkeypatch.setattr(files, "_beam_options", {})
    source = write_lines(tmp_path / "posts.jsonl", invented.posts()[:600])
    flags = [f"--s3_endpoint_url={own_server.endpoint}", "--s3_access_key_id=other"]
    flags += ["--s3_secret_access_key=hush-hush", *dask_flags]
    assert stream.main(["--input", source, "--output", "s3://own/run", *flags]) == 0
    stored = [files.read_bytes(f"s3://own/{name}") for name in files.names_below("s3://own")]
    assert len(stored) > 5
    assert not any(b"hush-hush" in content for content in stored)


@pytest.mark.parametrize("command", [stream, mfw])
def test_a_small_run_makes_few_requests(command, own_server, tmp_path, monkeypatch):
    for name, value in aws_environment(own_server.endpoint).items():
        monkeypatch.setenv(name, value)
    source = write_lines(tmp_path / "posts.jsonl", invented.posts()[:600])
    assert command.main(["--input", source, "--output", "s3://own/run"]) == 0
    requests = Counter(path for _, _, path in own_server.requests())
    assert requests.total() < 4 * len(files.names_below("s3://own/run")), requests


def test_paths_and_globs_name_what_they_do_on_a_disk(bucket, tmp_path):
    names = ["a.jsonl", "a[1].jsonl", "a1.jsonl", ".hidden.jsonl", "day=1/b.jsonl"]
    names += ["day=1/_SUCCESS", "day=2/c.jsonl", "day=2/late/d.jsonl", "day=20/e.jsonl"]
    for name in names:
        files.write_atomically(f"{tmp_path}/{name}", b"{}")
    files.write_atomically(f"{tmp_path}/day=2/run/run.json", b'{"topictide":0,"format_version":2}')
    files.write_atomically(f"{tmp_path}/day=2/run/topics/part-0.parquet", b"PAR1")
    upload(str(tmp_path), f"{bucket}/in")
    for marker in ("in", "in/", "in/day=1/", "in/day=2_$folder$"):
        put(f"{bucket}/{marker}")
    patterns = ["", "a.jsonl", "a[1].jsonl", "a[0-9].jsonl", "*.jsonl", "day=2", "day=2/", "day=?"]
    for pattern in [*patterns, "day=*/*.jsonl", "**/*.jsonl", "day=2/**", "*/late"]:
        here, there = (
            [file.path.removeprefix(root) for file in list_files([root + pattern], timed=True)]
            for root in (f"{tmp_path}/", f"{bucket}/in/")
        )
        assert there == here, pattern


@pytest.mark.parametrize("size", [0, 5, 3_000_000])
def test_an_object_reads_as_its_bytes_do(size, bucket):
    rng = random.Random(size)
    content = rng.randbytes(size)
    files.write_atomically(f"{bucket}/file", content)
    for first in (os.SEEK_SET, os.SEEK_END):
        with files.open_bytes(f"{bucket}/file") as remote, io.BytesIO(content) as plain:
            assert remote.seek(0, first) == plain.seek(0, first)
            for _ in range(12):
                count = rng.choice([1, 1_000, 400_000])
                assert remote.read(count) == plain.read(count)
                if rng.random() < 0.4:
                    assert remote.seek(place := rng.randrange(size + 9)) == plain.seek(place)
            assert remote.read() == plain.read()
    assert files.read_bytes(f"{bucket}/file", range(3, size + 9)) == content[3:]


def test_an_object_that_is_replaced_while_it_is_read_is_not_mixed(bucket):
    files.write_atomically(f"{bucket}/file", bytes(1_000_000))
    with files.open_bytes(f"{bucket}/file") as file:
        file.read(1)
        files.write_atomically(f"{bucket}/file", b"new" * 400_000)
        with pytest.raises(UserError, match="changed while it was being read"):
            file.read()


def test_a_failed_write_leaves_nothing(bucket):
    with pytest.raises(ZeroDivisionError), files.creating(f"{bucket}/file") as file:
        file.write(b"half")
        raise ZeroDivisionError
    assert files.names_below(bucket) == []


@pytest.mark.parametrize(
    ("source", "output", "message"),
    [
        ("{}/none.jsonl", "{}/run", "No file is called s3://"),
        ("s3://no-such-bucket/posts.jsonl", "{}/run", "Check the bucket's name."),
        ("{}/none.jsonl", "s3://no-such-bucket/run", "Check the bucket's name."),
        ("{}/none.jsonl", "s3:///run", "Invalid bucket name"),
    ],
)
def test_a_wrong_path_is_one_line(source, output, message, bucket, capsys):
    assert stream.main(["--input", source.format(bucket), "--output", output.format(bucket)]) == 2
    errors = capsys.readouterr().err
    assert (message in errors, errors.count("\n")) == (True, 1), errors
    assert files.names_below(bucket) == []


def test_no_server_and_half_the_credentials_are_one_line_each(own_server, monkeypatch, capsys):
    own_server.kill()
    for name, value in (aws_environment(own_server.endpoint) | {"AWS_MAX_ATTEMPTS": "1"}).items():
        monkeypatch.setenv(name, value)
    assert report.main(["s3://own/run"]) == 2
    assert "Could not connect to the endpoint URL" in capsys.readouterr().err
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    assert report.main(["s3://own/run"]) == 2
    assert "missing: AWS_SECRET_ACCESS_KEY" in capsys.readouterr().err
