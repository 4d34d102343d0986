// The alerts, and the narratives that the run watches.

const MOST_ALERT_ROWS = 200;

const alertsInScope = (view) => alerts.filter((alert) => view.inRange(alert.period) && (view.isOwn(alert) || !alert.key));

/** Under a search or a watch, only those of what it found. */
function alertsOf(view) {
  if (!view.found.fit && !view.found.story) return alertsInScope(view);
  const found = new Set(view.rows.map(({ story }) => story));
  return alertsInScope(view).filter(({ story, watch }) => (watch ? watch === view.watch?.name : found.has(story)));
}

/** A long run has an alert in every period. So the chart marks only watches' and the listed stories'. */
function alertedPeriods(view) {
  const shown = new Set([view.story, ...view.listed.map(({ story }) => story)]);
  const isMarked = ({ story, watch }) => watch || (!view.watch && story && shown.has(story));
  return new Set(alertsOf(view).filter(isMarked).map(({ period }) => period));
}

function drawAlerts(view) {
  const own = alertsOf(view);
  const rows = own.slice(0, MOST_ALERT_ROWS).map(({ time, period, story, watch, label, headline, size, key }, place) => {
    const onclick = () => (story ? chooseStory(story, period) : go({ watch, q: undefined, topic: undefined, slot: addressTime(run.starts[period]) }));
    return choiceRow(
      `alert-${place}`,
      { onclick },
      element("span.when", {}, exactTime(time)),
      element("span.line", {}, watch && [element("span.badge.watch", {}, "Watch: ", element("bdi", {}, watch)), " "], textOf("b", label, view), " ", textOf("span.headline", headline, view)),
      keyOf({ key }, view),
      size !== null && element("span.number", {}, counted(size, "post")),
    );
  });
  byId("alerts").hidden = !alerts.length;
  write("alerts-note", own.length > rows.length ? `The latest ${rows.length} of ${count(own.length)}` : own.length ? `${count(own.length)}, the latest first` : "None in this view");
  write("alert-list", rows);
}

function drawWatches(view) {
  const buttons = run.watches.map((watch, place) => {
    const posts = postsByPeriod(watch.cells, watch.posts, view.key);
    const raised = alertsInScope(view).filter((alert) => alert.watch === watch.name).length;
    const onclick = () => go({ watch: watch === view.watch ? undefined : watch.name, q: undefined, slot: undefined, topic: undefined, show: undefined });
    return element(
      "button",
      { id: `watch-${place}`, title: watch.words, "aria-pressed": watch === view.watch, onclick },
      element("b", {}, element("bdi", {}, watch.name)),
      sparkline(view.columns, (period) => posts[period]),
      counted(sum(posts.slice(view.first, view.last + 1)), "post"),
      raised > 0 && element("span.badge.alert", {}, counted(raised, "alert")),
    );
  });
  byId("watches").hidden = !buttons.length;
  write("watches", element("h3", {}, "Watching"), buttons);
}

function saveAlerts(view) {
  const rows = alertsOf(view).map(({ time, story, watch, label, headline, size, key }) => [asDate(time), story?.id, watch, label, headline, size, key]);
  saveCsv("alerts", [["time", "topic_id", "watch", "label", "headline", "size", "key"], ...rows]);
}
