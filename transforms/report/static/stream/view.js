// From an address to all that is on show.
//
//   key, from, to   whose posts, and the starts of the first and last period
//   q, watch        a query, or the name of a watch
//   slot, topic     what is chosen
//   sort, show      the order of the stories, and how many are listed

const FIRST_STORIES = 10;
const COLOURS = 14; // the first stories have one each, and a map's largest others the rest
const SORTS = {
  posts: (row) => -row.posts,
  authors: ({ story }) => -story.authors,
  began: ({ story }) => story.began,
  peak: ({ story }) => story.peak,
  ended: ({ story }) => story.ended,
};
const isSortedByDate = (sort) => /began|peak|ended/.test(sort);
const periodAtTime = (time) => periodsWithin(time, time + 1)?.[0];
const mapPeriod = run.map ? periodAtTime(run.map.slotStart) : undefined;

function scopeOf({ key: name, from, to }) {
  const key = run.isOfOneKey ? run.keys[0] : run.keys.find((own) => own.name === name);
  const [start, end] = [from, to].map(timeInAddress);
  const [first, last] = periodsWithin(isNaN(start) ? -Infinity : start, isNaN(end) ? Infinity : end + 1) ?? [0, LAST_PERIOD];
  const isOwn = (thing) => !key || thing.key === key.name;
  const own = stories.filter((story) => isOwn(story) && postsOf(story, first, last));
  const inRange = (period) => period >= first && period <= last;
  return { key, first, last, isOwn, inRange, stories: own, posts: key?.posts ?? run.posts, showsKeys: !key && run.keyCount > 1 };
}

/** A row for each story, numbered by importance. A story that is half in range weighs half. */
function rowsOf(scope, found) {
  const [first, last] = found.periods ?? [scope.first, scope.last];
  const rows = (found.story ? [found.story] : scope.stories).map((story) => {
    const posts = postsOf(story, first, last);
    const fit = found.fit?.(story) ?? 1;
    const telling = story.entries.filter((entry) => scope.inRange(entry.period) && found.tells?.(entry));
    const period = largest(telling, (entry) => story.posts.get(entry.period))?.period ?? peakOf(story, first, last);
    return { story, posts, period, fit, weight: (fit * story.score * posts) / story.size };
  });
  const ranked = rows.filter(({ posts, fit }) => posts && fit).sort((a, b) => b.weight - a.weight);
  return ranked.map((row, place) => ({ ...row, number: place + 1 }));
}

/** By date it is the most important that are put in order, since the earliest of all are trifles. */
function listedRows(rows, sort, isReversed, show) {
  if (!sort) return rows.slice(0, show);
  const candidates = isSortedByDate(sort) ? rows.slice(0, show) : rows;
  return candidates.toSorted((a, b) => (isReversed ? -1 : 1) * (SORTS[sort](a) - SORTS[sort](b))).slice(0, show);
}

/** A period's entries. Ranks count within one slot and key, and across them only scores compare. */
function entriesOf(scope, period) {
  const hasRanks = isSlots && !scope.showsKeys;
  const ranked = entriesByPeriod[period].filter(({ story }) => scope.isOwn(story));
  if (ranked.length) return ranked.sort((a, b) => (hasRanks ? a.rank - b.rank : b.score - a.score));
  // Lone posts are not ranked, but they may belong to stories.
  const unranked = scope.stories.filter(({ posts }) => posts.has(period)).sort((a, b) => b.posts.get(period) - a.posts.get(period));
  return unranked.slice(0, FIRST_STORIES).map((story) => ({ ...story, story, period, trend: "" }));
}

/** The chosen period and story: those that the address names, or else the most telling. */
function choiceOf({ slot, topic }, scope, found, rows) {
  const busiest = (posts, first = scope.first, last = scope.last) => largest(periodsFrom(first, last), (period) => posts[period]);
  const named = storiesById.get(topic) ?? found.story;
  const story = named && scope.isOwn(named) ? named : undefined;
  const isPlain = !found.fit && !found.periods;
  const [asked] = [
    periodAtTime(timeInAddress(slot)),
    story && peakOf(story, scope.first, scope.last),
    found.periods && busiest(scope.posts, ...found.periods),
    isPlain ? mapPeriod : undefined,
    isPlain && isRunning ? scope.last : undefined,
  ].filter(scope.inRange);
  if (asked !== undefined) return { period: asked, story: story ?? entriesOf(scope, asked)[0]?.story };
  const period = found.series?.length ? busiest(found.series[0].posts) : rows[0]?.period;
  const telling = found.series?.length ? largest(rows, (row) => row.fit * (row.story.posts.get(period) ?? 0)) : rows[0];
  return { period: period ?? busiest(scope.posts), story: story ?? telling?.story };
}

function coloursOf(rows, scope) {
  const mapped = run.map && scope.inRange(mapPeriod) ? storiesOnMap(scope) : [];
  const coloured = new Set([...rows.slice(0, FIRST_STORIES).map(({ story }) => story), ...mapped]);
  return new Map([...coloured].slice(0, COLOURS).map((story, place) => [story, `--topic-${place}`]));
}

function viewOf(address) {
  const scope = scopeOf(address);
  const watch = run.watches.find(({ name }) => name === address.watch);
  const found = watch ? searchWatch(watch, scope.key) : search(address.q, scope);
  const rows = rowsOf(scope, found);
  const show = Math.max(FIRST_STORIES, parseInt(address.show) || 0);
  const sort = Object.keys(SORTS).find((name) => [name, `-${name}`].includes(address.sort)) ?? "";
  const isReversed = Boolean(sort) && sort !== address.sort;
  return {
    ...scope,
    ...choiceOf(address, scope, found, rows),
    watch,
    found,
    patterns: found.patterns ?? [],
    rows,
    sort,
    isReversed,
    listed: listedRows(rows, sort, isReversed, show),
    colours: coloursOf(rows, scope),
    columns: columnsOf(scope.first, scope.last),
  };
}
