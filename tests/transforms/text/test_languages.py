import pytest

from tests.transforms.text.helper import terms, words
from transforms.text.languages import CODES, stop_words
from transforms.text.options import ARABIC_STEMMERS, RULES


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("RT via amp I don't think they've closed it, dont you", "think closed"),
        ("Hay un incendio en la ciudad y no son pocos", "incendio ciudad"),
        ("Não há água na cidade", "água cidade"),
        ("C'est l'explosion dans son usine", "explosion usine"),
        ("Die Polizei war nicht in der Stadt", "polizei stadt"),
        ("Il terremoto non è nell'isola", "terremoto isola"),
        ("Banjir yang ada di kota ini", "banjir kota"),
        ("Bu deprem için çok üzgünüz", "deprem üzgünüz"),
        ("Er is een brand in het centrum", "brand centrum"),
        ("Это был пожар в городе", "пожар городе"),
        ("وقد كان الزلزال في المدينة اللي مش بعيدة", "الزلزال المدينة بعيدة"),
        ("این زلزله را در شهر", "زلزله شهر"),
        ("शहर में भूकंप है", "शहर भूकंप"),
        ("the traffic is so bad naman sa mga roads", "traffic bad roads"),
        ("the fire في المدينة и город", "fire المدينة город"),
    ],
)
def test_function_words_go(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "computer research system",
        "soldiers die",
        "war son car police",
        "man bites dog",
        "four dead air pollution",
        "un eu ai ad",
        "kim dan ben ali van",
        "مليار قوة",
        "صرف جو ولي العهد",
    ],
)
def test_subject_words_stay(text):
    assert words(text) == text


def test_english_function_words_can_be_subjects_elsewhere():
    assert words("il a marqué un but dans le match") == "marqué but match"
    assert words("sie sind in Not") == "not"


def test_only_an_english_function_word_is_marked_as_another_latin_subject():
    stops, votes = stop_words(RULES)
    assert all(stops[word] for word in votes if word.isascii())


@pytest.mark.parametrize("text", ["Di Matteo running", "Liverpool v Chelsea winners", "singers"])
def test_english_needs_no_stop_word(text):
    assert terms(text) == terms(f"and the {text} is")


@pytest.mark.parametrize("name", ["Obama", "Ronaldo", "China", "Boris", "Paris", "London", "Messi"])
@pytest.mark.parametrize("others", ["que los está", "não uma", "dans cette", "und nicht"])
def test_a_name_has_one_term(name, others):
    assert terms(f"{others} {name}") == terms(name)


@pytest.mark.parametrize("name", ["Chelsea", "Chile", "Gaza", "Madrid", "Putin", "Twitter"])
@pytest.mark.parametrize(
    "others", ["que los está", "não uma", "dans cette", "und nicht", "questo della", "bu için"]
)
def test_a_well_known_name_has_one_term_though_it_looks_inflected(name, others):
    assert terms(f"{others} {name}") == terms(name)


def test_a_given_language_stems_all_its_words():
    assert terms("casa", language="it") == terms("case", language="it")


def test_an_english_text_taken_for_italian_keeps_its_terms():
    assert terms("Whistle gone, Chelsea win #FACup") == terms("Whistle gone, Chelsea win cup")


def test_the_first_edition_keeps_its_stems():
    assert terms("Chelsea #FACupFinal", rules=1) == ["chels", "cup", "final"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("flooding", "floods"),
        ("los incendios están", "incendio"),
        ("unas elecciones", "una elección"),
        ("están protestando", "hay que protestar"),
        ("des nationaux", "du national et"),
        ("zu den Häusern", "ein Haus"),
        ("questi terremoti", "questo terremoto"),
        ("bu depremler", "bir deprem"),
        ("пожары", "пожаром"),
        ("والزلزال", "زلزال"),
        ("للمدرسة", "المدرسة"),
        ("서울에서", "서울은"),
    ],
)
def test_forms_of_a_word_share_a_term(one, other):
    assert terms(one) == terms(other) != []
    assert terms(one, stem=False) != terms(other, stem=False)


@pytest.mark.parametrize(
    ("one", "other", "shared"),
    [
        ("四川发生了强烈的地震", "这次地震在四川造成破坏", {"四川", "地震"}),
        ("東京で大きな地震がありました", "地震のニュースを東京駅で見た", {"東京", "地震"}),
        ("ตอนนี้ฝนตกหนักที่กรุงเทพ", "รถติดเพราะฝนตกในกรุงเทพ", {"ฝนตก", "กรุงเทพ"}),
    ],
)
def test_unspaced_posts_on_one_subject_share_terms(one, other, shared):
    assert set(terms(one)) & set(terms(other)) >= shared


def test_unspaced_keywords_are_not_particles():
    assert words("私は雨が降るのでニュースを見ています") == "雨 ニュース"
    assert words("我们的地震是吗") == "地震"
    assert words("ฝนก็จะไม่มานะครับ") == "ฝน"


def test_scripts_without_a_segmenter_share_pairs_of_letters():
    assert set(terms("ភ្នំពេញ")) < set(terms("ទឹកជំនន់នៅភ្នំពេញថ្ងៃនេះ"))


def test_a_given_language_needs_no_evidence_and_leaves_other_scripts_alone():
    assert words("die Katze في المدينة") == "die katze المدينة"
    assert words("die Katze في المدينة", language="de") == "katze المدينة"
    assert words("der und nicht die", language="en") == "und nicht die"


@pytest.mark.parametrize("code", CODES)
def test_every_language_can_be_given(code):
    assert words("the Zürich 自分", language=code) == "zürich"


@pytest.mark.parametrize("stemmer", ARABIC_STEMMERS)
def test_every_arabic_stemmer_removes_the_article(stemmer):
    assert len(set(terms("الزلزال والزلزال زلزال", arabic_stemmer=stemmer))) == 1
