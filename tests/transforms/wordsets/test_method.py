from dataclasses import replace

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from tests.transforms.wordsets.helper import groups_of, planted, sample_of
from transforms.corpus.method import NO_TOPIC
from transforms.corpus.model_files import load_model, save_model
from transforms.errors import UserError
from transforms.wordsets import SIMILARITIES
from transforms.wordsets.method import Mfw

BOTH = pytest.mark.parametrize("preset", [None, "paper"])


def known_documents(sample, model):
    numbers = {term: at for at, term in enumerate(model.terms.to_pylist())}
    renumbering = [numbers.get(term, -1) for term in sample.terms.to_pylist()]
    documents = sample.documents.renumbered(np.array(renumbering))
    return documents.take(np.flatnonzero(documents.lengths))


def clustered(sample, **settings):
    model = Mfw(**settings).fit(sample)
    return model, Mfw().assign(model, known_documents(sample, model))


@pytest.mark.parametrize("sizes", [[100] * 5, [900, 200, 60, 40], [40] * 20])
@pytest.mark.parametrize("told", [True, False])
def test_planted_classes_are_found_whatever_their_sizes(sizes, told):
    sample, classes = planted(sizes)
    model, found = clustered(sample, topics=len(sizes) if told else None)
    assert groups_of(found.topic_ids) == groups_of(classes)
    assert np.bincount(found.topic_ids).tolist() == sizes
    assert (model.settings["topics"], model.settings["topics_chosen"]) == (len(sizes), not told)


@pytest.mark.parametrize("measure", SIMILARITIES)
def test_clusters_are_explained_by_their_own_words(measure):
    sample, _ = planted([120, 80, 40])
    model, _ = clustered(sample, topics=3, similarity=measure, min_support=8)
    topics, itemsets = Mfw().describe(model)
    for topic in topics:
        own = [row for row in itemsets if row["topic_id"] == topic["topic_id"]]
        assert [row["rank"] for row in own] == list(range(1, 11))
        assert all(8 <= row["support"] <= 2 * row["topic_support"] for row in own)
        assert topic["label"].startswith(" ".join(own[0]["words"]))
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
            model, found = clustered(sample_of([*lists, lists[0]]), topics=topics, preset=preset)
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
    model, _ = clustered(planted([30, 20])[0], topics=2, preset=preset)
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
        {"min_support": 0},
        {"similarity": "dice"},
        {"preset": "best"},
    ],
)
def test_settings_are_checked_at_once(settings):
    with pytest.raises(UserError):
        Mfw(**settings)
