"""What is read of a folder, and of a zip archive."""

import gzip
import json
import shutil

import pytest

from tests.transforms.sources.reading import jsonl, post, read, write
from transforms.errors import UserError

MANIFEST = json.dumps({"format_version": 2, "topictide": "0.2"})


@pytest.fixture(params=["folder", "zip"])
def packed(request, tmp_path):
    def pack(contents):
        for name, data in contents.items():
            write(tmp_path / "data", name, data)
        if request.param == "folder":
            return tmp_path / "data"
        return shutil.make_archive(tmp_path / "data", "zip", tmp_path / "data")

    return pack


@pytest.mark.parametrize("timed", [False, True])
def test_dumps_are_known_by_their_content(packed, timed):
    lines = [jsonl([post(number)]) for number in range(3)]
    dumps = {
        "RC_2020-01.gz": gzip.compress(lines[0]),
        "posts.2024-05-18": lines[1],
        "x.log": lines[2],
    }
    path = packed(dumps | {"README": "About these", "image": bytes(range(5)) * 9})
    assert read(path, timed=timed).column("id") == ["0", "1", "2"]


def test_tab_separated_exports_are_no_documents(packed):
    tables = {f"saved{n}.txt": f"PT\tTI\tAB\nJ\ttop\tpart {n}\nJ\ttop\tmore\n" for n in range(2)}
    result = read(packed(tables | {"notes.txt": "Searched in May"}), timed=False)
    assert result.column("text") == ["top\npart 0", "top\nmore", "top\npart 1", "top\nmore"]


def test_documents_need_no_extension(packed):
    mails = {f"group{n % 2}/{n:02}": f"From: ann\n\nletter, number {n}" for n in range(50)}
    result = read(packed(mails | {"LICENSE": "no"}), timed=False, keep=["folder"])
    assert {row["id"]: row["text"] for row in result.rows} == mails
    assert set(result.column("folder")) == {"group0", "group1"}


def test_a_few_files_of_another_kind_do_not_decide(packed, tmp_path):
    letters = {f"{n}.txt": text for n, text in enumerate(["one", "two", "a\tb\nc\td\ne\tf"])}
    assert read(packed(letters), timed=False).column("text") == list(letters.values())
    shutil.rmtree(tmp_path / "data")
    project = {"Makefile": "all", "Dockerfile": "FROM a", "a.jsonl": jsonl([post(1)])}
    assert read(packed(project), timed=False).column("id") == ["1"]


def test_an_x_archive(packed):
    def script(name, entries):
        return f"window.YTD.{name}.part0 = {json.dumps(entries, indent=2)}"

    def tweet(number, text):
        when = f"Wed Jan 31 12:00:{10 * number:02} +0000 2024"
        return {"tweet": {"id_str": str(number), "created_at": when, "full_text": text}}

    note = {"createdAt": "2024-01-31T12:00:10.000Z", "core": {"text": "Rain & wind all day"}}
    path = packed(
        {
            "data/tweets.js": script("tweets", [tweet(1, "@bo Rain &amp; w… https://t.co/x")]),
            "data/tweets-part1.js": script("tweets", [tweet(2, "Rain")]),
            "data/note-tweet.js": script("note_tweet", [{"noteTweet": note}]),
            "data/account.js": script("account", [{"account": {"username": "ann"}}]),
            "data/deleted-tweets.js": script("deleted_tweets", [tweet(3, "no")]),
            "data/direct-messages.js": script("direct_messages", [{"text": "no"}]),
            "assets/a.json": "{}",
        }
    )
    rows = sorted((row["id"], row["text"], row["author"]) for row in read(path).rows)
    assert rows == [("1", "Rain & wind all day", "ann"), ("2", "Rain", "ann")]


def test_a_cut_off_archive_is_an_error(tmp_path):
    write(tmp_path / "data", "a.jsonl", jsonl([post(1)]))
    shutil.make_archive(tmp_path / "data", "zip", tmp_path / "data")
    with pytest.raises(UserError, match="zip archive"):
        read(write(tmp_path, "b.zip", (tmp_path / "data.zip").read_bytes()[:60]))


@pytest.mark.parametrize("pattern", [".", "*", "**/*.json*", "**"])
def test_the_folders_of_runs_are_passed_over(tmp_path, pattern):
    write(tmp_path, "posts.jsonl", jsonl([post(1)]))
    write(tmp_path, "other/run.json", jsonl([post(2)]))
    for run in ("out/stream-1", "mine"):
        write(tmp_path, f"{run}/run.json", MANIFEST)
        write(tmp_path, f"{run}/model/model.json", "{}")
    if "**" not in pattern:
        write(tmp_path, "starting/.lock", "")
        write(tmp_path, "starting/_scratch/split-0.json", "[]")
    assert sorted(read(f"{tmp_path}/{pattern}").column("id")) == ["1", "2"]


def test_a_run_in_the_input_folder_itself_hides_only_its_own_files(tmp_path):
    write(tmp_path, "posts.jsonl", jsonl([post(1)]))
    write(tmp_path, "run.json", MANIFEST)
    write(tmp_path, "topics/part-0.parquet", "PAR1")
    assert read(tmp_path).column("id") == ["1"]
