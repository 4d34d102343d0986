import gzip
import pickle

import pytest

from tests.transforms.sources.reading import NOON, jsonl, post, read, write
from transforms.errors import UserError
from transforms.sources import Chunk, ReadOptions, nothing_usable, plan_splits
from transforms.sources.files import splits


def test_a_large_file_is_split_with_its_positions(tmp_path, monkeypatch):
    records = [b"oops" if n % 50 == 7 else {"text": f"line {n}"} for n in range(1, 501)]
    path = write(tmp_path, "a.jsonl", b"\xef\xbb\xbf" + jsonl(records)[:-1])
    whole = read(path, timed=False)
    monkeypatch.setattr(splits, "SPLIT_BYTES", 1000)
    monkeypatch.setattr(splits, "BLOCK_BYTES", 333)
    planned = plan_splits([str(path)], ReadOptions())
    assert [split.number for split in pickle.loads(pickle.dumps(planned))][:6] == list(range(6))
    assert read(path, timed=False) == whole
    assert all(row["text"] == f"line {row['id']}" for row in whole.rows)


def test_ids_from_positions_differ_between_files(tmp_path):
    for folder in ("may", "june[1]"):
        write(tmp_path, f"{folder}/posts.jsonl", jsonl([{"text": "a"}]))
    for inputs in (["*/posts.jsonl"], ["**"], ["."], ["june[1]/posts.jsonl", "may", "may/*"]):
        result = read(*(tmp_path / name for name in inputs), timed=False)
        assert result.column("id") == ["june[1]/posts.jsonl:1", "may/posts.jsonl:1"]


def test_a_tree_of_text_files(tmp_path):
    write(tmp_path, "news/a.txt", "\ufeffone\r\ntwo")
    write(tmp_path, "sport/b.txt.gz", gzip.compress(b"three"))
    for clutter in ("sport/.hidden.txt", "index.csv", "logo.png"):
        write(tmp_path, clutter, b"\xff")
    assert read(tmp_path, timed=False, key_field="folder").rows == [
        {"id": "news/a.txt", "text": "one\ntwo", "key": "news"},
        {"id": "sport/b.txt.gz", "text": "three", "key": "sport"},
    ]
    assert len(plan_splits([str(tmp_path)], ReadOptions())) == 1


def test_a_single_text_file_has_a_document_on_each_line(tmp_path):
    result = read(write(tmp_path, "a.txt", "one, two\n\nthree\n"), timed=False)
    assert result.rows == [{"id": "1", "text": "one, two"}, {"id": "3", "text": "three"}]


@pytest.mark.parametrize("encoding", ["cp1256", "utf-16-be"])
@pytest.mark.parametrize("as_folder", [False, True])
def test_other_encodings_are_never_garbled(tmp_path, encoding, as_folder):
    path = write(tmp_path, "a.txt", "خبر عاجل".encode(encoding))
    given = tmp_path if as_folder else path
    assert read(given, timed=False, encoding=encoding).column("text") == ["خبر عاجل"]
    with pytest.raises(UserError, match=r"a\.txt.*--encoding"):
        read(given, timed=False)


@pytest.mark.parametrize(
    "names",
    [
        ("ID", "Text", "Date"),
        ("status_id", "content", "timestamp"),
        ("tweetId", "abstract", "TIME"),
    ],
)
def test_usual_field_names(tmp_path, names):
    record = {"subject": "no", **dict(zip(names, ["7", "yes", NOON], strict=True))}
    [row] = read(write(tmp_path, "a.jsonl", jsonl([record]))).rows
    assert (row["id"], row["text"]) == ("7", "yes")


def test_named_fields_may_be_nested(tmp_path):
    record = post(1, n=9, about={"words": "yes", "langs": ["fr"]})
    options = {"id_field": "N", "text_field": "about.words", "key_field": "about.langs.0"}
    rows = read(write(tmp_path, "a.jsonl", jsonl([record])), timed=False, **options).rows
    assert rows == [{"id": "9", "text": "yes", "key": "fr"}]


@pytest.mark.parametrize(
    ("name", "data", "options", "message"),
    [
        ("a.jsonl", jsonl([{"n": 1, "words": "a"}]), {}, r"fields seen: n, words\).*--text-field"),
        ("a.csv", "n,text\n1,a\n", {}, r"fields seen: n, text\).*--time-field"),
        ("a.csv", "body,content,date\na,b,c\n", {}, "content or body.*--text-field"),
        ("a.csv", "text,text,date\na,b,c\n", {}, "two columns"),
        ("a.csv", "text,date\na,soon\n", {}, "not in a known form.*soon"),
        ("a.jsonl", jsonl([post(1)]), {"key_field": "lnag"}, "'lnag'.*created_at.*--key-field"),
        ("a.jsonl", jsonl([post(1)] * 99), {"id_field": "uid"}, "'uid'.*created_at.*--id-field"),
        ("a.jsonl", jsonl([post(1)]), {"encoding": "rot13"}, "--encoding rot13"),
        ("a.jsonl", "not\nJSON\n", {}, r"a\.jsonl.*not valid JSON"),
        ("a.parquet", "PAR1 cut", {}, "cannot be read as Parquet"),
    ],
    ids=range(10),
)
def test_unusable_input_is_refused_when_planning(tmp_path, name, data, options, message):
    with pytest.raises(UserError, match=message) as error:
        plan_splits([str(write(tmp_path, name, data))], ReadOptions(timed=True, **options))
    assert "\n" not in str(error.value)


def test_missing_input(tmp_path):
    for given, message in [(tmp_path / "*.csv", "No file"), (tmp_path, "holds no"), ("-", "pipe")]:
        with pytest.raises(UserError, match=message):
            read(given)


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.csv", "a.txt"])
def test_an_empty_file_has_no_rows(tmp_path, name):
    assert read(write(tmp_path, name, "")) == read(tmp_path / name, timed=False) == ([], [], {})


def test_an_input_of_notices_says_so():
    rejected = Chunk.empty(ReadOptions()).rejected
    assert "delete notice: 3" in str(nothing_usable(rejected, {"delete notice": 3}))
    assert "is empty" in str(nothing_usable(rejected, {"blank": 1}))
