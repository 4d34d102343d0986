"""Written times as microseconds since 1970, a column at once and in no locale."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from transforms.output.schemas import TIME
from transforms.sources.records.time_forms import (
    CALENDAR,
    EITHER_ORDER,
    MAX_FORM_BYTES,
    NUMBER,
    NUMBERS,
    PM,
    layout_of,
)

Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

DAY_FIRST, MONTH_FIRST = "dmy", "mdy"

FINE, MISSING, UNREADABLE, AMBIGUOUS, OTHER_ORDER, YEAR = range(6)
PROBLEMS = {
    MISSING: "the time is empty",
    UNREADABLE: "the time is not in a known form; write it as 2024-01-31T17:05:00Z, "
    "or name another field with --time-field",
    AMBIGUOUS: "the date could have its day or its month first; "
    "say which with --date-order dmy or --date-order mdy",
    OTHER_ORDER: "the date does not have its day and month in the order of --date-order",
    YEAR: "the time is only a year or a month; write it as a date, such as 2019-01-01, "
    "or name another field with --time-field",
}
_YEAR_OR_MONTH = r"^\s*(1\d|20)\d\d(0[1-9]|1[0-2])?([.,]0+)?\s*$"

_EARLIEST, _LATEST = np.array(["1000", "9999"], "datetime64[us]").astype(np.int64)
_SECOND = 1_000_000
_DAY_SECONDS = 86_400
_FIRST_SHORT_YEAR = 69  # 69 is 1969 and 68 is 2068, as in POSIX
_BARE_DIGIT_YEARS = 1900, 2100  # in which 20240131 is a date, and not a count of seconds
# A count since 1970 below each of these sizes is in the unit of that many microseconds.
_UNITS_BY_SIZE = {1e11: 1e6, 1e14: 1e3, 1e17: 1, 1e20: 1e-3}
_LEAST_SPREADSHEET_SECONDS = 1e8  # 1973
_SERIAL_DAYS = 20_000, 80_000  # as a spreadsheet counts them, from 1954 to 2119
_SERIAL_OF_1970 = 25_569


class ParsedTimes(NamedTuple):
    microseconds: Integers
    problems: NDArray[np.int8]  # FINE, or why that row has no time


def parse_times(
    written: pa.Array, date_order: Callable[[], str | None], *, spreadsheet: bool = False
) -> ParsedTimes:
    """Read strings or timestamps. `date_order` is asked only if a date such as 1/2/24 appears."""
    times = _cast(written) or _parse_forms(written, date_order, spreadsheet)
    outside = (times.microseconds < _EARLIEST) | (times.microseconds >= _LATEST)
    times.problems[outside & (times.problems == FINE)] = UNREADABLE
    return times


def order_shown(written: pa.Array) -> str | None:
    """The order of day and month, if one of these dates can be read in one way only."""
    if not pa.types.is_string(written.type):
        return None
    column = _WrittenTimes(written)
    either = column.of_form("kind") == EITHER_ORDER
    first, second = column.number("day"), column.number("month")
    for order, day, month in [(DAY_FIRST, first, second), (MONTH_FIRST, second, first)]:
        if (either & (day > 12) & (day <= 31) & (month > 0) & (month <= 12)).any():
            return order
    return None


def years_alone(written: pa.Array) -> str | None:
    """The first of some times, if all are such as 2019 or 201905."""
    if not pa.types.is_string(written.type):
        return None
    given = written.filter(pc.not_equal(written, ""))
    for part in (given[:1], given):
        if not pc.all(pc.match_substring_regex(part, _YEAR_OR_MONTH)).as_py():
            return None
    return given[0].as_py()


def _cast(written: pa.Array) -> ParsedTimes | None:
    """Arrow's own conversion, for timestamps and for a column that is all in ISO 8601."""
    if pa.types.is_timestamp(written.type):
        values = written.cast(TIME, safe=False).cast(pa.int64()).fill_null(0).to_numpy()
        return ParsedTimes(values, _flags(written.is_null()).astype(np.int8) * np.int8(MISSING))
    if not written.null_count:
        for target in (TIME, pa.timestamp("us")):
            with suppress(pa.ArrowInvalid):
                written[:1].cast(target)  # to fail on a whole column takes long
                values = written.cast(target).view(pa.int64()).to_numpy()
                return ParsedTimes(values, np.zeros(len(values), np.int8))
    return None


class _WrittenTimes:
    """Strings with the layout of each one's form."""

    def __init__(self, written: pa.Array) -> None:
        self.strings = pc.utf8_trim_whitespace(written.fill_null(""))
        _, offsets, data = self.strings.buffers()
        self.starts = np.frombuffer(offsets, np.int32, len(written))
        characters = np.frombuffer(data or b"", np.uint8)
        self.digits = np.append(characters - np.uint8(ord("0")), np.uint8(0))
        zeroed = characters - self.digits[:-1] * (self.digits[:-1] < 10)
        forms = pa.StringArray.from_buffers(len(written), offsets, pa.py_buffer(zeroed))
        encoded = forms.dictionary_encode()
        self.forms = encoded.indices.to_numpy().astype(np.intp)
        distinct = pc.utf8_slice_codeunits(encoded.dictionary, 0, 2 * MAX_FORM_BYTES).to_pylist()
        self.layouts = np.concatenate([layout_of(form) for form in [*distinct, ""]])

    def of_form(self, name: str) -> Integers:
        return self.layouts[name].astype(np.int64)[self.forms]

    def width(self, name: str) -> Integers:
        return self.layouts["digits"][:, NUMBERS.index(name)].astype(np.int64)[self.forms]

    def number(self, name: str) -> Integers:
        """One number of each string, or 0 where its form has none."""
        widths, values = self.width(name), np.zeros(len(self.forms), np.int64)
        if most := widths.max(initial=0):
            starts = self.starts + self.layouts["start"][:, NUMBERS.index(name)][self.forms]
            for place in range(most):
                digits = self.digits.take(starts + place, mode="clip")
                values = np.where(place < widths, values * 10 + digits, values)
        return values


def _parse_forms(
    written: pa.Array, date_order: Callable[[], str | None], spreadsheet: bool
) -> ParsedTimes:
    column = _WrittenTimes(written)
    kinds = column.of_form("kind")
    day, month = column.number("day"), column.number("month") + column.of_form("named_month")
    either, doubts = kinds == EITHER_ORDER, np.zeros(len(kinds), np.int8)
    if either.any():
        order = date_order()
        swapped = either & (month > 12)
        if order is None:
            doubts[either & (day <= 12) & (month <= 12) & (day != month)] = AMBIGUOUS
        else:
            doubts[swapped if order == DAY_FIRST else either & (day > 12)] = OTHER_ORDER
            swapped = swapped | (either & (day <= 12) & (order == MONTH_FIRST))
        day, month = np.where(swapped, month, day), np.where(swapped, day, month)

    year = column.number("year")
    year += np.where(column.width("year") == 2, np.where(year < _FIRST_SHORT_YEAR, 2000, 1900), 0)
    days, is_date = _days(year, month, day)
    clock, is_clock = _clock(column)
    values = days * _DAY_SECONDS * _SECOND + clock
    valid = is_date & is_clock & ((kinds >= CALENDAR) | _within(year, *_BARE_DIGIT_YEARS))
    if (numeric := (kinds == NUMBER) & ~valid).any():
        numbers = pc.replace_substring(column.strings.filter(numeric), ",", ".").cast(pa.float64())
        values[numeric], valid[numeric] = _from_numbers(numbers.to_numpy(), spreadsheet)

    problems = np.where(valid, doubts, UNREADABLE).astype(np.int8)
    if not valid.all():
        problems[~valid & _flags(pc.match_substring_regex(column.strings, _YEAR_OR_MONTH))] = YEAR
    problems[_flags(pc.equal(column.strings, ""))] = MISSING
    return ParsedTimes(values, problems)


def _days(year: Integers, month: Integers, day: Integers) -> tuple[Integers, Mask]:
    months = (year - 1970) * 12 + month - 1
    first, following = (
        (months + step).view("datetime64[M]").astype("datetime64[D]").view(np.int64)
        for step in (0, 1)
    )
    return first + day - 1, (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first)


def _clock(column: _WrittenTimes) -> tuple[Integers, Mask]:
    """Microseconds from the date's midnight in UTC."""
    hour, minute, second = (column.number(name) for name in ("hour", "minute", "second"))
    half_day, zone_h, zone_m = column.of_form("half_day"), *map(column.number, NUMBERS[-2:])
    valid = (hour <= np.where(half_day, 12, 23)) | (
        (hour == 24) & (minute + second + half_day == 0)
    )
    valid &= (minute < 60) & (second <= 60) & (zone_h < 24) & (zone_m < 60)
    hour = np.where(half_day, hour % 12 + 12 * (half_day == PM), hour)
    east = column.of_form("zone_sign") * (zone_h * 60 + zone_m) + column.of_form("named_zone")
    fraction = column.number("fraction") * (10 ** np.arange(6, -1, -1))[column.width("fraction")]
    return ((hour * 60 + minute - east) * 60 + second) * _SECOND + fraction, valid


def _from_numbers(numbers: NDArray[np.float64], spreadsheet: bool) -> tuple[Integers, Mask]:
    """The size of a number gives its unit, for any time from 1973 to 5138."""
    size = np.abs(numbers)
    units = np.select([size < limit for limit in _UNITS_BY_SIZE], list(_UNITS_BY_SIZE.values()), 1)
    values, valid = numbers * units, size < max(_UNITS_BY_SIZE)
    if spreadsheet:
        serial = _within(numbers, *_SERIAL_DAYS)
        values[serial] = np.rint((numbers[serial] - _SERIAL_OF_1970) * _DAY_SECONDS) * _SECOND
        valid &= serial | (size >= _LEAST_SPREADSHEET_SECONDS) | (size == 0)
    return np.rint(np.where(valid, values, 0)).astype(np.int64), valid


def _within(values: NDArray[np.number], start: int, end: int) -> Mask:
    return (values >= start) & (values < end)


def _flags(mask: pa.Array) -> Mask:
    return mask.to_numpy(zero_copy_only=False)
