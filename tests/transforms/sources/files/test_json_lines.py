import bz2
import gzip
import json
import lzma
import random

import pytest

from tests.transforms.sources.reading import NOON, jsonl, post, read, use_small_blocks, utc, write
from transforms.errors import UserError
from transforms.sources.chunks import NOT_JSON, TOO_LONG
from transforms.sources.files import arrow_json, content, json_lines

ODD_LINES = [
    *(b"", b"\r", b"  ", b"null", b"42", b'"words"', b"[1, 2]", b"{}", b"{", b"}", b"{}{}"),
    *(b'{"id": "1", "text": "cut', b'{"text": {"a": 1}', b'{"id": "7", "text": "caf\xe9"}'),
    b'{"delete": {"status": {"id": 1}}}',
    jsonl([post(1)])[:-1] * 2,
    jsonl([post(1)])[:-1] + b"\r",
    jsonl([post(1)])[:-2] + b', "text": "twice"}',
]
ODD_VALUES = [None, "", " ", 0, 12, 12.0, 1.5, 2**70, float("nan"), True, [], ["a"], {}, "\ud83d"]
ODD_FIELDS = ["id", "text", "created_at", "lang", "full_text", "id_str", "Text", "note_tweet"]
ODD_FIELDS += ["user", "author", "likes"]


def among_good(tmp_path, *odd, **options):
    """Odd records from line 101, among enough good ones for Arrow to be used."""
    records = [*map(post, range(100)), *odd, *map(post, range(100, 200))]
    return read(write(tmp_path, "posts.jsonl", jsonl(records)), **options)


@pytest.mark.parametrize("seed", range(40))
def test_arrow_and_python_read_the_same(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    records = []
    for number in range(400):
        record = post(number, lang=rng.choice(["en", "ar"]), user={"id": number, "tags": ["a"]})
        record["likes"] = [number, number / 7, True, "many"][seed % 4]
        record["text"] += rng.choice(["", ' "é"\n', " 😀 \\"])
        record["id"] = number + 10**18 if seed % 2 else record["id"]
        record["created_at"] = [NOON, 1706702400 + number, 1706702400 + number / 8][seed % 3]
        if rng.random() < 0.005:
            record[rng.choice(ODD_FIELDS)] = rng.choice(ODD_VALUES)
        if rng.random() < 0.02:
            record.pop(rng.choice(ODD_FIELDS), None)
        records.append(rng.choice(ODD_LINES) if rng.random() < 0.01 else record)
    path = write(tmp_path, "posts.jsonl", jsonl([post(0), *records]))
    use_small_blocks(monkeypatch, 12_000)
    quick = read(path, key_field="lang", keep=["likes"])
    assert len(quick.rows) + len(quick.rejected) + quick.skipped.total() == 401

    monkeypatch.setattr(arrow_json, "FEWEST_LINES", 10**9)
    use_small_blocks(monkeypatch, rng.choice([100, 10**6]))
    assert read(path, key_field="lang", keep=["likes"]) == quick


def test_ordinary_lines_stay_out_of_python(tmp_path, monkeypatch):
    monkeypatch.setattr(json_lines.Gatherer, "add", lambda *_: pytest.fail("read by Python"))
    records = [post(n, id=10**18 + n, user={"tags": ["a"]}) for n in range(100)]
    result = read(write(tmp_path, "posts.jsonl", jsonl([*records, b'{"id": 1, "te'])))
    assert (len(result.rows), result.rejected_at) == (100, [101])


def test_numeric_ids_keep_every_digit(tmp_path):
    written = ["1234567890123456789", '""', "123456789012345678901234567890", "1.23E+18", "12.0"]
    lines = [f'{{"id": {id_}, "text": "a", "created_at": "{NOON}"}}'.encode() for id_ in written]
    assert among_good(tmp_path, *lines).column("id")[100:105] == [
        *("1234567890123456789", "posts.jsonl:102"),
        *("123456789012345678901234567890", "1.23E+18", "12"),
    ]


def test_half_a_surrogate_pair_is_replaced(tmp_path):
    assert among_good(tmp_path, post(7, text="fire \ud83d")).rows[100]["text"] == "fire \ufffd"


@pytest.mark.parametrize(
    ("odd", "reason"),
    [
        (post(7, text=["a"]), "the text is not a string"),
        (post(7, id={"a": 1}), "the id is not a string"),
        (post(7, created_at="soon"), "the time is not in a known form"),
        (post(7, created_at=None), "the time is empty"),
        (post(7, created_at="01/02/2024"), "--date-order"),
        ({"id": "7", "created_at": NOON}, "fields seen: id, created_at"),
        (b"null", "not a JSON object"),
        (b'{"text": "caf\xe9"}', "--encoding"),
        (b'{"text": "a", "x": ' + b"[" * 10_000 + b"]" * 10_000 + b"}", "limit of 1,024 levels"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_line_affects_no_other(tmp_path, odd, reason):
    result = among_good(tmp_path, odd)
    assert result.column("id") == [str(number) for number in range(200)]
    [rejected] = result.rejected
    assert (rejected["source"], rejected["position"]) == (str(tmp_path / "posts.jsonl"), 101)
    assert reason in rejected["reason"]
    assert rejected["raw"].startswith(jsonl([odd])[:4].decode())


def test_a_last_line_cut_inside_a_character(tmp_path):
    path = write(tmp_path, "posts.jsonl", jsonl([post(1)]) + '{"text": "é'.encode()[:-1])
    result = read(path)
    assert (len(result.rows), result.rejected[0]["reason"]) == (1, NOT_JSON)


def test_a_line_of_100_megabytes(tmp_path):
    huge = b'{"text": "' + b"a" * 100_000_000 + b'"}'
    path = write(tmp_path, "posts.jsonl", jsonl([post(1), huge, b"oops", post(2)]))
    result = read(path)
    path.unlink()
    assert (result.column("id"), result.rejected_at) == (["1", "2"], [2, 3])
    assert result.rejected[0]["reason"] == TOO_LONG
    assert len(result.rejected[0]["raw"]) == 10_000


@pytest.mark.parametrize(
    "pack", [gzip.compress, bz2.compress, lzma.compress, content.zstd.compress]
)
def test_compressed_files_with_many_members(tmp_path, monkeypatch, pack):
    use_small_blocks(monkeypatch, 300)
    data = b"".join(pack(jsonl(map(post, range(n, n + 50)))) for n in range(0, 200, 50))
    result = read(write(tmp_path, "posts", data))
    assert result.rows == [post(n, created_at=utc(2024, 1, 31, 12)) for n in range(200)]


def test_a_cut_off_gzip_file_gives_what_it_has(tmp_path, caplog):
    data = gzip.compress(jsonl(map(post, range(5000))))
    result = read(write(tmp_path, "posts.jsonl.gz", data[: len(data) // 2]))
    assert len(result.rows) > 2000
    assert result.column("id") == [str(number) for number in range(len(result.rows))]
    assert "cut off" in result.rejected[-1]["reason"]
    assert "cut off" in caplog.text


def test_a_damaged_member_is_not_taken_for_the_end(tmp_path):
    member = bz2.compress(jsonl([post(1)]))
    with pytest.raises(UserError, match="damaged"):
        read(write(tmp_path, "posts.jsonl.bz2", member + b"X" + member[1:]))


def test_padding_between_members_loses_none(tmp_path):
    members = [lzma.compress(jsonl([post(number)])) for number in (1, 2)]
    assert read(write(tmp_path, "posts.jsonl.xz", bytes(4).join(members))).column("id") == [
        "1",
        "2",
    ]


def test_a_damaged_gzip_file_is_an_error(tmp_path):
    data = gzip.compress(jsonl(map(post, range(50))))
    with pytest.raises(UserError, match="damaged"):
        read(write(tmp_path, "posts.jsonl.gz", data[:-8] + bytes(8)))


@pytest.mark.parametrize(
    "layout",
    [
        json.dumps,
        lambda records: json.dumps(records, indent=2).replace("\n", "\r\n"),
        lambda records: "\ufeff// note\n" + json.dumps(records, indent=1)[:-2] + ",\n]",
        lambda records: "```json\n" + json.dumps(records, indent=1) + "\n```\n",
        lambda records: "".join(json.dumps(record, indent=2) + "\n" for record in records),
        lambda records: "".join(map(json.dumps, records)),
        lambda records: "\r".join(map(json.dumps, records)),
        lambda records: "".join(json.dumps(record)[:-1] + ",},\n" for record in records),
        lambda records: json.dumps(records[:70]) + "\n" + json.dumps(records[70:]),
        lambda records: json.dumps({"count": 100, "posts": records}, indent=2),
        lambda records: json.dumps({k: dict(enumerate(r[k] for r in records)) for k in records[0]}),
    ],
)
@pytest.mark.parametrize("block", [97, 10**6])
def test_layouts_of_json(tmp_path, monkeypatch, layout, block):
    use_small_blocks(monkeypatch, block)
    rng = random.Random(1)
    texts = ["a" + "".join(rng.choices('\\\\"[]{},é\n', k=9)) for _ in range(100)]
    records = [post(number, text=text, tags=[{"a": []}]) for number, text in enumerate(texts)]
    result = read(write(tmp_path, "posts.json", layout(records)))
    assert (result.column("text"), result.rejected) == (texts, [])


def test_a_cut_off_array_loses_its_last_record(tmp_path):
    result = read(write(tmp_path, "posts.json", json.dumps([post(1), post(2), post(3)])[:-9]))
    assert (result.column("id"), result.rejected_at) == (["1", "2"], [3])


def test_an_array_with_a_stray_quote_is_an_error(tmp_path):
    text = json.dumps([post(1), post(2), post(3)]).replace("post 2", 'post " 2')
    with pytest.raises(UserError, match="do not pair up"):
        read(write(tmp_path, "posts.json", text))


def test_a_bad_element_of_an_array_affects_no_other(tmp_path):
    text = json.dumps([post(1, likes=float("nan")), post(2, likes="?"), post(3)])
    result = read(write(tmp_path, "posts.json", text.replace('"?"', "?")))
    assert (result.column("id"), result.rejected_at) == (["1", "3"], [2])


def test_an_array_of_strings_is_documents(tmp_path):
    result = read(write(tmp_path, "texts.json", '["one", "two"]'), timed=False)
    assert result.rows == [{"id": "1", "text": "one"}, {"id": "2", "text": "two"}]
