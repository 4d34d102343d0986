// The chosen story: its facts, its life, example posts, and its keywords over time.

const LISTED_MERGES = 6;
const HISTORY_ROWS = 200;
const FEWEST_LIFE_PERIODS = 7;

function drawTopic(view) {
  const { story } = view;
  byId("topic").hidden = !story;
  if (!story) return;
  const facts = [
    ["Began", briefTime(story.began)],
    ["Peak", briefTime(story.peak)],
    ["Ended", briefTime(story.ended)],
    ["Posts", count(story.size)],
    story.authors !== null && ["Authors", count(story.authors)],
  ];
  const merged = story.mergedIds.slice(0, LISTED_MERGES).join(", ") + (story.mergedIds.length > LISTED_MERGES ? " and others" : "");
  byId("topic").style = tinted(colourOf(story, view));
  write(
    "topic-head",
    element("p.hint.name", {}, element("span", { id: "topic-id" }, `Topic ${story.id}`), merged && `which took in ${merged}`, badgesOf(story, view)),
    textOf("h2", story.label, view),
    textOf("p.headline", story.headline, view),
    element("dl.facts", {}, facts.filter(Boolean).map(([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value)))),
  );
  drawLife(story, view);
  write("topic-keywords", keywordsOf("p", story.keywords, view));
  drawExamples(story, view);
  drawHistory(story, view);
}

function drawLife(story, view) {
  const own = [...story.posts.keys()];
  const margin = Math.max(1, Math.ceil((FEWEST_LIFE_PERIODS - own.length) / 2));
  const [first, last] = own.length ? [Math.max(0, own[0] - margin), Math.min(LAST_PERIOD, own.at(-1) + margin)] : [0, LAST_PERIOD];
  const bands = [{ colour: colourOf(story, view), posts: (period) => story.posts.get(period) }];
  const chart = drawChart(byId("life"), columnsOf(first, last), [{ bands, height: 76 }]);
  if (view.period >= first && view.period <= last) chart.svg.prepend(chart.shade("chosen", view.period, view.period));
  chart.svg.addEventListener("click", (event) => choose(chart.periodAt(event.clientX), story));
  write("life-note", `${briefTime(run.starts[view.period])}: ${counted(story.posts.get(view.period) ?? 0, "post")}`);
}

/** Those of the chosen period if the page has them, and else those of the whole story or of another period. */
function drawExamples(story, view) {
  const distance = ({ period }) => Math.abs(period - view.period);
  const near = story.entries.filter(({ examples }) => examples.length).sort((a, b) => distance(a) - distance(b));
  const source = near.length && (!distance(near[0]) || !story.examples.length) ? near[0] : story;
  write("examples-note", source.examples.length > 0 && (source === story ? "of the whole story" : `of ${briefTime(run.starts[source.period])}`));
  write(
    "examples",
    source.examples.map((example) => exampleOf(example, view)),
    element("p.hint", {}, `For its posts${run.isRetaining ? ", unless --retain has removed them" : ""}: `, element("code", {}, `topictide export DIR --topic ${story.id} --output posts.xlsx`)),
  );
}

function drawHistory(story, view) {
  const { entries } = story;
  const first = Math.max(0, entries.findLastIndex(({ period }) => period <= view.period) - HISTORY_ROWS / 2);
  const rows = entries.slice(first, first + HISTORY_ROWS).map(({ period, keywords }, place) => {
    const before = entries[first + place - 1]?.keywords ?? [];
    return choiceRow(
      `history-${period}`,
      { "aria-current": period === view.period, onclick: () => choose(period, story) },
      element("span.when", {}, briefTime(run.starts[period])),
      keywordsOf("span", keywords, view, (word) => !before.includes(word)),
      element("span.number", {}, count(story.posts.get(period) ?? 0)),
    );
  });
  byId("history-part").hidden = !rows.length;
  write("history", rows);
}

function saveLife({ story }) {
  const keywords = new Map(story.entries.map((entry) => [entry.period, entry.keywords.join(", ")]));
  const rows = [...story.posts].map(([period, posts]) => [story.id, asDate(run.starts[period]), posts, keywords.get(period)]);
  saveCsv(`topic-${story.id}`, [["topic_id", "slot_start", "posts", "keywords"], ...rows]);
}
