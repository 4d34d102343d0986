import pytest

from tests.transforms.text.helper import terms, words


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("food &amp; water", "food water"),
        ("food &amp;amp; water &amp;gt;", "food water"),
        ("caf&eacute; don&#39;t &quot;fire&#x22;&nbsp;&lt;3", "café fire"),
        ("R&amp;D", "R&D"),
        ("RT @someone: bridge closed https://t.co/x1", "bridge closed"),
        ("#RiverFlood", "river flood"),
        ("#riverflood", "river flood"),
        ("\U0001f1f9\U0001f1f7rescue", "\U0001f1f9\U0001f1f7 rescue"),
        ("mayor\u2019s speech", "mayor's speech"),
        ("mayor´s mayor`s #mayor's", "mayor mayor mayor"),
        ("cafe\u0301 explosion", "caf\u00e9 explosion"),
        ("México", "mexico"),
        ("كَتَبَ الطَّالِبُ", "كتب الطالب"),
        ("كَتَبَ", "كتب"),
        ("أخبـــار الزلزال", "اخبار الزلزال"),
        ("#انفجار_بيروت", "انفجار بيروت"),
        ("ﺍﻟﺰﻟﺰﺍﻝ", "الزلزال"),
        ("کتاب ایران", "كتاب ايران"),
        ("#می\u200cروم", "میروم"),
        ("שָׁלוֹם", "שלום"),
        ("𝐁𝐫𝐞𝐚𝐤𝐢𝐧𝐠 ｆｉｒｅ ﬂood ⓢⓣⓞⓡⓜ", "breaking fire flood storm"),
        ("＃RiverFlood ＠name ﾆｭｰｽ", "river flood ニュース"),
        ("flo\u00adod\u200f Brand™", "flood brand"),
        ("lock-down", "lockdown"),
        ("U.K. U.S. USA", "UK and US and U.S.A."),
        ("İZMİR'de deprem", "izmir deprem"),
        ('closed<br />traffic <a href="/x" rel="nofollow">diverted</a>', "closed traffic diverted"),
        ("&lt;p&gt;fire&lt;/p&gt;<jats:p>smoke<style>p {color: red}</style>", "fire smoke"),
        ("[b]fire[/b] [url=/x]smoke[/url] <!-- note --> #ff0000", "fire smoke"),
        ("CO<sub>2</sub> CO₂ levels", "CO2 CO2 levels"),
        ("\x1b[1;31mriver\x1b[0m \\033[32mflood\\x1b[m", "river flood"),
        (r"closed\nTraffic\r\n\tdiverted don\'t line_x000D_", "closed traffic diverted line"),
        (r"b'Mayor\xe2\x80\x99s caf\xc3\xa9 \xf0\x9f\x98\x80 \xe2\x80'", "mayor café"),
        (r"caf\u00e9 \ud83d\ude00 \ud83d caf<U+00E9><ed><a0>", "café café"),
        (r"\textit{mass} of $\tau$ and $N = 3$", "mass tau"),
        ("US-China UK-EU Russia-Ukraine NATO-led", "US and China UK EU Russia Ukraine NATO led"),
        ("Self-Isolation Long-Term Data-Driven Wi-Fi", "self-isolation long-term data-driven wifi"),
        ("COVID-19-related #COVID__19 #COVIDー19", "covid19 related covid19 covid19"),
        ("Lehrer:innen Lehrer*innen Lehrer/-innen Lehrer_innen", "Lehrerinnen " * 4),
        ("$TSLA", "tsla"),
        ("GOOOOAL coooool مبرووووك", "goal cool مبروك"),
    ],
)
@pytest.mark.parametrize("numbers", [False, True])
def test_spellings_that_must_not_matter(typed, plain, numbers):
    assert terms(typed, numbers=numbers) == terms(plain, numbers=numbers) != []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("food &amp; water", "food water"),
        ("food&water&copy", "food water copy"),
        ("#می\u200cروم", "می\u200cروم"),
        ("🇬🇧help", "help"),
        ("help❤\ufe0f👨\u200d👩\u200d👧rescue 1\ufe0f\u20e3fire", "help rescue fire"),
        ("🏴\U000e0067\U000e0062\U000e007fhelp", "help"),
        ("@a https://t.co/x", ""),
        ("fire \ufffd", "fire"),
        ("see bbc.co.uk/news, www.example.de example.com pic.twitter.com/a1", "see"),
        ("firehttps://t.co/x ftp://host/file https:/…", "fire"),
        ("https://t.co/x地震 https://ar.wikipedia.org/wiki/زلزال", "地震"),
        ("fire.Smoke rises.then rain/wind", "fire smoke rises rain wind"),
        ("@ann.bsky.social @bo@masto.example mail first.last@example.org", "mail"),
        ("thanks @ann.Bridge closed", "thanks bridge closed"),
        ("self-isolation - well--known", "self-isolation known"),
        ("भूकंप तमिल்", "भूकंप तमिल்"),
        ("AAAI Schifffahrt", "aaai schifffahrt"),
        ("US and WHO tell us who", "u.s. w.h.o. tell"),
        ("PLEASE HELP US ALL, WHO KNOWS", "help knows"),
        ("<Brexit> if x<y and zed>1 #BBC100", "brexit zed bbc"),
        ("C++ C# #C++ c++11 C", "c++ c# c++ c++"),
        ("$F and $NOW cost US$5, $N$", "$f $now cost u.s."),
        ("IT outage: NHS IT staff GET IT NOW, KNEW IT! IT's it", "i.t. outage nhs i.t. staff knew"),
        ("#Coronavid19 #StopCOP26 SARS-CoV-2", "coronavid19 stop cop26 sars-cov-2"),
        ("CO2 PM2.5 2FA 5-HT 4K 5PM 2ND", "co2 pm2.5 2fa 5-ht 4k"),
        ("x" * 10 + "yz" * 30 + " fire", "fire"),
    ],
)
def test_words(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize(
    ("text", "with_numbers", "without"),
    [
        ("1-0 2–1 ٣-٠", "1-0 2-1 3-0", ""),
        ("5G H1N1 #5G #H1N1 G20", "5g h1n1 5g h1n1 g20", ""),
        ("COVID-19 #Covid_19 #covid19uk", "covid-19 covid19 covid19 uk", "covid covid covid uk"),
        ("2020 1,000 3.5 10:30am 21st 1990s 5km £2.5bn 2020-03-01 #1 #21st", "", ""),
        ("14-day #London2012 #Back2School", "day london back school", "day london back school"),
    ],
)
def test_numbers(text, with_numbers, without):
    assert words(text, numbers=True) == with_numbers
    assert words(text, numbers=False) == without


def test_a_name_with_a_number_has_one_term():
    assert set(terms("covid19 COVID-19 #COVID19 #Covid_19 #covid-19", numbers=True)) == {"covid19"}


@pytest.mark.parametrize(
    "unit",
    ["a.", "a-", "a@", "#", "@", "&amp", "1,", "이", "a'", "a\u0301", "ー", "<a b=c ", "\\", "A-"],
)
def test_long_runs_leave_their_neighbours_alone(unit):
    assert words(f"fire {unit * 100_000} flood").split()[-1] == "flood"
