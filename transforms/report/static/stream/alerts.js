// The alerts, and the narratives that the run watches.

const MOST_ALERT_ROWS = 200;

const alertsOf = (view) => alerts.filter((alert) => view.inRange(alert.period) && (view.isOwn(alert) || !alert.key));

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
  write("alerts-note", own.length > rows.length ? `The latest ${rows.length} of ${count(own.length)}` : `${count(own.length)}, the latest first`);
  write("alert-list", rows);
}

function drawWatches(view) {
  const buttons = run.watches.map((watch, place) => {
    const posts = postsByPeriod(watch.cells, watch.posts, view.key);
    const raised = alertsOf(view).filter((alert) => alert.watch === watch.name).length;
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
