"""The groups that `--by` puts documents in: the values of a field, or the periods of its dates."""

import json
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from transforms.sources.records.times import AMBIGUOUS, FINE, order_shown, parse_times

PERIODS = {"year": "Y", "month": "M", "day": "D"}  # with NumPy's units, the longest first
MOST_GROUPS = 10_000
_LEAST_PERIODS = 3  # that make a trend
_SHOWN_CHARACTERS = 40
# A column with blanks in it reaches us from pandas as floats, with 2014 as 2014.0.
_WHOLE_FLOAT = r"^(-?\d+)\.0$"
_NUMBER, _YEAR, _MONTH = r"^-?\d+(\.\d+)?$", r"^[12]\d{3}$", r"^[12]\d{3}-(0[1-9]|1[0-2])$"


class GroupBy(NamedTuple):
    """What the user asked for. With no period, the values say whether they are dates."""

    field: str
    period: str | None

    @classmethod
    def parse(cls, option: str) -> "GroupBy":
        """
        >>> GroupBy.parse("published:year"), GroupBy.parse("dc:date").field
        (GroupBy(field='published', period='year'), 'dc:date')
        """
        field, _, period = option.rpartition(":")
        return (
            cls(field, period.lower()) if field and period.lower() in PERIODS else cls(option, None)
        )


class DocumentGroups(NamedTuple):
    """Periods and numbers are in rising order, and other groups by falling size."""

    names: list[str]
    of_value: dict[str, list[int]]  # the groups of each value, which has several if it is a list
    period: str | None
    warnings: list[str]


def find_groups(by: GroupBy, documents_by_value: Mapping[str, int]) -> DocumentGroups:
    values = sorted(documents_by_value)
    documents = np.array([documents_by_value[value] for value in values], np.int64)
    written = pc.utf8_trim_whitespace(pa.array(values, pa.string()))
    written = pc.replace_substring_regex(written, _WHOLE_FLOAT, r"\1")
    period, periods, warnings = _periods(by, written, documents)
    if period:
        named = [[name] if name else [] for name in periods]
    else:
        named = list(map(_members, written.to_pylist()))

    sizes: Counter[str] = Counter()
    for names, count in zip(named, documents.tolist(), strict=True):
        sizes.update(dict.fromkeys(names, count))
    kept = sorted(sizes, key=lambda name: (-sizes[name], name))[:MOST_GROUPS]
    if period:
        kept.sort()
    elif _matches(pa.array(kept, pa.string()), _NUMBER).all():
        kept.sort(key=float)
    numbers = {name: number for number, name in enumerate(kept)}
    of_value = {
        value: [numbers[name] for name in names if name in numbers]
        for value, names in zip(values, named, strict=True)
    }
    if not values:
        warnings.append(
            f"No document has a value in {by.field}, so --by has no groups. "
            "Check the name, and give this run as --model to group again without training."
        )
    elif len(sizes) > MOST_GROUPS:
        warnings.append(
            f"{by.field} has {len(sizes):,} groups, and only the {MOST_GROUPS:,} largest have "
            f"shares of their own. If it holds times, give --by {by.field}:year."
        )
    return DocumentGroups(kept, of_value, period, warnings)


def _members(value: str) -> list[str]:
    """A kept list is JSON, and puts its document in the group of each item."""
    if value.startswith("["):
        with suppress(ValueError, RecursionError):
            items = (item for item in json.loads(value) if item is not None)
            names = (
                item.strip() if isinstance(item, str) else json.dumps(item, ensure_ascii=False)
                for item in items
            )
            return list(filter(None, dict.fromkeys(names)))
    return [value] if value else []


def _periods(
    by: GroupBy, written: pa.StringArray, documents: np.ndarray
) -> tuple[str | None, list[str], list[str]]:
    """The kind of period if these are dates, each one's period or "", and any warning."""
    if not len(written):
        return None, [], []
    is_year, is_month = _matches(written, _YEAR), _matches(written, _MONTH)
    endings = pa.array(np.select([is_year, is_month], ["-01-01", "-01"], ""))
    whole = pc.binary_join_element_wise(written, endings, "")
    times, problems = parse_times(whole, lambda: order_shown(whole), spreadsheet=True)
    is_date = np.isin(problems, (FINE, AMBIGUOUS))
    # Any other number could as well be an id, so it is a time only if the user says so.
    is_evident = is_date & ~_matches(whole, _NUMBER)
    are_counts = _matches(written, _NUMBER).all() and not is_year.all()
    if not by.period and (are_counts or documents[is_evident].sum() <= documents.sum() / 2):
        return None, [], []

    known = {"year": is_date if by.period else is_evident}
    known["month"] = known["year"] & ~is_year & (problems == FINE)
    known["day"] = known["month"] & ~is_month

    def cut(period: str) -> np.ndarray:
        return times.view("datetime64[us]").astype(f"datetime64[{PERIODS[period]}]")

    possible = [period for period in PERIODS if (known[period] == known["year"]).all()]
    enough = (name for name in possible if len(np.unique(cut(name)[known[name]])) >= _LEAST_PERIODS)
    period = by.period or next(enough, possible[-1])
    warnings = []
    if (lost := np.flatnonzero(~known[period])).size:
        example = written[lost[0]].as_py()[:_SHOWN_CHARACTERS]
        warnings.append(
            f"{documents[lost].sum():,} documents are in no group, as their {by.field} does not "
            f"give a {period} for certain, such as {example!r}. Write dates as 2024-01-31."
        )
    return period, np.where(known[period], cut(period).astype(str), "").tolist(), warnings


def _matches(written: pa.StringArray, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(written, pattern).to_numpy(zero_copy_only=False)
