import numpy as np
import pytest

from tests.transforms.wordsets.helper import clustered, groups_of, nested, planted, sample_of
from transforms.corpus.method import NO_TOPIC
from transforms.wordsets.method import Mfw


@pytest.mark.parametrize("count", [None, 3])
def test_each_cluster_is_split_into_its_own_themes(count):
    sample, classes, themes = nested([240, 150])
    model, found = clustered(sample, topics=2, subtopics=count)
    parts = found.subtopics.topic_ids
    assert groups_of(found.topic_ids) == groups_of(classes)
    assert groups_of(parts) == groups_of(3 * classes + themes)
    rows = Mfw().describe(model).subtopics
    assert [(row["subtopic_id"], row["topic_id"]) for row in rows] == [
        (n, n // 3) for n in range(6)
    ]
    assert (np.diff(np.bincount(parts).reshape(2, 3)) <= 0).all()
    for row in rows:
        members = parts == row["subtopic_id"]
        (theme,) = set((5 * classes + 1 + themes)[members].tolist())
        words = [*row["label"].replace(",", "").split()[:2], *row["keywords"]]
        assert {int(word.removeprefix("word")) // 20 for word in words} == {theme}
        assert all(2 <= wordset["support"] <= members.sum() for wordset in row["wordsets"])
        assert row["steadiness"] > 0.9


def test_a_small_cluster_is_left_whole():
    model, found = clustered(planted([90, 20])[0], topics=2)
    assert {row["topic_id"] for row in Mfw().describe(model).subtopics} == {0}
    assert np.array_equal(found.subtopics.topic_ids == NO_TOPIC, found.topic_ids == 1)


def test_copies_are_left_whole():
    model, found = clustered(sample_of([np.arange(9)] * 60 + [np.arange(9, 18)] * 40))
    assert (Mfw().describe(model).subtopics, found.subtopics) == ([], None)


def test_none_are_found_if_none_are_asked_for_and_the_clusters_are_the_same():
    sample, _ = planted([90, 60])
    (_, whole), (_, split) = clustered(sample, subtopics=0), clustered(sample)
    assert whole.subtopics is None
    assert np.array_equal(whole.topic_ids, split.topic_ids)
