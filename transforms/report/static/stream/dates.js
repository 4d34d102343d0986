// Read a query as a date: "6 April", "Apr 6, 2020", "April 2020", "2020-04-06 14:30", "6/4/2020" or "17:25".

const MONTH_NAMES = "january february march april may june july august september october november december".split(" ");
const CLOCK = /(?:^|[\st])(\d{1,2}):(\d\d)(?::\d\d)?\s*(am|pm)?(?:\s*(?:z|utc))?$/;

/** Each way to read it, as a year, month and day, of which any may be missing. */
function readingsOf(text) {
  if (!text) return [{}];
  const parts = text.replace(/(\d)(st|nd|rd|th)\b/g, "$1").split(/[\s,./-]+/).filter((part) => part && part !== "of");
  const isYear = (part) => /^\d{4}$/.test(part);
  const year = parts.find(isYear);
  const numbers = parts.filter((part) => /^\d{1,2}$/.test(part)).map(Number);
  const names = parts.filter((part) => /\D/.test(part));
  if (numbers.length + names.length + Boolean(year) !== parts.length || parts.length < 2) return [];
  const month = MONTH_NAMES.findIndex((name) => names[0]?.length > 2 && name.startsWith(names[0])) + 1;
  if (names.length) return month && names.length === 1 && numbers.length < 2 ? [{ year, month, day: numbers[0] }] : [];
  if (numbers.length > 2 || !(year || text.includes("/"))) return []; // "2-1" is a score
  const [first, second] = numbers;
  const monthFirst = { year, month: first, day: second };
  return isYear(parts[0]) || first === second || !second ? [monthFirst] : [monthFirst, { year, month: second, day: first }];
}

/** Undefined if it is no date. Else for each reading that the run has posts in, its first and last period. */
function periodsOfDate(query) {
  const text = query.toLowerCase();
  const [clock = "", hour, minute, half] = text.match(CLOCK) ?? [];
  const readings = readingsOf(text.slice(0, text.length - clock.length).trim());
  if (!readings.length) return undefined;
  const time = (half ? (hour % 12) + 12 * (half === "pm") : hour) * HOUR + minute * MINUTE;
  const days = [...new Set(run.starts.flatMap((start) => periodsFrom(Math.floor(start / DAY), Math.floor((start + PERIOD - 1) / DAY))))];
  return readings.flatMap(({ year, month, day }) => {
    const matches = (date) => [[year, date.getUTCFullYear()], [month, date.getUTCMonth() + 1], [day, date.getUTCDate()]]
      .every(([asked, own]) => asked === undefined || Number(asked) === own);
    const starts = days.map((number) => number * DAY).filter((start) => matches(new Date(start)));
    if (!clock && day === undefined) return starts.length ? [periodsWithin(starts[0], starts.at(-1) + DAY)] : [];
    // What is left unsaid, the year or the day, is the latest that fits.
    const spans = starts.map((start) => (clock ? periodsWithin(start + time, start + time + MINUTE) : periodsWithin(start, start + DAY)));
    return spans.filter(Boolean).slice(-1);
  });
}
