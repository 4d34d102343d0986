import pytest

from tests.transforms.text.helper import term_lists, terms, words

NOUNS = "فيروس وزير انتخابات كتاب برنامج لاعب ولاية بنك فريق التزام مستشفى لقاح بطولة"
NAMES = "غزة لبنان فلسطين كورونا بيروت واشنطن ألمانيا كوفيد بلينكن"
UNKNOWN = "زورباتش بغزوتش"  # invented


@pytest.mark.parametrize("word", f"{NOUNS} {NAMES} {UNKNOWN}".split())
def test_particles_and_the_article_change_no_term(word):
    prefixes = ["", "و", "ب", "ل", "وب", "ول"]
    if word in NOUNS.split():
        prefixes += ["ال", "وال", "بال", "كال", "فال", "لل", "ولل"]
    found = term_lists([prefix + word for prefix in prefixes])
    assert found == [found[0]] * len(prefixes) != [[]] * len(prefixes)


@pytest.mark.parametrize("word", ["سرطان", "إعدام", "لغة", "ملاريا"])
def test_a_noun_that_mostly_follows_a_particle_keeps_its_term(word):
    assert terms(f"بال{word}") == terms(word)


@pytest.mark.parametrize(
    "word", f"{NOUNS} {NAMES} والدة بالغة بالون وزارتها كويتي لبنانيين".split()
)
def test_a_first_letter_that_is_no_particle_stays(word):
    assert terms(word)[0][:3] == word.replace("أ", "ا").replace("ة", "ه")[:3]


@pytest.mark.parametrize(
    "pair", ["كورونا كورة", "ولبنان لبن", "وزير زير", "البحرين بحر", "بوتين بوت", "بوروسيا روسيا"]
)
def test_different_words_stay_apart(pair):
    assert len(set(terms(pair))) == 2


@pytest.mark.parametrize(
    "forms", ["وزارة وزارتها الوزارات", "لاعب اللاعبون للاعبين", "مستشفى مستشفي المستشفيات"]
)
def test_endings_go(forms):
    assert len(set(terms(forms))) == 1


def test_function_words_go_behind_a_particle_and_in_maghrebi():
    assert words("بنفس لجميع واش كاين بزاف ديال الماء النفس") == "الماء النفس"
