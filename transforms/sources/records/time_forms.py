"""The ways in which people write times.

A form is a written time with every digit replaced by 0, such as `Mon Feb 00 00:00:00 +0000 0000`.
A file has few forms, so each is studied once, and says where in the string each number stands.
"""

import re
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

UNKNOWN, NUMBER, CALENDAR, EITHER_ORDER = range(4)
AM, PM = 1, 2

NUMBERS = ("year", "month", "day", "hour", "minute", "second", "fraction", "zone_h", "zone_m")
LAYOUT = np.dtype(
    [
        ("kind", np.int8),  # in EITHER_ORDER, `day` is the first number and `month` the second
        ("named_month", np.int8),
        ("half_day", np.int8),  # 0 on a 24-hour clock, or AM or PM
        ("zone_sign", np.int8),
        ("named_zone", np.int16),  # minutes east of UTC
        ("start", np.int8, len(NUMBERS)),
        ("digits", np.int8, len(NUMBERS)),
    ]
)
MAX_FORM_BYTES = 100

# Not the `calendar` module's names, which follow the machine's locale.
_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
# CST, IST and BST each name several zones, and are left out.
_ZONES = {
    **{"z": 0, "utc": 0, "gmt": 0, "ut": 0, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9},
    **{"edt": -4, "est": -5, "cdt": -5, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8},
}

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
_NAME = r"(?P<name>[a-z]{3,9})\.?"
_DAY = r"(?P<day>00?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>0000|00)"
_CLOCK = (
    r"(?P<hour>00?)(?:[:.](?P<minute>00)(?:[:.](?P<second>00)(?:[.,](?P<fraction>0{1,6})0*)?)?)?"
    r" ?(?:(?P<half>[ap])\.?m\.?)?"
)
_ZONE = (
    rf" ?(?P<zone>{'|'.join(_ZONES)})?"
    r"(?:(?P<sign>[-+])(?P<zone_h>00?)(?::?(?P<zone_m>00))?)?"
    r"(?(sign)(?: ?\([^()]*\)|\[[^][]*\]| [a-z]{3,4})?)"
)
_TIME = rf"(?:(?:t|_|,? +(?:at +|- +)?){_CLOCK}{_ZONE}|z| utc)?"
_FORMS = [
    (kind, re.compile(pattern))
    for kind, pattern in [
        (CALENDAR, rf"(?P<year>0000)[-/.年](?P<month>00?)[-/.月](?P<day>00?)日?{_TIME}"),
        (CALENDAR, rf"{_WEEKDAY}{_NAME} +{_DAY} {_CLOCK}{_ZONE} (?P<year>0000)"),
        (CALENDAR, rf"{_WEEKDAY}{_DAY}[-/ ]?{_NAME},?[-/ ]?{_YEAR}{_TIME}"),
        (CALENDAR, rf"{_WEEKDAY}{_NAME}[- ]+{_DAY},?[- ]{_YEAR}{_TIME}"),
        (CALENDAR, rf"{_CLOCK} [-·] {_DAY} {_NAME} (?P<year>0000)"),
        (CALENDAR, rf"{_CLOCK} [-·] {_NAME} {_DAY}, (?P<year>0000)"),
        (
            CALENDAR,
            r"(?P<year>0000)(?P<month>00)(?P<day>00)"
            rf"(?:[t ]?(?P<hour>00):?(?P<minute>00):?(?P<second>00)?(?:(?<=t0{{6}})"
            rf"[.,](?P<fraction>0{{1,6}})0*)?{_ZONE})?",
        ),
        (EITHER_ORDER, rf"{_WEEKDAY}(?P<day>00?)[/.](?P<month>00?)[/.]{_YEAR}{_TIME}"),
        (EITHER_ORDER, rf"(?P<day>00?)-(?P<month>00?)-(?P<year>0000){_TIME}"),
    ]
]
# A spreadsheet shortens 1583020810000 to 1.58E+12, which is no longer that time.
_NUMBER = re.compile(r"-?0+(?:[.,]0+)?|0\.0{6,}e\+?00?")
_SPACES = str.maketrans("\xa0\u202f", "  ")


@lru_cache(maxsize=4096)
def layout_of(form: str) -> NDArray[np.void]:
    """Where the numbers of a form stand. Digits alone, as in 20240131, may be NUMBER as well."""
    layout = np.zeros(1, LAYOUT)
    if not form.isascii() and len(form.lower()) != len(form):
        return layout
    lowered = form.lower().translate(_SPACES)
    if _NUMBER.fullmatch(lowered):
        layout["kind"] = NUMBER
    for kind, pattern in _FORMS:
        if (match := pattern.fullmatch(lowered)) and len(form.encode()) <= MAX_FORM_BYTES:
            parts = match.groupdict()
            name = parts.get("name")
            months = [n for n, month in enumerate(_MONTHS, 1) if name and month.startswith(name)]
            layout["kind"] = layout["kind"][0] or kind
            layout["named_month"] = months[0] if months else 0
            layout["half_day"] = {"a": AM, "p": PM}.get(parts.get("half") or "", 0)
            layout["zone_sign"] = -1 if parts.get("sign") == "-" else 1
            layout["named_zone"] = 60 * _ZONES[parts.get("zone") or "z"]
            for column, number in enumerate(NUMBERS):
                if parts.get(number):
                    layout["start"][0, column] = len(form[: match.start(number)].encode())
                    layout["digits"][0, column] = len(parts[number])
            break
    return layout
