"""Shorthands, and invented texts that mix everything a tokenizer meets."""

import random

import pyarrow as pa

from transforms.text import TextOptions, tokenize

PIECES = """
the of and don't RT via bridge Bridges CLOSED flood's self-isolation U.K. R&D AT&T food&water US WHO
IT C++ F# $F $NOW US-China Lehrer:innen innen #COVID__19 #COVIDー19 CO₂ بنفس وغزة
goooal 1-0 2–1 5G H1N1 covid-19 10:30am 1,000 21st #RiverFlood #riverflood #Covid_19
#55millionpeople #a_b_c @name @name.bsky.social @a@b.social https://t.co/x1 www.example.de
bbc.co.uk/news a.b@c.org
el la que los incendios está die der und nicht war Wahlen je les l'explosion élections yang bir için
naman mga и не пожары що في على اللي والكتاب أخبـــار كَتَبَ #انفجار_بيروت است را می‌روم کے
四川地震 的 東京で地震がありました ニュース 食べる 서울에서 น้ำท่วม
भूकंप में café 𝐁𝐨𝐥𝐝 ＡＢＣ 🇹🇷 😷 ™ ﷺ İzmir'de
""".split()  # noqa: SIM905
SIGNS = [*" " * 20, "", "", *".,:/-_'’&#@!…+\n\u00a0\u200c\u0301"]


def invented_texts(seed, count):
    chance = random.Random(seed)
    return [
        "".join(chance.choice(PIECES) + chance.choice(SIGNS) for _ in range(chance.randrange(12)))
        for _ in range(count)
    ]


def term_lists(texts, **options):
    return tokenize(pa.array(texts, pa.string()), TextOptions(**options)).term_lists().to_pylist()


def terms(text, **options):
    return term_lists([text], **options)[0]


def words(text, **options):
    tokens = tokenize(pa.array([text]), TextOptions(**options))
    return " ".join(tokens.words.take(tokens.word_ids).to_pylist())
