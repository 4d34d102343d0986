// The table of stories.

const hasAuthors = stories.some(({ authors }) => authors !== null);
let drawnRows;

function storyRow({ story, number, posts, period }, view) {
  const dateCell = (name) => {
    const [day, clock] = briefTime(story[name]).split(", ");
    return element(`td.date.${name}`, {}, day, clock && element("small", {}, ` ${clock}`));
  };
  const name = element("button", { id: `story-${story.id}` }, textOf("b", story.label || `Topic ${story.id}`, view));
  const attributes = { style: tinted(view.colours.get(story)), "data-topic": story.id, onclick: () => chooseStory(story, period) };
  return element(
    "tr",
    attributes,
    element("td.place", {}, element("span.id", {}, number)),
    element("td.told", {}, element("div.name", {}, name, badgesOf(story, view)), textOf("p.headline", view.found.evidence?.(story) ?? story.headline, view)),
    element("td.life", {}, sparkline(view.columns, (own) => story.posts.get(own))),
    ["began", "peak", "ended"].map(dateCell),
    element("td.number.posts", {}, element("b", {}, count(posts)), posts < story.size && element("small", {}, ` of ${count(story.size)}`)),
    hasAuthors && element("td.number.authors", {}, story.authors === null ? "" : count(story.authors)),
  );
}

function drawStories(view) {
  const { rows, listed, found, sort } = view;
  // A long table is slow to build, and choosing a slot or a story does not change it.
  const signature = hashOf({ ...address, slot: "", topic: "", isCounted: Boolean(wordCounts) });
  if (signature !== drawnRows) byId("story-rows").replaceChildren(...listed.map((row) => storyRow(row, view)));
  drawnRows = signature;
  for (const row of byId("story-rows").children) row.setAttribute("aria-current", row.dataset.topic === view.story?.id);

  const isDescending = /posts|authors/.test(sort) !== view.isReversed;
  for (const button of document.querySelectorAll("[data-sort]")) {
    button.parentElement.setAttribute("aria-sort", button.dataset.sort !== sort ? "none" : isDescending ? "descending" : "ascending");
  }
  byId("sort").value = sort;
  const which = !sort || isSortedByDate(sort) ? `${count(listed.length)} most important` : `first ${count(listed.length)}`;
  const all = `${count(rows.length)}${found.fit ? " that match" : ""}`;
  write("stories-note", listed.length < rows.length ? `The ${which} of ${all}` : rows.length ? all : "");
  write("no-stories", !rows.length && (found.fit ? "No story is about this, though some posts have it." : "No story in this view."));
  byId("more").hidden = listed.length === rows.length;
}

function offerSorting() {
  for (const part of document.querySelectorAll(".authors")) if (!hasAuthors) part.remove();
  for (const button of document.querySelectorAll("[data-sort]")) {
    const { sort } = button.dataset;
    button.addEventListener("click", () => go({ sort: address.sort === sort ? `-${sort}` : sort }));
  }
  byId("sort").addEventListener("change", (event) => go({ sort: event.target.value }));
}

/** Every story in view, and not only those listed. */
function saveStories(view) {
  const names = ["number", "topic_id", "label", "headline", "began", "peak", "ended", "size", "posts_in_view", "authors", "keywords", "key"];
  const rows = view.rows.map(({ story, number, posts }) => {
    const dates = [story.began, story.peak, story.ended].map(asDate);
    return [number, story.id, story.label, story.headline, ...dates, story.size, posts, story.authors, story.keywords.join(", "), story.key];
  });
  saveCsv("stories", [names, ...rows]);
}
