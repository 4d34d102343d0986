"""A record's text as its writer meant it, without what the exporter added or cut."""

import html

import pyarrow as pa
import pyarrow.compute as pc

# Reddit's [removed] and [ Removed by Reddit ], and Scopus's [No abstract available].
_PLACEHOLDER = r"(?i)^\[ ?(removed|deleted|no \w+( name)? available)\b[^\]]*(\]\([^)]*\)[^\]]*)?\]$"
_LINE_BREAK = r"(?i)<(?:br|/p|/li|/blockquote|/pre|/h\d)\b[^<>]*>"
_TAG = r"</?[a-zA-Z][^<>]*>"
_REPOST_MARK = r"^(?P<mark>(?:RT @\w+: )?)"

_YEAR = r"(?:19|20)\d\d\b"
_COPYRIGHT = rf"(?:(?:(?:Crown )?Copyright:? ?)?(?:©|\([cC]\) ?{_YEAR})|Copyright \([cC]\))"
_SIGNLESS = rf"(?:Crown )?Copyright:? ?{_YEAR}"  # which may also begin a sentence about the law
_OWNER = (
    r"(?:[\p{Lu}\d(&][^\s]*|of|and|the|for|by|as|part|on|behalf|trading|authors?|et|al"
    r"|under|exclusive|licen[cs]e|to)"
)
_OWNER_END = r"(?:\.\s+|[ ,]+(?:Ltd|Inc|B\.V)\.?\s*(\p{Lu}))"  # Scopus leaves out stops and spaces
_PUBLISHED = r"Published by (?:Elsevier|Oxford)|\(Psyc\w+ Database Record|This article is protected"
_NOTICES = (
    # At the start: up to "All rights reserved", or else to the end of the owner's name.
    (
        rf"^(?:{_COPYRIGHT}|{_SIGNLESS})"
        rf"(?:.{{0,150}}?All rights reserved\.\s*|(?:[ ,]+{_OWNER})*?{_OWNER_END})",
        r"\1",
    ),
    (
        rf"(?s)([.?!)\n])\s*(?:{_COPYRIGHT}|{_SIGNLESS}(?:[.,]| by | \p{{Lu}}|$)|{_PUBLISHED})"
        r".{0,400}$",
        r"\1",
    ),
    (rf"(\S) (?:Copyright )?© ?{_YEAR}(?:[ ,]+{_OWNER})*\.?$", r"\1"),  # after no full stop
)


def without_placeholders(texts: pa.Array) -> pa.Array:
    """What only stands in for a missing text becomes empty."""
    is_bracketed = pc.starts_with(texts, "[").fill_null(False)
    bracketed = pc.utf8_rtrim_whitespace(texts.filter(is_bracketed))
    if not pc.ends_with(bracketed, "]").true_count:
        return texts
    matches = pc.match_substring_regex(bracketed, _PLACEHOLDER)
    if not matches.true_count:
        return texts
    return pc.if_else(pc.replace_with_mask(is_bracketed, is_bracketed, matches), "", texts)


def without_copyright(texts: pa.Array) -> pa.Array:
    """Publishers put their notice before or after an abstract."""
    marks = f"{_COPYRIGHT}|{_SIGNLESS}|{_PUBLISHED}"
    has_mark = pc.match_substring_regex(texts, marks).fill_null(False)
    if not has_mark.true_count:
        return texts
    marked = texts.filter(has_mark)
    for pattern, replacement in _NOTICES:
        marked = pc.replace_substring_regex(marked, pattern, replacement, max_replacements=1)
    return pc.replace_with_mask(texts, has_mark, marked)


def from_html(texts: pa.Array) -> pa.Array:
    texts = pc.replace_substring(pc.replace_substring(texts, "</p>", "\n"), "<p>", "")
    has_tags = pc.match_substring(texts, "<").fill_null(False)
    tagged = pc.replace_substring_regex(texts.filter(has_tags), _LINE_BREAK, "\n")
    texts = pc.replace_with_mask(texts, has_tags, pc.replace_substring_regex(tagged, _TAG, ""))
    has_entities = pc.match_substring(texts, "&").fill_null(False)
    plain = [html.unescape(text) for text in texts.filter(has_entities).to_pylist()]
    texts = pc.replace_with_mask(texts, has_entities, pa.array(plain, pa.string()))
    return pc.utf8_trim_whitespace(texts)


def with_originals(texts: pa.Array, originals: pa.Array) -> pa.Array:
    """A repost's own text is cut off, so it gets the original's after its `RT @name: `."""
    is_repost = pc.not_equal(originals, "").fill_null(False)
    marks = pc.extract_regex(texts.filter(is_repost), _REPOST_MARK).field("mark").fill_null("")
    whole = pc.binary_join_element_wise(marks, originals.filter(is_repost), "")
    return pc.replace_with_mask(texts, is_repost, whole)


def joined(parts: list[pa.Array]) -> pa.Array:
    """Each record's texts, with a line break between those that it has."""
    whole, *further = (part.fill_null("") if part.null_count else part for part in parts)
    for text in further:
        if pc.max(pc.binary_length(text)).as_py():
            gaps = pc.if_else(pc.or_(pc.equal(whole, ""), pc.equal(text, "")), "", "\n")
            whole = pc.binary_join_element_wise(whole, text, gaps)
    return whole
