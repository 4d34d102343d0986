import pyarrow as pa
import pytest

from transforms.text import TextOptions
from transforms.text.headlines import MOST_CHARACTERS, as_headline
from transforms.text.phrases import name_topics

TRIP = [
    "Ada Quill defends her Durham trip, says aide #day75",
    "So Ada Quill made a Durham trip? #AdaQuill #day75",
    "RT @a: ADA QUILL must explain the Durham trip https://t.co/x",
    "Ada Quilll should go",
    "Nobody believes Ada Quill",
    "The Durham trip of Ada Quill",
]


def names(texts, keywords):
    found = name_topics(pa.array([texts]), pa.array([keywords.split()]), TextOptions(numbers=True))
    return tuple(name[0].as_py() for name in found)


@pytest.mark.parametrize(
    ("texts", "keywords", "label"),
    [
        (TRIP, "durham quill quilll day75 trip", "Ada Quill, Durham trip"),
        (["Bank of England cuts rates", "the Bank of England acts"], "england", "Bank of England"),
        (["PM resigns. Markets fall"] * 2, "resigns", "PM resigns"),
        (["Happy VE Day all", "VE Day parade"], "ve", "VE Day"),
        (["pray #سيول_الأردن", "help #سيول_الأردن"], "سيول", "سيول الأردن"),
        (["#Fire at the mill"], "fire", "Fire"),
        (["nothing alike"], "river flood", "river, flood"),
    ],
)
def test_a_label_is_phrases_as_written_in_reading_order(texts, keywords, label):
    assert names(texts, keywords)[0] == label


@pytest.mark.parametrize("slip", ["cummimgs", "cummngs", "cummnigs", "cummingss"])
def test_a_label_has_no_misspelt_twin(slip):
    texts = [f"{slip} drove north", f"{slip} at the castle", "Cummings drove", "Cummings must go"]
    labels, _ = name_topics(pa.array([texts]), pa.array([[slip, "cummings"]]), TextOptions())
    assert labels.to_pylist() == ["Cummings"]


def test_a_topics_names_do_not_depend_on_the_others():
    lists = [["Happy VE Day all", "VE Day parade"], TRIP], [["ve"], ["quill", "durham"]]
    together = name_topics(*map(pa.array, lists), TextOptions(numbers=True))
    assert tuple(name[1].as_py() for name in together) == names(TRIP, "quill durham")


@pytest.mark.parametrize(
    ("texts", "headline"),
    [
        (
            ["flood", "The river flood has shut both bridges #news #flood"],
            "The river flood has shut both bridges",
        ),
        (["Two bridges are shut by the #flood #news"], "Two bridges are shut by the flood"),
        (["#RiverFlood #flood"], "RiverFlood flood"),
        (["flood &amp; storm\nwarning | www.example.com/a"], "flood & storm warning"),
    ],
)
def test_a_headline_is_a_sentence_without_its_trimmings(texts, headline):
    assert names(texts, "flood")[1] == headline


@pytest.mark.parametrize("text", ["word " * 200, "字" * 600])
def test_a_long_headline_is_cut(text):
    assert MOST_CHARACTERS - 10 < len(as_headline(text)) <= MOST_CHARACTERS
