import csv
from datetime import datetime

import openpyxl
import pyarrow as pa
import pytest

import topictide
from pipelines import export
from tests.transforms.report.runs import at, stream_run, topic_row, write_posts, write_rows
from transforms.export import csv_file, xlsx_file
from transforms.export.flattening import flattened
from transforms.output.schemas import WATCHES

FORMULAS = ["=1+1 flood", "+44 flood", "-2 floods", "@SUM(A1) flooded", "\t=cmd flood"]
TEXTS = [*FORMULAS, "زلزال المدينة café", 'a "flood",\nof\x01 river', "<r>flood <b></r>"]
TEXTS += ["The mill is on fire"] * 4
KEPT = ["-0.5", "007", "2-1", "12", "=A1", None, "1e5", "123456789012"] + ["x"] * 4
FIRST_ID = 1_234_567_890_123_456_789


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    posts = [
        {"id": str(FIRST_ID + n), "created_at": at(n // 6), "text": text, "=note": kept}
        | {"author": "ann", "lang": "en"}
        for n, (text, kept) in enumerate(zip(TEXTS, KEPT, strict=True))
    ]
    folder = tmp_path_factory.mktemp("export") / "run"
    return topictide.stream(posts, timeslot="10m", keep="=note", key_field="lang", output=folder)


def csv_rows(run, tmp_path, **options):
    count = topictide.export(run, tmp_path / "out.csv", overwrite=True, **options)
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == count
    return rows


def sheets(run, tmp_path, **options):
    topictide.export(run, tmp_path / "out.xlsx", overwrite=True, **options)
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    return {
        sheet.title: {column[0].value: column[1:] for column in sheet.columns} for sheet in book
    }


def test_by_default_it_writes_the_stories_most_important_first(run, tmp_path):
    rows = csv_rows(run, tmp_path)
    assert [row["topic_id"] for row in rows] == [f"\t{n}" for n in run.stories["topic_id"]]
    (fire,) = (row for row in rows if "fire" in row["keywords"])
    assert list(fire)[:7] == ["topic_id", "label", "headline", "began", "peak", "ended", "size"]
    assert (fire["began"], fire["size"], fire["authors"]) == ("2024-05-18 13:10:00", "4", "1")
    assert (fire["example_1"], fire["example_1_author"], fire["example_2"]) == (
        TEXTS[-1],
        "ann",
        "",
    )


def test_csv_keeps_text_and_long_ids_from_a_spreadsheets_guesses(run, tmp_path):
    rows = csv_rows(run, tmp_path, table="posts")
    assert [row["id"] for row in rows] == [f"\t{FIRST_ID + n}" for n in range(12)]
    assert [row["text"] for row in rows] == [f"'{text}" for text in FORMULAS] + TEXTS[5:]
    guarded = ["-0.5", "\t007", "\t2-1", "12", "'=A1", "", "\t1e5", "\t123456789012"]
    assert [row["'=note"] for row in rows[:8]] == guarded


@pytest.mark.parametrize("chunks", [[[], ["a"], ["b"]], [["a"], [], ["b"], []], [[], []]])
def test_empty_chunks_which_a_filter_leaves_add_nothing_to_a_csv(tmp_path, chunks):
    table = pa.table({"text": pa.chunked_array(chunks, pa.string())})
    csv_file.write_csv(str(tmp_path / "out.csv"), [table], ())
    lines = "".join(f'"{text}"\r\n' for text in ["text", *table["text"].to_pylist()])
    assert (tmp_path / "out.csv").read_bytes() == lines.encode("utf-8-sig")


def test_xlsx_has_text_as_text_and_times_and_numbers_as_such(run, tmp_path):
    columns = sheets(run, tmp_path, table="posts")["posts"]
    values = {name: [cell.value for cell in cells] for name, cells in columns.items()}
    assert not any(cell.data_type == "f" for cells in columns.values() for cell in cells)
    assert values["id"] == [str(FIRST_ID + n) for n in range(12)]
    assert values["topic_id"] == list(map(str, run.assignments["topic_id"].to_pylist()))
    assert values["text"][:6] == TEXTS[:6]
    assert values["text"][7].strip() == TEXTS[7]
    assert values["=note"] == [-0.5, "007", "2-1", 12, *KEPT[4:]]
    assert values["created_at"][-1] == datetime(2024, 5, 18, 13, 10)


@pytest.mark.parametrize(
    ("options", "places"),
    [
        ({"match": "Flooding!"}, [0, 1, 2, 3, 4, 6, 7]),
        ({"match": '"the #RiverFloods"'}, [6]),
        ({"match": "الزلزال مدينة cafe"}, [5]),
        ({"match": "flood", "since": at(1), "key": "en"}, [6, 7]),
        ({"match": "flood", "until": "2024-05-18T14:05+01:00"}, [0, 1, 2, 3, 4]),
    ],
)
def test_match_goes_by_the_runs_terms(run, tmp_path, options, places):
    assert [int(row["id"]) - FIRST_ID for row in csv_rows(run, tmp_path, **options)] == places


def test_a_topic_has_the_posts_of_those_merged_into_it(tmp_path, caplog):
    write_posts(tmp_path, [(0, topic, "mill fire", None) for topic in (1, 2, 3, 2)])
    merges = [{"time": at(1), "topic_id": 2, "merged_into": 1}]
    topics = [topic_row(0, 2, "mill fire", label="Mill")]
    folder = stream_run(tmp_path, topics, merges, counts={"read": 9})
    for topic in (1, 2):
        rows = csv_rows(folder, tmp_path, topic=topic)
        found = [(row["id"], row["topic_id"], row["topic_label"]) for row in rows]
        assert found == [(post, "1", "Mill") for post in "013"]
    assert "5 of the run's posts are no longer in assignments/" in caplog.text
    assert [row["rank"] for row in csv_rows(folder, tmp_path)] == ["1"]  # it has no stories/


def test_a_watch_has_one_row_for_each_slot(tmp_path):
    counts = [("mud", 1, 2), ("ash", 0, 5), ("mud", 1, 1)]
    rows = [{"watch": name, "slot_start": at(slot), "posts": n} for name, slot, n in counts]
    write_rows(tmp_path, "watches", WATCHES, rows)
    found = csv_rows(stream_run(tmp_path, []), tmp_path, table="watches")
    assert [(row["watch"], row["posts"]) for row in found] == [("ash", "5"), ("mud", "3")]


def test_documents_come_with_their_label_and_kept_columns(tmp_path):
    texts = ["river flood"] * 3 + ["cup final"] * 2
    result = topictide.mfw({"text": texts, "year": range(2020, 2025)}, topics=2, keep="year")
    topics = [(row["size"], row["example_1_id"]) for row in csv_rows(result, tmp_path)]
    assert topics == [("3", "1"), ("2", "4")]
    columns = sheets(result, tmp_path, topic=1)["documents"]
    assert [cell.value for cell in columns["year"]] == [2023, 2024]
    assert columns["topic_label"][0].value == result.topics["label"][1].as_py()


def test_a_kept_label_of_an_earlier_export_does_not_hide_the_new_one(tmp_path):
    table = {"text": ["river flood"] * 3 + ["cup final"] * 2, "topic_label": ["old"] * 5}
    result = topictide.mfw(table, topics=2, keep="topic_label")
    row = csv_rows(result, tmp_path, topic=0)[0]
    assert row["topic_label"] == result.topics["label"][0].as_py()
    assert row["input_topic_label"] == "old"


def test_a_subtopics_wordsets_share_one_cell():
    wordsets = [{"words": ["mill", "fire"], "support": 9}, {"words": ["smoke"], "support": 4}]
    rows = flattened(pa.table({"wordsets": [wordsets, []]}))
    assert rows["wordsets"].to_pylist() == ["mill fire, smoke", ""]


def test_past_a_sheets_limits_it_says_so(run, tmp_path, monkeypatch, caplog):
    for module in (csv_file, xlsx_file):
        monkeypatch.setattr(module, "SHEET_ROWS", 7)
        monkeypatch.setattr(module, "CELL_CHARACTERS", 19)
    found = sheets(run, tmp_path, table="posts")
    assert {title: len(own["id"]) for title, own in found.items()} == {"posts": 6, "posts 2": 6}
    assert found["posts 2"]["text"][0].value.endswith("…")
    assert csv_rows(run, tmp_path, table="posts")[6]["text"] == TEXTS[6]
    for warning in ("in 2 sheets", "were cut", "Excel opens only 6", "Excel cannot hold"):
        assert warning in caplog.text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("out.txt", "End --output with .csv or .xlsx"),
        ("mine.csv", "add --overwrite"),
        ("out.csv --topic 5", "No row of assignments/ has --topic 5"),
        ("out.xlsx --match zebra", "has --match zebra. Nothing was written"),
        ("out.csv --match the", "no word that is counted"),
        ("out.csv --match fire --table timeline", "finds posts"),
        ("out.csv --table ../x", "one of alerts, assignments"),
        ("out.csv --table slots --topic 1", "does not apply"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(run, tmp_path, capsys, arguments, message):
    (tmp_path / "mine.csv").write_text("mine")
    output, *more = arguments.split()
    assert export.main([run.folder, "--output", str(tmp_path / output), *more]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
