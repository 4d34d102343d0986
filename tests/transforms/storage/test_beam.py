"""gs://, through Beam's own file system, with a dict in place of the client beneath it."""

import io

import pytest
from apache_beam.io.gcp import gcsio

from examples import invented
from pipelines import mfw, stream
from tests.runners.comparing import assert_same_run
from tests.runners.helper import write_lines
from transforms import files


class Upload(io.BytesIO):
    def __init__(self, objects, path):
        super().__init__()
        self.objects, self.path = objects, path

    def close(self):
        if not self.closed:
            self.objects[self.path] = self.getvalue()
        super().close()


class Objects(dict):
    """The methods of Beam's `GcsIO` that its file system calls."""

    def open(self, path, mode, mime_type):
        return Upload(self, path) if mode == "wb" else io.BytesIO(self[path])

    def exists(self, path):
        return path in self

    def _status(self, path):
        return {"size": len(self[path]), "updated": 0}

    def list_files(self, prefix, with_metadata):
        return [(path, (len(self[path]), 0)) for path in list(self) if path.startswith(prefix)]

    def copy_batch(self, pairs):
        self.update({target: self[source] for source, target in pairs})
        return [(*pair, None) for pair in pairs]

    def delete_batch(self, paths):
        return [(path, self.pop(path) and None) for path in paths]


@pytest.fixture
def objects(monkeypatch):
    objects = Objects({"gs://bucket/run [1]/": b"", "gs://bucket/run 1/run.json": b"kept"})
    monkeypatch.setattr(gcsio, "GcsIO", lambda pipeline_options: objects)
    monkeypatch.setattr(gcsio, "GCS_INSTALLED", True)
    return objects


@pytest.mark.parametrize("command", [stream, mfw])
def test_a_run_and_its_overwriting(command, objects, tmp_path):
    source, output = (
        write_lines(tmp_path / "a.jsonl", invented.posts()[:300]),
        "gs://bucket/run [1]",
    )
    files.write_atomically("gs://bucket/in/a.jsonl", files.read_bytes(source))
    assert command.main(["--input", source, "--output", str(tmp_path / "here")]) == 0
    assert command.main(["--input", "gs://bucket/in", "--output", output]) == 0
    assert (
        command.main(["--input", "gs://bucket/*/a.jsonl", "--output", output, "--overwrite"]) == 0
    )
    assert_same_run(str(tmp_path / "here"), output)
    assert objects["gs://bucket/run 1/run.json"] == b"kept"


@pytest.mark.parametrize(
    ("scheme", "message"), [("s4", "No file system is installed for s4://"), ("gs", "extra [gcs]")]
)
def test_a_missing_file_system_is_named(scheme, message, objects, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(gcsio, "GCS_INSTALLED", False)
    assert stream.main(["--input", f"{scheme}://bucket/a", "--output", str(tmp_path / "run")]) == 2
    assert message in capsys.readouterr().err
