// The run as stream/data.py wrote it. A period is a place in `run.starts`.

const run = JSON.parse(byId("run").textContent);
const PERIOD = run.periodLength;
const LAST_PERIOD = run.starts.length - 1;
const isSlots = PERIOD === run.slotLength;
const briefTime = briefTimes(run.starts[0], run.starts.at(-1) + PERIOD, PERIOD);
const periodsInWords = (first, last = first) => spanInWords(run.starts[first], run.starts[last] + PERIOD, PERIOD);
const periodsFrom = (first, last) => Array.from({ length: last - first + 1 }, (_, step) => first + step);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const clamp = (number, least, most) => Math.min(Math.max(number, least), most);
const largest = (items, size) => items.reduce((best, item) => (size(item) > size(best) ? item : best), items[0]);

/** The first and last of the periods that touch [start, end), or undefined. */
function periodsWithin(start, end) {
  const first = run.starts.findIndex((time) => time + PERIOD > start);
  const last = run.starts.findLastIndex((time) => time < end);
  return first >= 0 && first <= last ? [first, last] : undefined;
}

/** Posts by period, from those by cell: a period of one key. With no key, all are added up. */
function postsByPeriod(cells, posts, key) {
  const found = run.starts.map(() => 0);
  const place = run.keys.indexOf(key);
  cells.forEach((cell, index) => {
    if (!key || Math.floor(cell / found.length) === place) found[cell % found.length] += posts[index];
  });
  return found;
}

const rowOf = (columns, names, index) => Object.fromEntries(names.map((name) => [name, columns[name][index]]));

function wordingOf(columns, index) {
  const { examples } = columns;
  const places = index < examples.ends.length ? periodsFrom(examples.ends[index - 1] ?? 0, examples.ends[index] - 1) : [];
  const wording = rowOf(columns, ["label", "headline", "keywords", "score"], index);
  wording.label ||= wording.keywords.slice(0, 3).join(", ");
  wording.examples = places.map((place) => rowOf(examples, ["text", "id", "time", "author", "link"], place));
  wording.headline ||= wording.examples[0]?.text.replace(/https?:\/\/\S+/g, "") ?? "";
  return wording;
}

const postsOf = (story, first, last) => sum([...story.posts].map(([period, posts]) => (period >= first && period <= last ? posts : 0)));

function peakOf(story, first = 0, last = LAST_PERIOD) {
  const own = [...story.posts.keys()].filter((period) => period >= first && period <= last);
  return largest(own, (period) => story.posts.get(period));
}

/** The dates of a topic that has no row in stories/, by the same rule: 5% of its posts lie outside each. */
function datesOf(story, total) {
  const edge = (cells) => {
    let outside = 0;
    return cells.find(([, posts]) => (outside += posts) > 0.05 * total)?.[0];
  };
  const [began, peak, ended] = [edge([...story.posts]), peakOf(story), edge([...story.posts].reverse())];
  return { began: run.starts[Math.min(began, peak)], peak: run.starts[peak], ended: run.starts[Math.max(ended, peak)] };
}

/** The most important first. `posts` maps a period to the story's posts in it, in time order. */
const stories = run.stories.id.map((id, index) => {
  const { ends, period, posts } = run.stories;
  const cells = periodsFrom(ends[index - 1] ?? 0, ends[index] - 1);
  const story = {
    id,
    ...rowOf(run.stories, ["key", "began", "peak", "ended", "size", "authors"], index),
    ...wordingOf(run.stories, index),
    posts: new Map(cells.map((cell) => [period[cell], posts[cell]])),
    entries: [],
    alerts: [],
    mergedIds: [],
  };
  const total = sum([...story.posts.values()]);
  // Where slots are joined, the busiest of them need not lie in the tallest bar.
  const tallest = run.starts[peakOf(story)];
  if (!isSlots && total >= story.size && (story.peak < tallest || story.peak >= tallest + PERIOD)) {
    story.peak = clamp(tallest, story.began, story.ended);
  }
  return { ...story, ...(story.began === null && datesOf(story, total)), size: Math.max(story.size, total) };
});

/** Also by the ids of the topics that merged into them. */
const storiesById = new Map(stories.map((story) => [story.id, story]));
run.stories.mergedId.forEach((id, index) => {
  const story = stories[run.stories.mergedInto[index]];
  story.mergedIds.push(id);
  storiesById.set(id, story);
});

/** An entry is a story among the top topics of one period. */
const entriesByPeriod = run.starts.map(() => []);
run.entries.story.forEach((story, index) => {
  const entry = { story: stories[story], ...rowOf(run.entries, ["period", "rank", "trend"], index), ...wordingOf(run.entries, index) };
  entriesByPeriod[entry.period].push(entry);
});
for (const entry of entriesByPeriod.flat()) entry.story.entries.push(entry);

/** The latest first. One whose slot is still open goes with the last period. */
const alerts = run.alerts.time.map((time, index) => {
  const alert = rowOf(run.alerts, ["time", "size", "key", "watch", "label", "headline"], index);
  alert.period = Math.max(0, run.starts.findLastIndex((start) => start <= time));
  alert.story = storiesById.get(run.alerts.story[index]);
  alert.story?.alerts.unshift(alert);
  return alert;
});
