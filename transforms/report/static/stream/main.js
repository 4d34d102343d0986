// What each control does. All of them change the address, and the address draws the page.

const FEWEST_ZOOMED = 4;
const ZOOM_STEP = 3;
const MOST_ADDED_STORIES = 500;
let view;

function draw() {
  const focused = document.activeElement.id;
  view = viewOf(address);
  for (const part of [drawHeading, drawOverview, drawWatches, drawAlerts, drawStories, drawSlot, drawTopic]) part(view);
  if (run.map) drawMap(view);
  drawTooltip(view);
  if (focused && document.activeElement === document.body) byId(focused)?.focus({ preventScroll: true });
}

/** An end at the run's own is left open, so that it moves on with a live run. */
const rangeOf = (first, last) => ({ from: first > 0 && addressTime(run.starts[first]), to: last < LAST_PERIOD && addressTime(run.starts[last]) });

function rangeAround(period, length) {
  const shown = clamp(Math.round(length), 1, LAST_PERIOD + 1);
  const first = clamp(period - (shown >> 1), 0, LAST_PERIOD + 1 - shown);
  return [first, first + shown - 1];
}

function choose(period, story, gesture) {
  const range = !view.inRange(period) && rangeOf(...rangeAround(period, view.last - view.first + 1));
  go({ slot: addressTime(run.starts[period]), topic: story?.id, ...range }, gesture);
}

/** The chosen story stays so if it is among that period's top topics. */
function chooseSlot(period, gesture) {
  const entry = entriesByPeriod[period].find(({ story }) => story === view.story);
  choose(period, entry?.story, gesture);
}

/** In one column, the story's panel is far from the list. */
function chooseStory(story, period) {
  choose(period, story);
  const { top, bottom } = byId("topic").getBoundingClientRect();
  byId("topic").scrollTop = 0;
  if (bottom < 160 || top > innerHeight - 160) byId("topic").scrollIntoView();
}

function zoom(first, last, gesture) {
  const keepsSlot = address.slot && view.period >= first && view.period <= last;
  const keepsStory = address.topic && view.story && postsOf(view.story, first, last);
  go({ ...rangeOf(first, last), slot: keepsSlot && address.slot, topic: keepsStory && address.topic, show: undefined }, gesture);
}

const step = (by) => chooseSlot(clamp(view.period + by, 0, LAST_PERIOD), "step");
const zoomBy = (factor) => zoom(...rangeAround(view.period, Math.max(FEWEST_ZOOMED, factor * (view.last - view.first + 1))));

/** A hit shows itself, under whatever key and range that takes. A miss changes only the query. */
function addressFor(q, before) {
  const scope = scopeOf(before);
  const { story, periods, fit } = search(q, scope);
  if (!(story || periods || fit)) return { ...before, q };
  const isOutside = story ? !postsOf(story, scope.first, scope.last) : periods && !periods.every(scope.inRange);
  const key = story && !scope.isOwn(story) ? undefined : before.key;
  return { key, ...(!isOutside && { from: before.from, to: before.to }), sort: before.sort, q };
}

const CLICKS = {
  previous: () => step(-1),
  next: () => step(1),
  "zoom-in": () => view.last - view.first >= FEWEST_ZOOMED && zoomBy(1 / ZOOM_STEP),
  "zoom-out": () => zoomBy(ZOOM_STEP),
  "zoom-all": () => zoom(0, LAST_PERIOD),
  more: () => go({ show: view.listed.length + Math.min(view.listed.length, MOST_ADDED_STORIES) }, "more"),
  "save-chart": () => saveChart(view),
  "save-stories": () => saveStories(view),
  "save-slot": () => saveSlot(view),
  "save-life": () => saveLife(view),
  "save-alerts": () => saveAlerts(view),
};
const CHANGES = {
  key: ({ value }) => go({ key: value, slot: undefined, topic: undefined, show: undefined }),
  from: ({ selectedIndex }) => zoom(selectedIndex, selectedIndex > view.last ? LAST_PERIOD : view.last, "from"),
  to: ({ selectedIndex }) => zoom(selectedIndex < view.first ? 0 : view.first, selectedIndex, "to"),
};
const KEYS = {
  ArrowLeft: CLICKS.previous,
  ArrowRight: CLICKS.next,
  PageUp: () => step(10),
  PageDown: () => step(-10),
  Home: () => chooseSlot(view.first),
  End: () => chooseSlot(view.last),
  "[": () => zoom(view.period, view.last),
  "]": () => zoom(view.first, view.period),
  "+": CLICKS["zoom-in"],
  "=": CLICKS["zoom-in"],
  "-": CLICKS["zoom-out"],
  Escape: CLICKS["zoom-all"],
};

for (const [id, action] of Object.entries(CLICKS)) byId(id).addEventListener("click", action);
for (const [id, action] of Object.entries(CHANGES)) byId(id).addEventListener("change", ({ target }) => action(target));
byId("chart").addEventListener("keydown", (event) => {
  if (!KEYS[event.key] || event.metaKey || event.ctrlKey !== event.altKey) return; // both are AltGr
  event.preventDefault();
  KEYS[event.key]();
});
followPointer(byId("chart"), () => overview, {
  choose: (period, pin) => (pin ? choose(Number(pin.dataset.period), storiesById.get(pin.dataset.topic)) : chooseSlot(period)),
  zoom,
  hover: (period) => drawTooltip(view, period),
});
onSearch(addressFor);
offerMenus();
offerSorting();
followAddress(draw);
returnAfterRefresh();

// The charts are laid out in pixels.
new ResizeObserver(() => byId("chart").clientWidth !== overview.width && requestAnimationFrame(draw)).observe(byId("chart"));
unpackWordCounts().then(() => {
  if (address.q) draw();
  document.body.classList.add("ready");
});
