// Bars over time, as SVG. A band has a `colour`, which is a CSS variable, and `posts` for a period.

const MARGIN = { left: 38, right: 14, bottom: 32, title: 18 };
const WIDEST_BAR = 64;
const PIN_PIXELS = 23;
const SPARK = { width: 120, height: 26, bars: 60 };
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const tinted = (colour) => (colour ? `--colour: var(${colour})` : null);
const box = (x, y, width, height) => `M${x.toFixed(1)} ${y.toFixed(1)}h${width.toFixed(2)}v${height.toFixed(1)}h-${width.toFixed(2)}z`;

/** A whole number that is 1, 2 or 5 times a power of ten. */
function roundStep(least) {
  const power = 10 ** Math.max(0, Math.floor(Math.log10(least)));
  return [1, 2, 5, 10].map((factor) => factor * power).find((step) => step >= least);
}

/** Draw `layers` one above the other, each with its `bands` stacked on a scale of its own. */
function drawChart(parent, columns, layers) {
  const width = parent.clientWidth;
  const pixels = (width - MARGIN.left - MARGIN.right) / columns.length;
  const xOf = (place) => MARGIN.left + (place + 0.5) * pixels;
  const placeOf = new Map(columns.flatMap(({ period }, place) => (period === undefined ? [] : [[period, place]])));
  const barWidth = Math.min(WIDEST_BAR, pixels > 4 ? 0.86 * pixels : pixels);
  let base = 0;
  let topOf;
  let tops;

  const drawn = layers.map(({ title, bands, height, headroom = 0 }) => {
    const top = base + (title ? MARGIN.title : 6);
    const floor = (base += height);
    tops = new Map([...placeOf.keys()].map((period) => [period, sum(bands.map(({ posts }) => posts(period) ?? 0))]));
    const most = Math.max(1, ...tops.values());
    const yOf = (posts) => floor - (posts / most) * (floor - top - headroom);
    const step = roundStep(most / Math.max(2.5, (floor - top - headroom) / 34));
    const lines = periodsFrom(0, Math.floor(most / step));
    const grid = (floor - top < 50 ? [...new Set([0, lines.at(-1)])] : lines).map((line) => line * step).map((posts) => [
      svgElement("path", { class: "grid", d: `M${MARGIN.left} ${yOf(posts)}H${width - MARGIN.right}` }),
      svgElement("text", { class: "scale", x: MARGIN.left - 6, y: yOf(posts) + 3 }, compact.format(posts)),
    ]);
    const stacked = new Map();
    const bars = bands.map(({ colour, posts }) => {
      const boxes = [...placeOf].filter(([period]) => posts(period)).map(([period, place]) => {
        const below = stacked.get(period) ?? 0;
        stacked.set(period, below + posts(period));
        const tall = Math.max(below ? 0 : 1, yOf(below) - yOf(below + posts(period)));
        return box(xOf(place) - barWidth / 2, yOf(below) - tall, barWidth, tall);
      });
      return svgElement("path", { class: "band", style: tinted(colour), d: boxes.join("") });
    });
    topOf = (period) => yOf(tops.get(period));
    return [grid, bars, title && svgElement("text", { class: "layer", x: MARGIN.left, y: top - 5 }, title)];
  });

  const ticks = timeTicks(columns, xOf, width, (period) => tops.get(period)).map(({ x, lines, time }) =>
    svgElement("g", { class: "tick", "data-time": time }, svgElement("path", { d: `M${x} ${base}v5` }), lines.map((line, row) => svgElement("text", { x, y: base + 17 + 12 * row }, line))),
  );
  const gaps = columns.map(({ isGap }, place) => isGap && svgElement("path", { class: "gap", d: `M${xOf(place)} ${MARGIN.title}V${base}` }));
  const shade = (kind, first, last) => {
    const [left, right] = [xOf(placeOf.get(first)) - Math.max(pixels, 3) / 2, xOf(placeOf.get(last)) + Math.max(pixels, 3) / 2];
    return svgElement("g", { class: kind }, svgElement("path", { d: box(left, 0, right - left, base) }), svgElement("path", { d: box(left, base + 1, right - left, 3) }));
  };
  const svg = svgElement("svg", { viewBox: `0 0 ${width} ${base + MARGIN.bottom}`, "aria-hidden": true }, gaps, drawn, ticks);
  parent.replaceChildren(svg);

  return {
    svg,
    width,
    base,
    shade,
    xOf: (period) => xOf(placeOf.get(period)),
    topOf,
    ceiling: base - layers.at(-1).height + MARGIN.title + 6,
    /** The nearest period to a place on the screen, which may be outside the chart. */
    periodAt(clientX) {
      const x = clientX - svg.getBoundingClientRect().left;
      return largest([...placeOf], ([, place]) => -Math.abs(xOf(place) - x))[0];
    },
  };
}

/** Where a pin fits over a period: it climbs, and then steps aside, until it is clear of those `taken`. */
function pinPlace(chart, period, taken) {
  const isFree = (x, y) => x > MARGIN.left && x < chart.width - PIN_PIXELS / 2 && taken.every((pin) => Math.hypot(pin.x - x, pin.y - y) >= PIN_PIXELS - 1);
  for (const aside of [0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5]) {
    const x = chart.xOf(period) + aside * PIN_PIXELS;
    for (let y = chart.topOf(period) - 14; y > chart.ceiling; y -= PIN_PIXELS) if (isFree(x, y)) return { x, y };
  }
}

/** A small chart without axes. All of one list share their columns, so their times line up. */
function sparkline(columns, posts) {
  const joined = Math.ceil(columns.length / SPARK.bars);
  const sums = Array.from({ length: Math.ceil(columns.length / joined) }, () => 0);
  columns.forEach(({ period }, place) => (sums[Math.floor(place / joined)] += posts(period) ?? 0));
  const [most, pixels] = [Math.max(...sums), SPARK.width / sums.length];
  const bars = sums.map((own, place) => {
    const tall = Math.max(1, (own / most) * SPARK.height);
    return own ? box(place * pixels, SPARK.height - tall, pixels > 4 ? pixels - 1 : pixels, tall) : "";
  });
  const frame = { class: "spark", viewBox: `0 0 ${SPARK.width} ${SPARK.height}`, preserveAspectRatio: "none", "aria-hidden": true };
  return svgElement("svg", frame, svgElement("path", { class: "band", d: bars.join("") }));
}
