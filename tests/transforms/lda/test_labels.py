"""Whole fits on invented abstracts and news."""

import re

import numpy as np

from tests.transforms.lda.helper import sample_of_texts
from transforms.lda.method import Lda

SUBJECTS = [
    ["markov decision processes", "rewards", "policy", "horizon"],
    ["social networks", "followers", "friendship", "influence"],
    ["sparse", "sparsity", "sparse", "sparsity", "matrix", "lasso"],
    ["voting rules", "ballots", "election", "majority"],
]
FILLER = ["we propose a novel approach", "results show", "this paper", "significantly improves"]
FILLER += ["a social problem", "a network of ideas", "the decision"]


def fitted(subjects, filler, footer="", **settings):
    random = np.random.default_rng(0)
    texts = []
    for row in range(300):
        parts = [*random.choice(subjects[row % len(subjects)], 8), *random.choice(filler, 5)]
        texts.append(". ".join([*random.permutation(parts), footer * (row % 3 == 0)]))
    return Lda(**settings).fit(sample_of_texts(texts)).details["topics"]


def test_labels_name_the_subjects_as_written_with_no_filler_and_no_root_twice():
    labels = [topic["label"].split(", ") for topic in fitted(SUBJECTS, FILLER, topics=4)]
    firsts = {label[0].replace("sparsity", "sparse") for label in labels}
    assert firsts == {subject[0] for subject in SUBJECTS}
    assert str(labels).count("spars") == 1
    assert {word for label in labels for word in " ".join(label).split()} <= set(
        re.findall(r"\w+", str(SUBJECTS))
    )


def test_a_footer_becomes_a_topic_that_is_marked_as_boilerplate():
    footer = "Copyright Northwind Press, all rights reserved, reprinted under licence"
    topics = fitted(SUBJECTS, FILLER[:1], footer, topics=5, alpha=0.5)
    (marked,) = (topic for topic in topics if topic["boilerplate"])
    assert marked["label"] == "(boilerplate)"
    assert "copyright" in marked["keywords"]


def test_an_arabic_phrase_is_written_as_in_the_text_without_its_particle():
    court = ["بالمحكمة الابتدائية"] * 3 + [
        "المحكمة الابتدائية",
        "محكمة",
        "القاضي",
        "السجن",
        "المتهم",
        "النيابة",
    ]
    states = ["الولايات المتحدة"] * 3 + ["ولاية", "واشنطن", "السفير", "الكونغرس"]
    topics = fitted([court, states], ["في"], topics=2)
    firsts = {topic["label"].split(", ")[0] for topic in topics}
    assert firsts == {"المحكمة الابتدائية", "الولايات المتحدة"}


def test_an_arabic_article_stays():
    party, school = ["الحزب"] * 3 + ["لحزب"], ["للتعليم"] * 3 + ["التعليم"]
    assert {topic["label"] for topic in fitted([party, school], ["في"], topics=2)} == {
        "الحزب",
        "التعليم",
    }
