// What a query finds. A result has a `note` that says so, and a miss has nothing else.
//
//   story      a topic asked for by its id
//   periods    the first and last of a date
//   series     each a `name`, and its `posts` by period
//   patterns   for marking words
//   fit        how well a story matches, from 0 to 1
//   evidence   a text of a story that shows why it does
//   tells      whether an entry matches

const TOPIC_ID = /^(topic|story|id)?\s*[#:]?\s*(\d+)$/i;
const MOST_WORDS = 8;
// A word that names a story counts for more than one that a post of it happens to use.
const [NAMED, MENTIONED, QUOTED] = [1, 0.3, 0.02];

const namesOf = (told) => (told.names ??= folded(`${told.label} ${told.keywords.join(" ")}`));
const sayingsOf = (told) => (told.sayings ??= `${namesOf(told)} ${folded(told.headline)}`);
const quotesOf = (told) => (told.quotes ??= `${sayingsOf(told)} ${folded(told.examples.map(({ text }) => text).join(" "))}`);

/** The parts of a result that judge stories and entries, by a test of folded text. */
function matching(test) {
  const fit = (story) => {
    const tellings = [story, ...story.entries];
    if (test(namesOf(story))) return NAMED;
    if (tellings.some((told) => test(sayingsOf(told)))) return MENTIONED;
    return tellings.some((told) => test(quotesOf(told))) ? QUOTED : 0;
  };
  const evidence = (story) => {
    const tellings = [story, ...story.entries];
    if (test(sayingsOf(story))) return story.headline;
    const texts = [tellings.map(({ headline }) => headline), tellings.map(({ examples }) => examples.map(({ text }) => text))];
    return [...texts.flat(2), ...tellings.map(({ keywords }) => keywords.join(" · "))].find((text) => test(folded(text)));
  };
  return { fit, evidence, tells: (entry) => test(sayingsOf(entry)) };
}

/** `scope` has the key, the first and last period, and the stories in them. */
function search(query, scope) {
  if (!query || !wordCounts) return {};
  const [, isNamed, id] = query.match(TOPIC_ID) ?? [];
  const story = storiesById.get(id?.replace(/^0+\B/, ""));
  if (story) return { story, note: story.id === id ? `Topic ${id}` : `Topic ${id} is now part of topic ${story.id}.` };
  if (isNamed || id) return { note: `No story on this page is topic ${id}.` };
  const dates = periodsOfDate(query);
  if (!dates) return searchWords(query, scope);
  if (dates.length === 1) return { periods: dates[0], note: `The stories of ${periodsInWords(...dates[0])}` };
  if (dates.length) return { note: [quoted(query), " may be two dates. Write the month's name."] };
  return { note: ["No posts at ", quoted(query), `. This page runs ${periodsInWords(0, LAST_PERIOD)}.`] };
}

function searchWords(query, { key, first, last, stories }) {
  const asked = [query, query.toUpperCase()].map(wordsOf).find(({ length }) => length) ?? []; // "who" alone is WHO
  const words = [...new Map(asked.map((word) => [word.terms[0] ?? word.typed, word])).values()].slice(0, MOST_WORDS);
  if (!words.length) return { note: [quoted(query), " has no word that is counted: stop words, numbers and signs are not."] };
  const patterns = words.map(({ pattern }) => pattern);
  const judges = matching((text) => matchesAll(patterns, text));
  for (const word of words) {
    word.posts = postsWithWord(word, key);
    word.total = sum(word.posts.slice(first, last + 1));
  }
  const lacking = words.find(({ total }) => !total);
  if (lacking && (lacking.terms.length || !stories.some(judges.fit))) return { note: whyNotFound(lacking) };

  const series = words.filter(({ total }) => total);
  const figures = series.map(({ typed, name, total }, place) => [
    place ? " · " : "",
    `${counted(total, "post")} with `,
    quoted(name),
    name !== typed && [", the nearest to ", quoted(typed)],
  ]);
  const isPartial = series.length > 0 && run.words.since >= run.starts[first] + PERIOD;
  const note = [figures, isPartial && ` since ${briefTime(run.words.since)}`, lacking && [series.length ? " · " : "", whyNotFound(lacking)]];
  return { ...judges, patterns, series: series.map(({ name, posts }) => ({ name: `“${name}”`, posts })), note };
}

function whyNotFound({ typed, terms, isHandle }) {
  const { fewestPosts, since } = run.words;
  if (isHandle) return ["Handles such as ", quoted(typed), " are not counted."];
  if (terms.length) return ["No post in this view has ", quoted(typed), "."];
  if (since === null || since >= run.starts[0] + PERIOD) return ["This page has no count for ", quoted(typed), "."];
  if (fewestPosts < 2) return ["No post has ", quoted(typed), "."];
  return [quoted(typed), ` is in fewer than ${count(fewestPosts)} posts, if any. topictide export --match finds ${run.isRetaining ? "those still kept" : "them"}.`];
}

/** A watch is shown as a search is, but with the run's own counts. A story needs any one of its phrases. */
function searchWatch(watch, key) {
  const phrases = watch.words.split(/[,|]/).map((phrase) => wordsOf(phrase).map(({ pattern }) => pattern)).filter(({ length }) => length);
  return {
    ...matching((text) => phrases.some((patterns) => matchesAll(patterns, text))),
    patterns: phrases.flat(),
    series: [{ name: watch.name, posts: postsByPeriod(watch.cells, watch.posts, key) }],
    note: ["Watching ", quoted(watch.words)],
  };
}

const watchTests = once(() => run.watches.map((watch) => searchWatch(watch).fit));
const watchesOf = (story) => run.watches.filter((_, place) => watchTests()[place](story) === NAMED);
