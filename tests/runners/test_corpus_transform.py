"""`FindLdaTopics` on a job server, where its graph has the shuffles that a local one leaves out."""

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions

from tests.transforms.corpus.helper import themed_rows
from tests.transforms.lda.test_beam import DATASETS, METHOD, find, read, write
from transforms.lda.beam import FindLdaTopics


def test_a_job_server_finds_what_the_local_engine_does(prism, tmp_path):
    rows = [row | {"party": f"p{number % 2}"} for number, row in enumerate(themed_rows(90))]
    transform = FindLdaTopics(METHOD, by="party", scratch=str(tmp_path / "scratch"))
    with beam.Pipeline(options=PipelineOptions(prism.flags)) as pipeline:
        found = pipeline | beam.Create(rows) | transform
        for name in DATASETS:
            getattr(found, name) | name >> beam.Map(write, str(tmp_path / "server"), name)
    expected = find(rows, tmp_path / "local", by="party")
    assert read(tmp_path / "server") == expected
    assert all(expected[name] for name in DATASETS)
