"""Small line charts, laid out here and drawn as SVG by templates/charts.html, with no script."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

WIDTH, HEIGHT = 320, 130
LEFT, RIGHT, TOP, BOTTOM = 44, 300, 10, 108  # of the plot within them
_MOST_GRID_STEPS = 3


class AxisMark(NamedTuple):
    place: float
    text: str


class Frame(NamedTuple):
    """The axes of one chart. `xs` is where each of its points stands."""

    xs: list[float]
    x_ticks: list[AxisMark]
    y_ticks: list[AxisMark]
    low: float
    high: float

    @classmethod
    def around(
        cls,
        places: Sequence[float],
        names: Sequence[str],
        values: Sequence[float],
        written: Callable[[float], str],
    ) -> "Frame":
        """Axes for points at rising `places`, with round numbers below and above all `values`."""
        span = places[-1] - places[0]
        shares = [(place - places[0]) / span if span else 0.5 for place in places]
        xs = [round(LEFT + share * (RIGHT - LEFT), 1) for share in shares]
        step = _round_step(max(values) - min(values) or abs(values[0]) or 1)
        first = math.floor(min(values) / step)
        last = max(first + 1, math.ceil(max(values) / step))
        frame = cls(xs, _spaced(xs, names), [], first * step, last * step)
        ticks = [AxisMark(frame.y(n * step), written(n * step)) for n in range(first, last + 1)]
        return frame._replace(y_ticks=ticks)

    def y(self, value: float) -> float:
        return round(BOTTOM - (value - self.low) / (self.high - self.low) * (BOTTOM - TOP), 1)

    def points(self, values: Sequence[float]) -> list[tuple[float, float]]:
        return [(x, self.y(value)) for x, value in zip(self.xs, values, strict=True)]


def _round_step(span: float) -> float:
    """1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(span / _MOST_GRID_STEPS))
    return next(n * power for n in (1, 2, 5, 10) if n * power * _MOST_GRID_STEPS >= span * 0.999)


def _spaced(xs: Sequence[float], names: Sequence[str]) -> list[AxisMark]:
    """As many of the names as have room, from the last backwards."""
    room = 7 * max(map(len, names)) + 8  # a digit is about 7 wide
    ticks: list[AxisMark] = []
    for x, name in zip(reversed(xs), reversed(names), strict=True):
        if not ticks or ticks[-1].place - x >= room:
            ticks.append(AxisMark(x, name))
    return ticks[::-1]
