// The main chart: the posts of each period, with the listed stories as bands and numbered pins.

// Below this share of all posts, the first stories get a scale of their own.
const VISIBLE_SHARE = 0.4;
const MOST_CHARTED_WORDS = 3;
const PIXELS_PER_PIN = 20;
let overview;

function storyBands(view) {
  const shown = new Set(present([view.listed.toSorted((a, b) => a.number - b.number).map(({ story }) => story), view.story]));
  const own = [...shown].filter((story) => colourOf(story, view));
  const others = run.starts.map(() => 0);
  for (const story of shown) if (!colourOf(story, view)) for (const [period, posts] of story.posts) others[period] += posts;
  return [
    ...own.map((story) => ({ colour: colourOf(story, view), posts: (period) => story.posts.get(period) })),
    { colour: "--ranked", posts: (period) => others[period] },
  ];
}

function layersOf(view, isNarrow) {
  const per = `per ${lengthInWords(PERIOD)}`;
  const [strip, whole] = isNarrow ? [40, 156] : [58, 230];
  const all = { title: `All posts ${per}`, bands: [{ colour: "--all-posts", posts: (period) => view.posts[period] }], height: strip };
  const series = view.found.series?.slice(0, MOST_CHARTED_WORDS) ?? [];
  if (series.length) {
    const height = Math.max(60, (whole - strip) / series.length);
    const layerOf = ({ name, posts }) => ({ title: `Posts with ${name}`, bands: [{ colour: "--found", posts: (period) => posts[period] }], height });
    return [all, ...series.map(layerOf)].map((layer, place) => ({ ...layer, headroom: place === series.length ? PIN_PIXELS : 0 }));
  }
  const bands = storyBands(view);
  const leading = sum(view.rows.slice(0, FIRST_STORIES).map(({ story }) => postsOf(story, view.first, view.last)));
  if (leading && leading < VISIBLE_SHARE * sum(view.posts.slice(view.first, view.last + 1))) {
    return [all, { title: "Posts of the listed stories", bands, height: whole - strip, headroom: PIN_PIXELS }];
  }
  const rest = { colour: "--all-posts", posts: (period) => Math.max(0, view.posts[period] - sum(bands.map(({ posts }) => posts(period) ?? 0))) };
  return [{ title: `Posts ${per}, stories in colour`, bands: [...bands, rest], height: whole, headroom: PIN_PIXELS }];
}

/** In order of their numbers, so that listing more stories takes no pin away. The chosen one always has one. */
function pinsOf(view) {
  const rows = view.listed.toSorted((a, b) => a.number - b.number).slice(0, overview.width / PIXELS_PER_PIN);
  const taken = [];
  return [...new Set([...rows, ...view.rows.filter(({ story }) => story === view.story)])].map(({ story, period, number }) => {
    const top = { x: overview.xOf(period), y: overview.topOf(period) };
    const isNeeded = number <= FIRST_STORIES || story === view.story;
    const { x, y } = pinPlace(overview, period, taken) ?? (isNeeded ? top : {});
    if (!x) return undefined;
    taken.push({ x, y });
    overview.svg.append(svgElement("path", { class: "stem", d: `M${x} ${y}L${top.x} ${top.y}` }));
    const attributes = { class: "pin", style: tinted(view.colours.get(story)), "data-topic": story.id, "data-period": period };
    const parts = [svgElement("circle", { cx: x, cy: y, r: 10.5 }), svgElement("text", { x, y: y + 4, class: number > 99 ? "long" : null }, number)];
    return svgElement("g", attributes, svgElement("title", {}, story.label), parts);
  });
}

function drawOverview(view) {
  const parent = byId("chart");
  overview = drawChart(parent, view.columns, layersOf(view, parent.clientWidth < 500));
  const dated = view.found.periods?.map((period) => clamp(period, view.first, view.last));
  overview.svg.prepend(...present([dated && overview.shade("dragged", ...dated), overview.shade("chosen", view.period, view.period)]));
  const alerted = alertedPeriods(view);
  const marks = [...alerted].map((period) => svgElement("path", { class: "alerted", d: `M${overview.xOf(period) - 5} ${overview.base + 7}h10l-5-8z` }));
  filled(overview.svg, {}, [marks, pinsOf(view)]);
  filled(parent, { "aria-valuemin": view.first, "aria-valuemax": view.last, "aria-valuenow": view.period, "aria-valuetext": periodsInWords(view.period) }, []);

  write("chosen-time", element("b", {}, periodsInWords(view.period)), " ", element("span", {}, figuresOf(view, view.period)));
  const notes = [
    view.columns.some(({ isGap }) => isGap) && "A dashed line stands for a long time without posts.",
    alerted.size > 0 && (view.watch ? "▲ This watch raised an alert." : "▲ A listed story or a watch raised an alert."),
    run.uncountedUntil > run.starts[view.first] &&
      `Until ${briefTime(run.uncountedUntil)}, only top topics are counted. topictide report counts all posts.`,
    !isSlots && `Each bar joins ${count(PERIOD / run.slotLength)} slots.`,
  ];
  write("chart-notes", present(notes).join(" "));
}

function figuresOf(view, period) {
  const found = view.found.series?.map(({ name, posts }) => `${count(posts[period])} with ${name}`) ?? [];
  return [counted(view.posts[period], "post"), ...found].join(", ");
}

function drawTooltip(view, period) {
  const tooltip = byId("tooltip");
  tooltip.hidden = period === undefined;
  if (tooltip.hidden) return;
  const leaders = entriesOf(view, period).slice(0, 3);
  write(
    "tooltip",
    element("p", {}, element("b", {}, briefTime(run.starts[period])), ` · ${figuresOf(view, period)}`),
    leaders.map(({ story, label }) => element("p", {}, swatch(view.colours.get(story)), element("bdi", {}, label))),
  );
  const x = overview.xOf(period);
  tooltip.style.left = `${Math.max(0, x + 20 + tooltip.offsetWidth < overview.width ? x + 20 : x - 20 - tooltip.offsetWidth)}px`;
}

function saveChart(view) {
  const own = view.listed.map(({ story }) => story);
  const series = view.found.series ?? [];
  saveCsv("posts", [
    ["slot_start", "posts", ...series.map(({ name }) => `with ${name}`), ...own.map(({ id, label }) => `topic ${id}: ${label}`)],
    ...periodsFrom(view.first, view.last).map((period) => [
      asDate(run.starts[period]),
      view.posts[period],
      ...series.map(({ posts }) => posts[period]),
      ...own.map(({ posts }) => posts.get(period) ?? 0),
    ]),
  ]);
}
