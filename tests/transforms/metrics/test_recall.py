import pytest

from tests.transforms.report.runs import at
from transforms.errors import UserError
from transforms.metrics.recall import ReportedTopic, recall_at
from transforms.metrics.truth import parse_truth

FLOOD = {
    "slot_start": "2024-05-18T13:00:00Z",
    "required": [["flood", "high water"], ["bridge"], ["river"]],
    "optional": [["closed"], ["sandbags"]],
    "min_groups": 2,
}


def score(keywords, k=1, words=None, slot=0, rank=1, truth=(FLOOD,)):
    topics = [ReportedTopic(at(slot), rank, keywords)]
    return recall_at(k, topics, parse_truth(truth, "truth"), words)


@pytest.mark.parametrize(
    ("keywords", "found"),
    [
        (["Flooding", "bridges"], 1),
        (["water", "river", "high"], 1),
        (["high water", "river"], 1),
        (["water", "river"], 0),
        (["flood", "high", "water"], 0),
        (["flood", "closed", "sandbags"], 0),
    ],
)
def test_a_topic_needs_enough_required_groups_by_stem(keywords, found):
    assert score(keywords).found == found


def test_a_topic_must_be_in_the_slot_the_top_k_and_the_first_words():
    keywords = ["rain storm", "flood", "bridge"]
    assert [score(keywords, slot=slot).found for slot in (0, 1)] == [1, 0]
    assert [score(keywords, rank=2, k=k).found for k in (1, 2)] == [0, 1]
    assert [score(keywords, words=words).found for words in (3, 4)] == [0, 1]


def test_a_truth_without_a_slot_is_sought_in_all():
    assert score(["whale"], slot=5, truth=[{"required": ["whale"]}]).found == 1


def test_keyword_scores_pool_the_best_ranked_match_of_each_found_topic():
    fire = {"slot_start": "2024-05-18T14:00:00+01:00", "required": [["fire"]]}
    topics = [
        ReportedTopic(at(0), 3, ["flood", "bridge", "river"]),
        ReportedTopic(at(0), 1, ["flood", "bridge", "closed", "cat"]),
        ReportedTopic(at(0), 2, ["fire", "dog", "fox"]),
    ]
    scores = recall_at(3, topics, parse_truth([FLOOD, fire, {"required": ["whale"]}], "truth"))
    assert (scores.topic_recall, scores.keyword_precision) == (2 / 3, 4 / 7)
    assert (scores.keyword_recall, scores.keyword_f) == (4 / 6, pytest.approx(8 / 13))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"required": []}, "no required words"),
        ({"required": "flood bridge"}, "required is not a list"),
        ({"optional": [[" "]]}, "optional is not a list"),
        ({"min_groups": 0}, "from 1 to 3"),
        ({"min_groups": 4}, "from 1 to 3"),
        ({"slot_start": "18/05/2024"}, "slot_start"),
    ],
)
def test_a_faulty_true_topic_is_named(change, message):
    with pytest.raises(UserError, match=f"truth, topic 2: .*{message}"):
        parse_truth([FLOOD, {**FLOOD, **change}], "truth")
