import csv
import io
import random
from datetime import datetime

import openpyxl
import pytest

from tests.transforms.sources.reading import NOON, read, use_small_blocks, utc, write
from transforms.errors import UserError
from transforms.sources import read_records
from transforms.sources.files import delimited

TEXTS = ['bridge, "north" side\nclosed; é', "water\trising"]
ROWS = [["1234567890123456789", NOON, TEXTS[0]], ["007", NOON, TEXTS[1]]]
HEADER = ["id", "created_at", "text"]
EXPECTED = [{"id": r[0], "text": r[2], "created_at": utc(2024, 1, 31, 12)} for r in ROWS]


def table(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "text",
    [
        table(),
        "\ufeff" + table(delimiter=";"),
        "sep=;\r\n" + table(delimiter=";", quoting=csv.QUOTE_ALL),
        table(delimiter="\t", lineterminator="\n").rstrip("\n"),
        table([["Text"], [], ["Exported", "today"], HEADER, ROWS[0], [], [""] * 3, ROWS[1], []]),
        table([[" Tweet ID ", "Created At (UTC)", "BODY"], *ROWS]),
        table([["", *row, ""] for row in [HEADER, *ROWS]]),
        table([HEADER, ROWS[0], HEADER, ROWS[1]]),
        table(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    result = read(write(tmp_path, "posts.csv", text))
    assert (result.rows, result.rejected) == (EXPECTED, [])


def test_old_mac_line_ends(tmp_path):
    result = read(write(tmp_path, "a.csv", "id,text\r1,a\r2,b"), timed=False)
    assert result.column("text") == ["a", "b"]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-8"])
def test_a_byte_order_mark_gives_the_encoding(tmp_path, encoding):
    path = write(tmp_path, "posts.txt", ("\ufeff" + table(delimiter="\t")).encode(encoding))
    assert read(path).rows == read(path, encoding=encoding).rows == EXPECTED
    assert read(path, encoding="cp1252", timed=False).column("text") == TEXTS


def test_one_undecodable_row_stops_the_run(tmp_path):
    path = write(tmp_path, "posts.csv", table().encode("cp1252"))
    assert read(path, encoding="cp1252").rows == EXPECTED
    with pytest.raises(UserError, match=r"posts\.csv.*--encoding"):
        read(path)


def test_bad_rows_affect_no_other(tmp_path):
    lines = ["id,text,n", '1,"open,1', "2,fine,2", '3,"a \\"b\\", c",3', "4,a, b,4", "5", '6,"cut']
    result = read(write(tmp_path, "a.csv", "\n".join(lines)), timed=False)
    assert result.rows == [{"id": "2", "text": "fine"}, {"id": "3", "text": 'a "b", c'}]
    assert result.rejected_at == [2, 5, 6, 7]


@pytest.mark.parametrize("end", ["\n", "\t\r\n"])
def test_quotes_in_unquoted_tsv_join_no_rows(tmp_path, end):
    texts = ['"we will', "plain", 'rebuild"', '"Safe" he said', '5" of rain']
    rows = "id\ttext\n" + "".join(f"{number}\t{text}{end}" for number, text in enumerate(texts))
    assert read(write(tmp_path, "a.tsv", rows), timed=False).column("text") == texts


def test_ids_from_positions_start_below_the_header(tmp_path):
    result = read(
        write(tmp_path, "a.csv", "My notes\n\ntext\nfirst, really\nsecond\n"), timed=False
    )
    assert result.rows == [{"id": "1", "text": "first, really"}, {"id": "2", "text": "second"}]


@pytest.mark.parametrize("seed", range(60))
def test_arrow_and_python_read_the_same(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    separator, lines = ",\t\t"[seed % 3], []
    for number in range(200):
        text = "".join(rng.choices('aaé ",\n\t' if seed % 3 < 2 else 'aaaé ",', k=rng.randrange(6)))
        cells = [str(number), "x", text] if seed % 2 else [str(number), text, "x"]
        cells = rng.choices([cells, cells[:2], [*cells, "more"], []], [200, 1, 1, 1])[0]
        is_raw = seed % 3 == 2 or rng.random() < 0.02
        lines.append(
            separator.join(cells) + "\n" if is_raw else table([cells], delimiter=separator)
        )
    header = separator.join(["id", "n", "text"] if seed % 2 else ["id", "text", "n"])
    path = write(tmp_path, "a.csv", header + "\n" + "".join(lines))
    use_small_blocks(monkeypatch, rng.choice([150, 600]))
    quick = read(path, timed=False)

    monkeypatch.setattr(delimited, "read_with_arrow", lambda *_: None)
    use_small_blocks(monkeypatch, 10**6)
    assert read(path, timed=False) == quick
    assert len(quick.rows) > 150


def test_a_workbook_with_notes_and_typed_cells(tmp_path):
    data = [["Posts"], [], [None, "ID", "Date", "Text"]]
    data += [[None, 12, datetime(2024, 1, 31, 12), TEXTS[0]], [], [None, None, 45322.5, 2024]]
    result = read(workbook(tmp_path / "a.xlsx", notes=[["Text"], ["by me"]], data=data))
    assert [(row["id"], row["text"]) for row in result.rows] == [
        ("12", TEXTS[0]),
        ("a.xlsx:3", "2024"),
    ]
    assert set(result.column("created_at")) == {utc(2024, 1, 31, 12)}


def test_sheets_alike_are_all_read(tmp_path):
    path = workbook(tmp_path / "a.xlsx", may=[["text"], ["a"]], june=[["text"], ["b"]])
    assert read(path, timed=False).column("id") == ["a.xlsx#may:1", "a.xlsx#june:1"]


def test_a_cell_in_the_far_corner_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "text", "oops"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(UserError, match="over the limit"):
        read(tmp_path / "a.xlsx", timed=False)


def test_a_cut_off_workbook_is_an_error(tmp_path):
    path = workbook(tmp_path / "a.xlsx", data=[["text"], ["a"]])
    with pytest.raises(UserError, match="not a readable workbook"):
        read(write(tmp_path, "b.xlsx", path.read_bytes()[:900]), timed=False)


def test_side_files_need_no_text(tmp_path):
    rows = [["id", "label"], ["1", "sport"]]
    for path in [
        write(tmp_path, "a.csv", table(rows, delimiter=";")),
        write(tmp_path, "a.jsonl", '{"id": "1", "label": "sport"}\n\n'),
        workbook(tmp_path / "a.xlsx", labels=rows),
    ]:
        assert list(read_records(str(path), None)) == [{"id": "1", "label": "sport"}]
    with pytest.raises(UserError, match="record 2"):
        list(read_records(str(write(tmp_path, "b.jsonl", '{"id": 1}\n{"id"\n')), None))
