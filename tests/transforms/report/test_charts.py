import pytest

from transforms.report.charts import BOTTOM, LEFT, RIGHT, TOP, Frame


@pytest.mark.parametrize(
    "values", [[1124.9, 1409.3], [-0.03, 0.152], [0, 0], [7.5, 7.5], [0, 1], [0, 1e-9]], ids=str
)
def test_every_point_is_inside_a_frame_with_a_few_round_ticks(values):
    frame = Frame.around([10, 40], ["10", "40"], values, "{:.6g}".format)
    assert frame.xs == [LEFT, RIGHT]
    assert all(TOP <= y <= BOTTOM for _, y in frame.points(values))
    assert 2 <= len(frame.y_ticks) <= 5
    assert [frame.y(float(tick.text)) for tick in frame.y_ticks] == [t.place for t in frame.y_ticks]


def test_names_that_would_overlap_are_left_out():
    years = range(1900, 2021)
    ticks = Frame.around(years, list(map(str, years)), [0, 1], str).x_ticks
    assert (len(ticks), ticks[-1].text) == (8, "2020")
