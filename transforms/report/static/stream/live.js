// While a run goes on it rewrites this file. The page shows its health, and loads itself again.

const REFRESH = 30 * SECOND;
const UNDISTURBED = 5 * SECOND; // since the reader last did anything
const isRunning = Boolean(byId("live"));

function roughLength(seconds) {
  const unit = [DAY, HOUR, MINUTE].find((size) => seconds * SECOND >= 2 * size) ?? SECOND;
  return lengthInWords(Math.max(1, Math.round((seconds * SECOND) / unit)) * unit);
}

function drawHealth(health) {
  const timeOf = (value) => (typeof value === "number" ? value * SECOND : Date.parse(value));
  const ago = (value) => `${roughLength((Date.now() - timeOf(value)) / SECOND)} ago`;
  const phrases = {
    posts_per_second: (rate) => `${rate.toLocaleString("en", { maximumSignificantDigits: 3 })} posts a second`,
    lag_seconds: (lag) => `${roughLength(lag)} behind`,
    last_post: (time) => `last post ${exactTime(timeOf(time))}`,
    late_share: (share) => `${share.toLocaleString("en", { style: "percent", maximumFractionDigits: 1 })} late`,
    reconnects: (number) => counted(number, "reconnect"),
    updated: (time) => `updated ${ago(time)}`,
  };
  const known = Object.entries(phrases).filter(([name]) => health[name] != null);
  write("health", known.map(([name, phrase]) => element("span", {}, phrase(health[name]))));
}

/** The address keeps the view. The history keeps how far things were scrolled, and the focus. */
function refresh() {
  const scrolled = [...document.querySelectorAll("[id]")].filter((part) => part.scrollTop);
  const places = Object.fromEntries(scrolled.map((part) => [part.id, part.scrollTop]));
  history.replaceState({ places, scrollY, focus: document.activeElement.id }, "");
  location.reload();
}

/** Call it once the page is drawn. */
function returnAfterRefresh() {
  if (!history.state?.places) return;
  const { places, focus } = history.state;
  for (const [id, top] of Object.entries(places)) byId(id)?.scrollTo(0, top);
  if (focus) byId(focus)?.focus({ preventScroll: true });
  if (focus === "search") byId(focus).setSelectionRange(byId(focus).value.length, byId(focus).value.length);
  scrollTo(0, history.state.scrollY);
  history.replaceState(null, "");
}

if (isRunning) {
  let due = Date.now() + REFRESH;
  for (const name of ["pointerdown", "pointermove", "keydown", "wheel"]) {
    addEventListener(name, () => (due = Math.max(due, Date.now() + UNDISTURBED)), { passive: true });
  }
  drawHealth(JSON.parse(byId("live").dataset.health));
  setInterval(() => {
    const isBusy = document.hidden || String(getSelection()) || !byId("refreshes").checked;
    if (Date.now() >= due && !isBusy) refresh();
  }, SECOND);
}
