// The top topics of the chosen period.

const MOST_SLOT_ROWS = 50; // of several keys or slots together

function drawSlot(view) {
  const { period } = view;
  const entries = entriesOf(view, period).filter(({ story }, place) => place < MOST_SLOT_ROWS || story === view.story);
  const postsIn = ({ story }) => story.posts.get(period) ?? 0;
  const most = Math.max(1, ...entries.map(postsIn));
  const rows = entries.map((entry, place) => {
    const { story, label, trend } = entry;
    const attributes = { style: tinted(colourOf(story, view)), "data-topic": story.id, "aria-current": story === view.story };
    return choiceRow(
      `ranked-${story.id}`,
      { ...attributes, title: entry.keywords.join(", "), onclick: () => chooseStory(story, period) },
      element("span.rank", {}, place + 1),
      textOf("span.line", label, view),
      keyOf(story, view),
      element(`span.trend`, { "data-trend": trend }, trend),
      element("span.meter", { style: `--share: ${postsIn(entry) / most}` }),
      element("span.number", {}, count(postsIn(entry))),
    );
  });
  write("slot-title", `Top topics, ${briefTime(run.starts[period])}`);
  write("slot-note", `of ${counted(view.posts[period], "post")}`);
  write("slot-list", rows.length ? rows : element("li.row.hint", {}, run.isComplete ? "No story has a post here." : "None on this page."));
  byId("to-map").hidden = period !== mapPeriod;
}

function saveSlot(view) {
  const rows = entriesOf(view, view.period).map(({ story, label, headline, trend, keywords }, place) => [
    ...[asDate(run.starts[view.period]), place + 1, story.id, label, headline],
    ...[story.posts.get(view.period), trend, keywords.join(", "), story.key],
  ]);
  saveCsv("slot", [["slot_start", "rank", "topic_id", "label", "headline", "size", "trend", "keywords", "key"], ...rows]);
}
