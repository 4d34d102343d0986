"""Titles, placeholders and publishers' notices, in invented references."""

import pytest

from tests.transforms.sources.reading import jsonl, read, write
from transforms.errors import UserError

ABSTRACT = "We study (a) floods and (c) smoke. Copyright law is unclear."


def texts(tmp_path, *records, **options):
    return read(write(tmp_path, "a.jsonl", jsonl(records)), timed=False, **options).column("text")


def test_a_title_goes_before_its_own_text_only(tmp_path):
    records = [{"title": "top", name: "rest"} for name in ("abstract", "description", "comment")]
    records += [{"title": "top", "text": "rest", "comment_id": 1}, {"title": "top"}]
    assert texts(tmp_path, *records) == ["top\nrest", "top\nrest", "rest", "rest", "top"]
    assert texts(tmp_path, records[0], text_field="abstract") == ["rest"]


@pytest.mark.parametrize(
    ("name", "data"), [("a.jsonl", '{"title": "a", "story": "b"}\n'), ("a.csv", "title,story\na,b")]
)
def test_titles_alone_are_not_taken_for_the_text(tmp_path, name, data):
    with pytest.raises(UserError, match=r"title, story.*--text-field"):
        read(write(tmp_path, name, data), timed=False)


def test_placeholders_are_empty(tmp_path):
    marks = ["[removed]", "[deleted]", "[No abstract available]", "[ Removed by Reddit ]"]
    marks += ["[ Removed by Reddit for breaking the [rules](/help). ]"]
    kept = ["[deleted] is what it said", "[Breaking]", "[deleted] it, and so [did I]"]
    assert texts(tmp_path, *({"text": text} for text in marks + kept)) == [""] * 5 + kept


@pytest.mark.parametrize(
    "written",
    [
        ABSTRACT,
        f"{ABSTRACT} © 2020 Example Press Ltd. All rights reserved.",
        f"{ABSTRACT} (C) 2015 Example B.V. All rights reserved.",
        f"{ABSTRACT} Crown Copyright © 2019 Published by Example Ltd.",
        f"{ABSTRACT}© The Author(s) 2021.",
        f"© 2016 Example B.V. All rights reserved.{ABSTRACT}",
        f"© 2017, Example Science and Business Media. {ABSTRACT}",
        f"© 2019 Example UK Limited, trading as Example & Sons Group. {ABSTRACT}",
        f"© 2020, The Author(s), under exclusive licence to Example Nature. {ABSTRACT}",
        f"© 2020 by the authors. {ABSTRACT}",
        f"© 2017 Example B.V.{ABSTRACT}",
        f"© 2015 Example Ltd {ABSTRACT}",
        f"{ABSTRACT} Copyright 2019 by the Example Society.",
        f"{ABSTRACT} (PsycInfo Database Record (c) 2020 APA, all rights reserved)",
        f"{ABSTRACT} This article is protected by copyright. All rights reserved.",
    ],
)
def test_a_copyright_notice_is_no_part_of_an_abstract(tmp_path, written):
    assert texts(tmp_path, {"abstract": written}) == [ABSTRACT]


def test_a_notice_needs_no_full_stop_before_it(tmp_path):
    assert texts(tmp_path, {"abstract": "Cod spawn © 2016 Example, Inc."}) == ["Cod spawn"]


def test_a_sentence_about_copyright_stays(tmp_path):
    kept = ["We study the law. Copyright 1976 reforms raised prices.", "A © 2020 mark helps."]
    assert texts(tmp_path, *({"abstract": text} for text in kept)) == kept


@pytest.mark.parametrize(
    "export",
    [
        "PT\tTI\tDT\tAB\tUT\nJ\tBig floods\tArticle\tRivers rise\t1\nJ\tSmoke\tReview\t\t2\n",
        "\ufeffFN Example\nVR 1.0\nPT J\nTI Big\n   floods\nAB Rivers rise\nUT 1\nER\n\n"
        "PT J\nTI Smoke\nUT 2\nER\n\nEF",
        "TY  - JOUR\r\nTI  - Big floods\r\nAB  - Rivers\r\nrise\r\nER  - \r\n\r\n"
        "TY  - JOUR\r\nT1  - Smoke\r\nER  -\r\n",
        "PMID- 1\nTI  - Big floods\nAB  - Rivers\n      rise\nPT  - A\n\nPMID- 2\nTI  - Smoke\n",
    ],
)
def test_exported_references(tmp_path, export):
    result = read(write(tmp_path, "savedrecs.txt", export), timed=False)
    assert result.column("text") == ["Big floods\nRivers rise", "Smoke"]
