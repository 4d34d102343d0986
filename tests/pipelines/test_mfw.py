import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pandas
import pytest

import topictide
from examples.invented import documents
from pipelines.mfw import build_parser, main
from tests.transforms.wordsets.helper import EXAMPLE
from transforms.output.datasets import read_dataset
from transforms.output.manifest import read_manifest
from transforms.text.options import ARABIC_STEMMERS

ARTICLES = documents()[:300]
# Invented sentences, about football and about prices.
ARABIC = [
    *["سجل اللاعب هدفا في المباراة", "فاز الفريق في المباراة بهدف اللاعب"],
    *["مدرب الفريق يمدح اللاعب بعد المباراة", "ارتفعت أسعار النفط في الأسواق"],
    *["تراجعت الأسواق مع أسعار النفط", "البنك يراقب أسعار النفط والأسواق"],
]


def run(folder, rows, *flags):
    source = folder.with_suffix(".jsonl")
    source.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return main(["--input", str(source), "--output", str(folder), *map(str, flags)])


def numbered(texts):
    return [{"id": str(number), "text": text} for number, text in enumerate(texts)]


def rows_of(folder, dataset):
    return read_dataset(str(folder), dataset).to_pylist()


def results(folder):
    assignments = sorted(rows_of(folder, "assignments"), key=lambda row: row["id"])
    return assignments, *(rows_of(folder, name) for name in ("topics", "itemsets", "subtopics"))


def test_with_no_options_it_finds_the_sections_and_says_how_many(tmp_path, capsys):
    assert run(tmp_path / "out", ARTICLES) == 0
    assert "Chose 6 as the number of clusters" in capsys.readouterr().err
    found = {row["id"]: row["topic_id"] for row in rows_of(tmp_path / "out", "assignments")}
    assert len({(row["label"], found[row["id"]]) for row in ARTICLES}) == 6
    topics = rows_of(tmp_path / "out", "topics")
    assert {topic["topic_id"]: topic["size"] for topic in topics} == Counter(found.values())
    written = " ".join(row["text"] for row in ARTICLES).lower()
    for topic in topics:
        assert len(topic["examples"]) == 3
        assert all(word in written for word in topic["keywords"])
    assert {row["topic_id"] for row in rows_of(tmp_path / "out", "itemsets")} == set(range(6))
    settings = read_manifest(str(tmp_path / "out")).settings
    assert (settings["topics"], settings["min_support"]) == (6, 2)


def test_subtopics_reach_the_datasets_the_join_and_the_report():
    frame = pandas.DataFrame([*ARTICLES, {"id": "none", "text": "the"}])
    result = topictide.mfw(frame, topics=2)
    joined, page = result.join(frame), Path(result.report).read_text()
    assert str(joined.subtopic_id.dtype) == "Int64"
    assert joined.subtopic_id.isna().tolist() == [False] * len(ARTICLES) + [True]
    assert len(result.subtopics) >= 4
    for part in result.subtopics.to_pylist():
        own = joined[joined.subtopic_id == part["subtopic_id"]]
        assert (len(own), set(own.topic_id)) == (part["size"], {part["topic_id"]})
        assert len(set(part["examples"]) & set(own.text)) == 3
        assert part["label"] in page
        assert " + ".join(part["wordsets"][0]["words"]) in page


@pytest.mark.parametrize("flags", [(), ("--preset", "paper", "--similarity", "jaccard")])
def test_row_order_and_a_saved_model_give_the_same_result(tmp_path, flags):
    assert run(tmp_path / "first", ARTICLES, "--topics", 6, *flags) == 0
    assert run(tmp_path / "reversed", ARTICLES[::-1], "--topics", 6, *flags) == 0
    assert run(tmp_path / "saved", ARTICLES, "--model", tmp_path / "first") == 0
    assert results(tmp_path / "reversed") == results(tmp_path / "first")
    assert results(tmp_path / "saved") == results(tmp_path / "first")

    new = numbered([ARTICLES[0]["text"], "zebra xylophone", "the"])
    assert run(tmp_path / "new", new, "--model", tmp_path / "first") == 0
    known = rows_of(tmp_path / "first", "assignments")[0]["topic_id"]
    outcomes = [(row["topic_id"], row["reason"]) for row in results(tmp_path / "new")[0]]
    assert outcomes == [(known, None), (None, "stray"), (None, "empty")]


def test_the_papers_example_from_text(tmp_path):
    animals = ["ant", "bee", "cat", "dog", "eel", "fox", "goat", "hen", "impala"]
    texts = [" ".join(animals[ord(letter) - ord("A")] for letter in text) for text in EXAMPLE]
    flags = ("--preset", "paper", "--min-support", 0.2, "--topics", 3)
    assert run(tmp_path / "out", numbered(texts), *flags) == 0
    assignments, _, itemsets, subtopics = results(tmp_path / "out")
    initials = {"".join(sorted(word[0] for word in row["words"])): row for row in itemsets}
    assert {name: row["support"] for name, row in initials.items()} == dict.fromkeys(
        ["gi", "fi", "bf", "efh", "aefg", "cdgh"], 2
    )
    assert [row["topic_id"] for row in assignments] == [2, 1, 1, 2, 0, 0, 0]
    assert (subtopics, {row["subtopic_id"] for row in assignments}) == ([], {None})


def test_arabic_is_clustered_with_the_stemmer_asked_for(tmp_path):
    assert run(tmp_path / "out", numbered(ARABIC), "--topics", 2, "--arabic-stemmer", "isri") == 0
    assignments, topics, *_ = results(tmp_path / "out")
    football = assignments[0]["topic_id"]
    assert [row["topic_id"] == football for row in assignments] == [True] * 3 + [False] * 3
    assert "المباراة" in topics[football]["keywords"]
    assert read_manifest(str(tmp_path / "out")).settings["text"]["arabic_stemmer"] == "isri"
    assert all(name in build_parser().format_help() for name in ARABIC_STEMMERS)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--min-support", 0.99), "Use --min-support 2,"),
        (("--min-support", 0), "above 0"),
        (("--topics", 100), "more than the 40"),
        (("--similarity", "dice"), "jaccard"),
        (("--arabic-stemmer", "khoja"), "isri"),
        (("--arabic-stemmer", "isri", "--model", "earlier"), "Leave out --arabic-stemmer"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, capsys, flags, message):
    assert run(tmp_path / "out", ARTICLES[:40], *flags) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_the_method_imports_no_slow_library():
    code = (
        "import sys, pipelines.mfw; assert 'numpy' not in sys.modules;"
        "import transforms.wordsets.method, pipelines.local.head_start;"
        "assert not {'sklearn', 'nltk', 'apache_beam'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
