import apache_beam as beam
import pyarrow as pa
from apache_beam.testing.util import assert_that, equal_to

from pipelines.runner import Runner
from tests.transforms.corpus.helper import THEMES, themed_rows
from transforms.wordsets.beam import ClusterByWordsets
from transforms.wordsets.method import Mfw


def summaries(table: pa.Table):
    return [(sorted(topic["keywords"]), topic["size"]) for topic in table.to_pylist()]


def test_it_clusters_a_pcollection_of_dicts(tmp_path):
    with Runner([]).pipeline() as pipeline:
        documents = pipeline | beam.Create(themed_rows(90))
        found = documents | ClusterByWordsets(Mfw(topics=3), scratch=str(tmp_path))
        expected = [(sorted(theme), 30) for theme in THEMES]
        assert_that(found.topics | beam.FlatMap(summaries), equal_to(expected))


def test_subtopics_are_a_pcollection_too(tmp_path):
    with Runner([]).pipeline() as pipeline:
        documents = pipeline | beam.Create(themed_rows(90))
        found = documents | ClusterByWordsets(Mfw(topics=1, subtopics=3), scratch=str(tmp_path))
        expected = [(sorted(theme), 30) for theme in THEMES]
        assert_that(found.subtopics | beam.FlatMap(summaries), equal_to(expected))
