"""A header must look like one, and every row is accounted for."""

import pytest

from tests.transforms.sources.reading import NOON, read, utc, write
from transforms.errors import UserError


def documents(tmp_path, text, name="a.csv", **options):
    return read(write(tmp_path, name, text), timed=False, **options)


@pytest.mark.parametrize(
    "text",
    [
        "Who,Kind,Words\nann,Comment,bridge closed\nbob,Post,cup final\ncy,Post,smoke\n",
        "Who,Kind,Words\nann,Article,bridge closed\nbob,Letter,cup final\n",
        "Who,Kind,Source,Words\nann,Article,Time,bridge closed\nbob,Article,Time,cup final\n",
    ],
)
def test_a_cell_that_says_post_makes_no_header(tmp_path, text):
    with pytest.raises(UserError, match=r"fields seen: Who, Kind.*--text-field"):
        documents(tmp_path, text)
    assert documents(tmp_path, text, text_field="Words").rows[0]["text"] == "bridge closed"


@pytest.mark.parametrize("separator", ",\t;")
def test_columns_by_number(tmp_path, separator):
    rows = [["3", NOON, "Post", "bridge closed today"], ["4", NOON, "Post", "cup final, at last"]]
    text = "".join(separator.join(f'"{cell}"' for cell in row) + "\n" for row in rows)
    path = write(tmp_path, "a.csv", text)
    with pytest.raises(UserError, match=r"no header row.*--text-field 4"):
        read(path)
    for header in ("", separator.join(["n", "when", "kind", "words\n"])):
        path = write(tmp_path, "a.csv", header + text)
        result = read(path, id_field="1", time_field="2", text_field="4")
        assert [(row["id"], row["text"]) for row in result.rows] == [(r[0], r[3]) for r in rows]


def test_numbers_that_are_a_header(tmp_path):
    assert documents(tmp_path, ",0,1\n0,a,b\n1,c,d\n", text_field="1").column("text") == ["b", "d"]


def test_rows_above_the_header_are_accounted_for(tmp_path):
    rows = ["My posts", "", "made,by,me", f"1,{NOON},first", "id,date,text", f"2,{NOON},second"]
    result = read(write(tmp_path, "a.csv", "\n".join(rows)))
    assert (result.column("text"), result.rejected_at) == (["first", "second"], [3])
    assert result.skipped == {"note above the header": 1, "blank": 1}


def test_a_word_on_a_line_of_its_own_is_a_document(tmp_path):
    lines = ["one fire", "two floods", "three goals", "Article", "four storms"]
    assert documents(tmp_path, "\n".join(lines), "a.txt").column("text") == lines


def test_a_tab_separated_text_file_is_a_table(tmp_path):
    with pytest.raises(UserError, match="--text-field"):
        documents(tmp_path, "sport\tcup final\nnews\tbridge closed\nsport\tgoal\n", "a.txt")


@pytest.mark.parametrize(
    "header", ["tweet_created,user_created", "Publication Date,Updated Date", "postDate,likes"]
)
def test_a_time_under_a_telling_name(tmp_path, header):
    path = write(tmp_path, "a.csv", f"text,{header}\na,{NOON},2001-01-01\n")
    assert read(path).column("created_at") == [utc(2024, 1, 31, 12)]


def test_two_telling_names_are_a_doubt(tmp_path):
    with pytest.raises(UserError, match="order_date or ship_date"):
        read(write(tmp_path, "a.csv", f"text,order_date,ship_date\na,{NOON},{NOON}\n"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "text,date\na,2019\nb,2020\n"),
        ("a.jsonl", '{"text": "a", "date": 2019}\n{"text": "a", "date": 201905}\n'),
    ],
)
def test_years_are_no_times(tmp_path, name, text):
    with pytest.raises(UserError, match=r"only a year.*2019"):
        read(write(tmp_path, name, text))
