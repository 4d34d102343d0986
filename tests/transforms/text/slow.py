"""What the kernels must compute, one text at a time and with no cache."""

import re
from collections import Counter
from functools import cache

import pyarrow as pa

from transforms.text import characters as kinds
from transforms.text.languages import CODES, SCRIPT_OF, plain_forms, stop_words, usual_languages
from transforms.text.options import RULES
from transforms.text.spelling import LONGEST_WORD, spell
from transforms.text.stemming import terms_of
from transforms.text.tags import TagCache

LETTER_FOR_KIND = "  @#-–'im9aAHOUKhC"  # a stand-in for the characters of each kind, in order
DOMAINS = "com|org|net|gov|edu|info|biz|io|co|uk|eu|fr|ru|jp|cn|br|au|ca|nl|tv|ly"


def kind_of(character):
    return kinds.character_kinds(RULES)[min(ord(character), kinds.LAST_CHARACTER)]


def word_end(text, at, tagged):
    shape = "".join(c if c in ".,:&_" else LETTER_FOR_KIND[kind_of(c)] for c in text)
    script = "a" if shape[at] == "9" else shape[at]
    follower = "[a9]" if script == "a" else script
    inside = f"[{script}m{'9' if tagged or script == 'a' else ''}]"
    joins = [f"['i-](?={follower})(?!(?<=9.)9)"] if script in "aAHO" else []
    if tagged:
        joins.append(f"_(?={follower}|9)(?!(?<=9.)9)" if script == "a" else f"_(?={script}|9)")
    if script == "a":
        joins.append("(?<=9)[-–.,:](?=9)")
    part_start = at
    while True:
        at += len(re.match(f"{inside}*", shape[at:])[0])
        size = len(text[part_start:at].encode())
        abbreviates = script == "a" and re.match(r"a[.&]a(?![9aAHOUKhC])", shape[at - 1 :])
        if abbreviates and size <= 1 + (text[at] == "&"):
            pass
        elif script == "a" and shape[at - 1] != "9" and (sign := inner_sign(text, at, tagged)):
            if not any(re.compile(join).match(shape, at) for join in joins):
                at += len(sign) - 1
        elif not any(re.compile(join).match(shape, at) for join in joins):
            return at
        at = part_start = at + 1


def inner_sign(text, at, tagged):
    signs = "ー(?=[0-9])|_(?=_)" if tagged else "ー(?=[0-9])|(?<!en)([:*_·]|/-?)(?=innen)"
    return (sign := re.compile(signs).match(text, at)) and sign[0]


def cashtag_end(text, at):
    tag = re.compile(r"(?<![a-zA-Z])\$[A-Z]{1,5}(?![$+(-]| ?[=<>^_\\])").match(text, at)
    return tag and kind_of(text[tag.end() :][:1] or " ") < kinds.MARK and tag.end()


def path_end(text, at):
    while at < len(text):
        kind, before = kind_of(text[at]), text[at - 1]
        leaves_ascii = not text[at].isascii() and kind != kinds.ALPHABET
        is_glued = kind == kinds.OTHER or (before.isascii() and before not in "/-_=")
        if kind == kinds.SPACE or (leaves_ascii and is_glued):
            break
        at += 1
    return at


def link(text, start, end):
    word, rest = text[start:end], text[end:]
    if (scheme := re.search("(?i)https?$", word)) and rest.startswith(":/"):
        return start + scheme.start(), path_end(text, end)
    if rest.startswith("://"):
        return start, path_end(text, end)
    host = re.match(r"([-._+@]?[A-Za-z0-9])*", rest)[0]
    after = rest[len(host) :]
    if last := re.search(r"\.([^.@]*)$", host):
        has_path = after.startswith("/") and re.match("[a-z].", last[1])
        if has_path or "@" in host or re.fullmatch(DOMAINS, last[1]) or word.lower() == "www":
            end += len(host)
            return start, path_end(text, end) if after[:1] in ("/", "?") else end
    return None


def handle_end(text, at):
    start = at
    while at < len(text):
        is_part = kind_of(text[at]) in (kinds.ALPHABET, kinds.DIGIT, kinds.MARK) or text[at] == "_"
        if not is_part and not (at > start and re.match("[.@-][a-z0-9]", text[at:])):
            break
        at += 1
    return at


def is_shouted(text, start, end):
    near = text[:start].encode()[-10:] + text[end:].encode()[:10]
    if text[start:end] == "IT":
        if re.match(" [a-zA-Z]", text[end:]):
            return re.match(" [A-Z]{2}", text[end:])
        return re.search(rb"[A-Z]{2}.\Z", text[:start].encode(), re.DOTALL) and start > 2
    is_pronoun = text[start:end] in ("US", "WHO")
    return is_pronoun and re.search(b"[A-Z]", near) and not re.search(b"[a-z]", near)


def raw_tokens(text):
    found, at = [], 0
    while at < len(text):
        start, kind = at, kind_of(text[at])
        following = kind_of(text[at + 1 : at + 2] or " ")
        tagged = bool(kind == kinds.HASH and kinds.DIGIT <= following < kinds.UNSPACED)
        if kind == kinds.AT:
            at = handle_end(text, at + 1)
        elif end := cashtag_end(text, at):
            found.append(text[start:end])
            at = end
        elif kind == kinds.HAN:
            while at < len(text) and kind_of(text[at]) == kinds.HAN:
                at += 1
            found += [text[pair : pair + 2] for pair in range(start, at - 1)]
            if at == start + 1 and following != kinds.HIRAGANA:
                found.append(text[start])
        elif tagged or (kind >= kinds.DIGIT and kind != kinds.HIRAGANA):
            at = end = word_end(text, at + tagged, tagged)
            if is_shouted(text, start, end):
                continue
            if named := re.match(
                r"[a-zA-Z](\+\+|#(?![a-zA-Z\x80-\U0010ffff]))", text[start + tagged :]
            ):
                start, tagged = start + tagged, False
                at = end = start + named.end()
            if kind_of(text[start + tagged]) <= kinds.ALPHABET and (span := link(text, start, end)):
                end, at = span
            if end > start + tagged:
                found.append(text[start:end])
        else:
            at += 1
    return found


@cache
def spelling(raw, options):
    token = TagCache(options).split(pa.array([raw])) if raw[0] in "#＃" else pa.array([raw])
    return spell(token, options)[0].as_py()


def tokens(text, options):
    """The (word, term) pairs of a text, in the language found for it."""
    stops, votes = stop_words(RULES)
    spelled = [spelling(raw, options) for raw in raw_tokens(text)]
    words = " ".join(spelled).split()
    forms, tally, own_words = plain_forms(words), Counter(), Counter()
    scripts = usual_languages(forms).tolist()
    voters = [[n for n in range(len(CODES)) if votes.get(form, 0) >> n & 1] for form in forms]
    if any(voted and script not in voted for voted, script in zip(voters, scripts, strict=True)):
        for voted in voters:
            tally.update(voted)
            if len(voted) == 1:
                tally.update(voted)
                own_words.update(voted)
    mixed_in = [language for language, count in own_words.items() if count >= 2]
    found = []
    for word, form, script in zip(words, forms, scripts, strict=True):
        language = max(
            (n for n in range(len(CODES)) if SCRIPT_OF[n] == script), key=tally.__getitem__
        )
        shortest = 1 if CODES[script] in ("zh", "ko") else 2
        is_stopped = any(stops.get(form, 0) >> n & 1 for n in [language, *mixed_in])
        if (
            shortest <= len(form) <= LONGEST_WORD
            and re.match(r"[^\W_]|\$", form)
            and not is_stopped
        ):
            found.append((word, terms_of([form], language, options)[0]))
    return [(word, term) for word, term in found if term]
