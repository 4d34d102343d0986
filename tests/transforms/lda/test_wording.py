import pytest

from transforms.lda.wording import with_stop_words


@pytest.mark.parametrize(
    ("words", "texts", "expected"),
    [
        ("state art", ["State of the\nart"] * 2 + ["state-of-the-art"], "state of the art"),
        ("crude oil", ["crude oil", "crude and oil", "crude oil"], "crude oil"),
        ("crude oil", ["crude oil, crude and oil"], "crude oil"),
        ("bank rate", ["bank of the rate", "bank. The rate", "bank 7 rate"], "bank rate"),
        ("new cases", ["new covid cases"], "new cases"),
        ("c++ code", ["C++ in code"], "c++ in code"),
        ("الحرب الإرهاب", ["الحرب على الإرهاب"], "الحرب على الإرهاب"),
        ("river", [], "river"),
    ],
)
def test_stop_words_come_back_where_most_texts_agree(words, texts, expected):
    assert with_stop_words(words.split(), texts) == expected
