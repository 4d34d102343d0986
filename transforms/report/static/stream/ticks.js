// A chart's columns, and which of them get a date.

const FEWEST_FOR_GAPS = 120;
const LONGEST_EMPTY = 3;
const LETTER_PIXELS = 6.4;
const TICK_LENGTHS = [
  ...[1, 5, 10, 30].map((seconds) => seconds * SECOND),
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * MINUTE),
  ...[1, 2, 3, 6, 12].map((hours) => hours * HOUR),
  ...[1, 2, 3, 7, 14].map((days) => days * DAY),
];

/** Each has a `time`, and a `period` unless it is empty. In mostly empty time, a long gap takes just one. */
function columnsOf(first, last) {
  const span = (run.starts[last] - run.starts[first]) / PERIOD + 1;
  const longestEmpty = span > Math.max(FEWEST_FOR_GAPS, 2 * (last - first + 1)) ? LONGEST_EMPTY : Infinity;
  const columns = [];
  for (const period of periodsFrom(first, last)) {
    const time = run.starts[period];
    const next = columns.length ? columns.at(-1).time + PERIOD : time;
    if (time - next > longestEmpty * PERIOD) columns.push({ time: next, isGap: true });
    else for (let empty = next; empty < time; empty += PERIOD) columns.push({ time: empty });
    columns.push({ time, period });
  }
  return columns;
}

/** Labels that do not touch, each for the column that it stands under. `xOf` gives a column's middle. */
function timeTicks(columns, xOf, width, postsIn) {
  const hasGaps = columns.some(({ isGap }) => isGap);
  const hasYears = yearOf(columns[0].time) !== yearOf(columns.at(-1).time);
  const pixels = xOf(1) - xOf(0);
  const step = TICK_LENGTHS.find((length) => length >= PERIOD && (length / PERIOD) * pixels >= 52);
  const withClock = step < DAY && (!hasGaps || columns.at(-1).time - columns[0].time < 7 * DAY);
  const round = (time) => (step ? Math.floor(time / step) : monthOf(time) + yearOf(time));
  const linesOf = (time) => (withClock ? [clockOf(time, PERIOD), (hasYears ? dateOf : dayOf)(time)] : [dayOf(time), yearOf(time)]);

  const places = [...columns.keys()].filter((place) => !columns[place].isGap);
  // Between gaps the dates follow no pattern, so the tallest bars come first.
  const heightOf = (place) => postsIn(columns[place].period) ?? 0;
  const tallest = hasGaps ? places.filter(heightOf).sort((a, b) => heightOf(b) - heightOf(a)) : [];
  const atRoundTimes = places.filter((place) => round(columns[place].time) !== round(columns[place].time - PERIOD));
  const ticks = [];
  for (const place of [...tallest, ...(hasGaps ? [] : atRoundTimes), 0]) {
    const [x, lines] = [xOf(place), linesOf(columns[place].time)];
    const half = (Math.max(...lines.map(({ length }) => length)) * LETTER_PIXELS) / 2;
    const isFree = ticks.every((other) => Math.abs(other.x - x) >= half + other.half + (hasGaps ? 20 : 10));
    if (isFree && x >= half && x + half <= width) ticks.push({ x, half, lines, time: columns[place].time });
  }
  ticks.sort((a, b) => a.x - b.x);
  const repeats = (place) => !hasGaps && ticks[place].lines[1] === ticks[place - 1]?.lines[1];
  return ticks.map((tick, place) => (repeats(place) ? { ...tick, lines: [tick.lines[0]] } : tick));
}
