// Write times, always in UTC. They and all lengths are in milliseconds.

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

const yearOf = (time) => String(new Date(time).getUTCFullYear());
const monthOf = (time) => MONTHS[new Date(time).getUTCMonth()];
const dayOf = (time) => `${new Date(time).getUTCDate()} ${monthOf(time)}`;
const dateOf = (time) => `${dayOf(time)} ${yearOf(time)}`;

/** The time of day, as exactly as steps of `length` need. */
function clockOf(time, length) {
  const characters = length % SECOND ? 12 : length % MINUTE ? 8 : 5;
  return new Date(time).toISOString().split("T")[1].slice(0, characters);
}

/** "10 minutes", or "day". */
function lengthInWords(length) {
  const units = [[DAY, "day"], [HOUR, "hour"], [MINUTE, "minute"], [SECOND, "second"]];
  const [unit, name] = units.find(([size]) => length % size === 0) ?? units.at(-1);
  return length === unit ? name : counted(length / unit, name);
}

/** The time from `start` to just before `end`, which are whole steps of `length` apart. */
function spanInWords(start, end, length) {
  const [first, last] = [dateOf(start), dateOf(end - 1)];
  if (first === last) {
    return (end - start) % DAY ? `${first}, ${clockOf(start, length)}–${clockOf(end, length)}` : first;
  }
  return `${yearOf(start) === yearOf(end - 1) ? dayOf(start) : first} – ${last}`;
}

/** A function that writes a time of this run, leaving out what all its times share. */
function briefTimes(start, end, length) {
  const day = yearOf(start) === yearOf(end - 1) ? dayOf : dateOf;
  if (length % DAY === 0) return day;
  if (dateOf(start) === dateOf(end - 1)) return (time) => clockOf(time, length);
  return (time) => `${day(time)}, ${clockOf(time, length)}`;
}

const exactTime = (time) => `${dateOf(time)}, ${clockOf(time, MINUTE)}`;
const asDate = (time) => (time == null ? null : new Date(time));

/** A time as the address holds it: ISO 8601, without its trailing zeros. */
const addressTime = (time) => new Date(time).toISOString().replace(/(T00:00:00\.000|:00\.000|\.000)?Z$/, "");
const timeInAddress = (text) => Date.parse(text?.includes("T") ? `${text}Z` : text);
