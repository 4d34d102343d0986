import json

import pytest

from tests.transforms.text.helper import words
from transforms.errors import UserError
from transforms.text import TextOptions, text_options


def test_survives_json():
    options = TextOptions("ar", frozenset({"b", "a"}), numbers=True, arabic_stemmer="isri")
    assert TextOptions.from_json(json.loads(json.dumps(options.as_json()))) == options


@pytest.mark.parametrize(("typed", "code"), [("EN", "en"), ("pt-BR", "pt"), ("hi-Latn", "hi-latn")])
def test_language_codes_as_people_type_them(typed, code):
    assert text_options(typed, None).language == code


def test_an_unknown_language_lists_the_known():
    with pytest.raises(UserError, match=r"'klingon'.*ar, bn"):
        text_options("klingon", None)


def test_reads_a_stop_word_file_as_people_save_it(tmp_path):
    path = tmp_path / "stop.txt"
    path.write_bytes("\ufeff# ours\r\nCorona \r\n\r\n#StayHome, virus\r\n".encode())
    assert text_options(None, str(path)).stopwords == {"Corona", "#StayHome", "virus"}


def test_an_unreadable_stop_word_file_names_the_cause(tmp_path):
    path = tmp_path / "stop.txt"
    with pytest.raises(UserError, match="No such file"):
        text_options(None, str(path))
    path.write_text("café", "utf-16")
    assert text_options(None, str(path)).stopwords == {"café"}
    for encoding in ("cp1252", "utf-16-le"):
        path.write_text("café", encoding)
        with pytest.raises(UserError, match="UTF-8"):
            text_options(None, str(path))


@pytest.mark.parametrize(
    ("stopword", "text", "expected"),
    [
        ("Flood", "floods FLOODING #flood #RiverFlood", "river"),
        ("covid19", "COVID-19 #Covid_19 #covid19 news", "news"),
        ("#StayHome", "#stayhome #Stay_Home stay home", "stay home"),
        ("stayhome", "#StayHome stay home", "stay home"),
        ("new york", "#newyork York news", "news"),
        ("زلزال", "والزلزال #الزلزال مدينة", "مدينة"),
        ("protestar", "están protestando por agua", "agua"),
        ("地震", "四川 地震", "四川"),
        ("WHO", "the WHO says", "says"),
    ],
)
@pytest.mark.parametrize("numbers", [False, True])
def test_a_stop_word_stops_its_forms_and_its_hashtag(stopword, text, expected, numbers):
    assert words(text, stopwords={stopword}, numbers=numbers) == expected
