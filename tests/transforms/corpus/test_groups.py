import pytest

from transforms.corpus import groups
from transforms.corpus.groups import GroupBy, find_groups


def grouped(option, values):
    """Each value's groups, the kind of period, and the warnings."""
    found = find_groups(GroupBy.parse(option), dict.fromkeys(values, 1))
    named = ["|".join(found.names[number] for number in found.of_value[value]) for value in values]
    return named, found.period, found.warnings


@pytest.mark.parametrize(
    ("option", "values", "names", "period"),
    [
        ("f", ["UK", " UK ", "uk", " "], ["UK", "UK", "uk", ""], None),
        (
            "f",
            ['["a", "b", "a"]', "[]", "[1, null]", "[draft] x"],
            ["a|b", "", "1", "[draft] x"],
            None,
        ),
        ("f", ["2014.0", "2013"], ["2014", "2013"], "year"),
        ("f", ["1200", "2013", "7"], ["1200", "2013", "7"], None),
        ("f", ["2011-03-01", "2 May 2012", "2013-01-31T10:00Z"], ["2011", "2012", "2013"], "year"),
        (
            "f",
            ["2011-03-01", "2011-04-01", "2012-01-31"],
            ["2011-03", "2011-04", "2012-01"],
            "month",
        ),
        ("f", ["2011-03-01 10:00", "2011-04-02 11:00"], ["2011-03-01", "2011-04-02"], "day"),
        ("f", ["2011", "2011-03", "2011-04-02", "2011-05-02"], ["2011"] * 4, "year"),
        ("f", ["2011-03", "2011-04-02"], ["2011-03", "2011-04"], "month"),
        ("f", ["1/2/2011", "3/4/2011"], ["2011", "2011"], "year"),
        ("f:month", ["1/2/2011", "13/4/2011"], ["2011-02", "2011-04"], "month"),
        ("f:year", ["2011-03-01", "2011-04-02"], ["2011", "2011"], "year"),
        ("f", ["1700000000", "20110301"], ["1700000000", "20110301"], None),
        ("f:Day", ["1700000000", "20110301"], ["2023-11-14", "2011-03-01"], "day"),
    ],
)
def test_values_and_dates_as_people_write_them(option, values, names, period):
    assert grouped(option, values) == (names, period, [])


@pytest.mark.parametrize(
    ("option", "values", "names", "warning"),
    [
        ("f", ["2011", "2012", "n.d."], ["2011", "2012", ""], "such as 'n.d.'"),
        ("f:month", ["1/2/2011", "2011-04-02", "2011"], ["", "2011-04", ""], "2 documents"),
        ("f:year", ["north"], [""], "does not give a year"),
        ("f", [], [], "No document has a value in f"),
    ],
)
def test_what_is_left_without_a_group_is_warned_of(option, values, names, warning):
    named, _, (found,) = grouped(option, values)
    assert named == names
    assert warning in found


def test_numbers_rise_and_names_go_by_size_up_to_the_limit(monkeypatch):
    monkeypatch.setattr(groups, "MOST_GROUPS", 3)
    by = GroupBy("f", None)
    assert find_groups(by, {"10": 5, "9": 1, "-1.5": 2}).names == ["-1.5", "9", "10"]
    found = find_groups(by, {"a": 1, "b": 5, "c": 2, "d": 1})
    assert (found.names, found.of_value["d"]) == (["b", "c", "a"], [])
    assert "4 groups" in found.warnings[0]
