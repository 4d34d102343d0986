from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from tests.transforms.corpus.helper import lists_of
from tests.transforms.wordsets.helper import (
    clustered,
    groups_of,
    known_documents,
    planted,
    sample_of,
)
from transforms.corpus.method import NO_TOPIC
from transforms.corpus.model_files import load_model, save_model
from transforms.errors import UserError
from transforms.wordsets.method import Mfw

BOTH = pytest.mark.parametrize("preset", [None, "paper"])


@pytest.mark.parametrize(
    ("sizes", "told"),
    [
        *product([[100] * 5, [200, 150, 100, 40], [40] * 20], [True, False]),
        ([900, 200, 60, 40], True),
    ],
)
def test_planted_classes_are_found_whatever_their_sizes(sizes, told):
    sample, classes = planted(sizes)
    model, found = clustered(sample, topics=len(sizes) if told else None)
    assert groups_of(found.topic_ids) == groups_of(classes)
    assert np.bincount(found.topic_ids).tolist() == sizes
    assert (model.settings["topics"], model.settings["topics_chosen"]) == (len(sizes), not told)


def test_a_class_with_most_documents_may_be_split_but_hides_no_other():
    sample, classes = planted([900, 200, 60, 40])
    topics = clustered(sample)[1].topic_ids
    assert len(set(zip(topics, classes, strict=True))) == topics.max() + 1 <= 6


def test_a_small_block_of_foreign_documents_does_not_collapse_the_count():
    sample, classes = planted([200] * 6)
    foreign = [np.r_[20_000:20_010, 20_010 + n % 7] for n in range(12)]
    model, found = clustered(sample_of([*lists_of(sample.documents), *foreign]))
    assert model.settings["topics"] in (6, 7)
    assert groups_of(found.topic_ids[:1200]) == groups_of(classes)


def test_clusters_that_are_not_there_are_unsteady():
    noise = sample_of(list(np.random.default_rng(0).integers(0, 300, (300, 20))))
    for sample, least, most in [(planted([100] * 4)[0], 0.99, 1), (noise, 0, 0.5)]:
        topics = clustered(sample, topics=4, subtopics=0)[0].details["topics"]
        assert all(least <= topic["steadiness"] <= most for topic in topics)


def test_a_similarity_without_the_preset_gets_a_warning():
    assert "--preset paper" in clustered(planted([20, 20])[0], similarity="jaccard")[0].warnings[0]


def test_clusters_are_explained_by_their_own_words():
    sample, _ = planted([120, 80, 40])
    model, _ = clustered(sample, topics=3, min_support=8)
    topics, itemsets, _ = Mfw().describe(model)
    for topic in topics:
        own = [row for row in itemsets if row["topic_id"] == topic["topic_id"]]
        assert [row["rank"] for row in own] == list(range(1, 11))
        assert all(8 <= row["support"] <= 2 * row["topic_support"] for row in own)
        assert set(topic["label"].split(", ")[0].split()) <= set(own[0]["words"])
        shown = [*topic["keywords"], *own[0]["words"]]
        assert {int(word.removeprefix("word")) // 100 for word in shown} == {topic["topic_id"]}


@BOTH
def test_copies_give_one_wordset_and_one_cluster(preset):
    sample = sample_of([np.arange(40)] * 50)
    model, found = clustered(sample, preset=preset)
    assert (model.metrics["wordsets"], found.topic_ids.tolist()) == (1, [0] * 50)
    assert "only 1 of the 3" in clustered(sample, preset=preset, topics=3)[0].warnings[0]


@BOTH
def test_a_documents_result_does_not_depend_on_its_batch(preset):
    sample, _ = planted([60, 50, 40])
    model, whole = clustered(sample, topics=5, preset=preset)
    documents = known_documents(sample, model)
    for rows in np.split(np.arange(documents.size), [1, 2, 5, 38]):
        part = Mfw().assign(model, documents.take(rows))
        assert np.array_equal(part.topic_ids, whole.topic_ids[rows])
        assert np.array_equal(part.scores, whole.scores[rows])
        if not preset:
            assert np.array_equal(part.subtopics.topic_ids, whole.subtopics.topic_ids[rows])
            assert np.array_equal(part.subtopics.scores, whole.subtopics.scores[rows])


def test_the_model_does_not_depend_on_the_threads_of_blas():
    sample, _ = planted([400, 300, 200])
    models = []
    for threads in (1, 3):
        with threadpool_limits(threads):
            models.append(Mfw(topics=6).fit(sample))
    np.testing.assert_equal(models[0].arrays, models[1].arrays)


@BOTH
def test_any_tiny_corpus_gets_a_sound_model_with_no_empty_cluster(preset):
    for seed in range(80):
        random = np.random.default_rng(seed)
        count, terms = random.integers(2, 25), random.integers(1, 40)
        lists = [random.integers(0, terms, random.integers(1, 6)) for _ in range(count)]
        topics = int(random.integers(0, count + 1)) or None
        with np.errstate(all="raise", under="ignore"):
            sample, parts = sample_of([*lists, lists[0]]), None if preset else seed % 2 * 3
            model, found = clustered(sample, topics=topics, subtopics=parts, preset=preset)
        assert Mfw().is_sound(model)
        described = model.details["topics"]
        assert set(found.topic_ids.tolist()) - {NO_TOPIC} == set(range(len(described)))
        assert all(topic["label"] and topic["keywords"] for topic in described)
        assert bool(model.warnings) == (len(described) < (topics or 0))


@pytest.mark.parametrize(
    ("lists", "settings", "cause"),
    [([[1], [2]], {}, "share a word"), ([[1], [1]], {"topics": 3}, "more than the 2")],
)
def test_too_small_a_corpus_is_refused(lists, settings, cause):
    with pytest.raises(UserError, match=cause):
        Mfw(**settings).fit(sample_of(lists))


@BOTH
def test_a_model_with_any_array_spoiled_is_refused(preset, tmp_path):
    model, _ = clustered(planted([60, 20])[0], topics=2, preset=preset)
    save_model(str(tmp_path), "mfw", model)
    np.testing.assert_equal(load_model(str(tmp_path), Mfw()).arrays, model.arrays)
    for name, array in model.arrays.items():
        wild = np.full_like(array, np.nan if array.dtype.kind == "f" else 10**6)
        for spoiled in (array[:-1], wild, array.astype(str), array[None]):
            save_model(str(tmp_path), "mfw", replace(model, arrays=model.arrays | {name: spoiled}))
            with pytest.raises(UserError, match="damaged"):
                load_model(str(tmp_path), Mfw())


@pytest.mark.parametrize(
    "settings",
    [
        {"topics": 0},
        {"topics": 2.5},
        {"max_length": None},
        {"subtopics": 1},
        {"subtopics": 3, "preset": "paper"},
        {"min_support": 0},
        {"similarity": "dice"},
        {"preset": "best"},
    ],
)
def test_settings_are_checked_at_once(settings):
    with pytest.raises(UserError):
        Mfw(**settings)
