import random
from datetime import timedelta, timezone

import pyarrow as pa
import pytest

from tests.transforms.sources.reading import read, use_small_blocks, utc, write
from transforms.errors import UserError
from transforms.sources.records.times import parse_times

EPOCH = utc(1970, 1, 1)


def parsed(written, order=None, spreadsheet=False):
    times = parse_times(pa.array(written), lambda: order, spreadsheet=spreadsheet)
    pairs = zip(times.microseconds.tolist(), times.problems, strict=True)
    return [None if bad else EPOCH + timedelta(microseconds=value) for value, bad in pairs]


def dates_file(tmp_path, dates):
    return write(tmp_path, "posts.csv", "date,text\n" + "".join(f"{date},a\n" for date in dates))


@pytest.mark.parametrize(
    "written",
    [
        *("2023-02-16T13:17:00Z", "2023-02-16 13:17", " 2023-02-16T13:17:00.000000000Z "),
        *("2023-02-16T18:47:00+05:30", "2023-02-16 08:17:00-0500", "2023-02-16 14:17:00 +01"),
        *("2023-02-16 13:17:00 UTC", "2023-02-16 14:17:00 CET", "2023/2/16 1:17 PM"),
        *("Thu Feb 16 16:17:00 +0300 2023", "Thu, 16 Feb 2023 13:17:00 GMT", "16-Feb-23 13:17"),
        *("February 16, 2023 at 1:17\u202fpm", "1:17 PM - 16 Feb 2023", "2023年2月16日 13:17"),
        *("Thu Feb 16 2023 14:17:00 GMT+0100 (Central European Time)", "20230216T131700Z"),
        *("20230216131700", "16/02/2023 13:17", "2/16/23 1:17 PM", "16.02.2023 13:17:00"),
        *("1676553420", "1676553420.0", "1676553420000", "1676553420000000", "1.67655342e+18"),
    ],
)
def test_forms_of_one_time(written):
    assert parsed([written]) == parsed([written, "junk"])[:1] == [utc(2023, 2, 16, 13, 17)]


@pytest.mark.parametrize(
    "written",
    [
        *("", "soon", "2023-02-30", "2023-13-01", "2023-02-16 25:00", "2023-02-16 13:17 PM"),
        *("16 Foo 2023", "1.68E+12", "9" * 400, "0001-01-01T00:00:00Z", "13:17", "01/02/2023"),
        "2023-02-16 13:17 IST",
    ],
)
def test_what_is_no_certain_time(written):
    assert parsed([written]) == [None]


def test_mixed_forms_agree_with_datetime():
    rng = random.Random(0)
    forms = ["%Y-%m-%dT%H:%M:%S%z", "%Y-%m-%d %I:%M:%S %p %z", "%a %b %d %H:%M:%S %z %Y"]
    times = [EPOCH + timedelta(seconds=rng.randrange(-(10**9), 5 * 10**9)) for _ in range(2000)]
    local = [t.astimezone(timezone(timedelta(minutes=15 * rng.randint(-48, 56)))) for t in times]
    assert parsed([time.strftime(rng.choice(forms)) for time in local]) == times


def test_arrow_and_the_forms_agree_on_iso_times():
    for written in ["2023-02-16", "2023-02-16T13", "2023-02-16T13:17:05.25+01", "1969-12-31 23:59"]:
        assert parsed([written]) == parsed([written, "junk"])[:1] != [None]


def test_only_a_spreadsheet_has_serial_days():
    assert parsed(["45322.5", "2024"], spreadsheet=True) == [utc(2024, 1, 31, 12), None]
    assert parsed(["45322.5"]) == [EPOCH + timedelta(seconds=45322.5)]


@pytest.mark.parametrize(("last", "first"), [("13/02/2024", (2, 1)), ("02/13/2024", (1, 2))])
def test_a_later_date_settles_the_order(tmp_path, monkeypatch, last, first):
    use_small_blocks(monkeypatch, 300)
    times = read(dates_file(tmp_path, ["01/02/2024"] * 100 + [last])).column("created_at")
    assert times == [utc(2024, *first)] * 100 + [utc(2024, 2, 13)]


def test_day_and_month_are_never_guessed(tmp_path):
    path = dates_file(tmp_path, ["01/01/2024", "01/02/2024", "01/03/2024"])
    with pytest.raises(UserError, match=r"record 3, '01/02/2024'.*--date-order"):
        read(path)
    assert read(path, date_order="mdy").rows[2]["created_at"] == utc(2024, 1, 3)


def test_a_file_with_both_orders_is_an_error(tmp_path):
    with pytest.raises(UserError, match="day first and dates with the month first"):
        read(dates_file(tmp_path, ["13/01/2024", "01/02/2024", "01/14/2024"]))


def test_a_date_and_a_time_in_two_columns(tmp_path):
    rows = "Date,Time,Text\n2024-01-31,5:05 PM,a\n2024-01-31 00:00:00,17:05,b\n2024-01-31,,c\n"
    times = read(write(tmp_path, "posts.csv", rows)).column("created_at")
    assert times == [utc(2024, 1, 31, 17, 5), utc(2024, 1, 31, 17, 5), utc(2024, 1, 31)]
