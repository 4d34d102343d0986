// The map of one slot's posts, as stream/slot_map.py laid them out. Its colours are the page's.

const MAP_MARGIN = 24;
const MAP_LABELS = 12;
const FEWEST_LABELLED_POSTS = 3;

let mappedKey = null;

const mappedPosts = (run.map?.x ?? []).map((_, place) => {
  const post = rowOf(run.map, ["x", "y", "topic", "key", "text"], place);
  return { ...post, story: storiesById.get(post.topic) };
});

/** Those with the most posts on the map come first. */
function storiesOnMap(scope) {
  const sizes = new Map();
  for (const { story } of mappedPosts.filter(scope.isOwn)) if (story) sizes.set(story, (sizes.get(story) ?? 0) + 1);
  return [...sizes].filter(([, size]) => size >= FEWEST_LABELLED_POSTS).sort((a, b) => b[1] - a[1]).map(([story]) => story);
}

/** Each story's label over its most central post, unless a larger story's is in the way. */
function mapLabels(named, posts, width) {
  const taken = [];
  return named.map((story) => {
    const own = posts.filter((post) => post.story === story);
    const centre = largest(own, (post) => -sum(own.map((other) => Math.hypot(other.x - post.x, other.y - post.y))));
    const text = [...story.label.split(", ")[0]].slice(0, 28).join("");
    const half = (text.length * 7) / 2;
    const [x, y] = [clamp(centre.x, half, width - half), centre.y - 10];
    if (taken.some((other) => Math.abs(other.x - x) < half + other.half && Math.abs(other.y - y) < 15)) return undefined;
    taken.push({ x, y, half });
    return svgElement("text", { x, y }, text);
  });
}

function drawMap(view) {
  const own = mappedPosts.filter(view.isOwn);
  const { slotStart } = run.map;
  if (view.key !== mappedKey) write("map-post", "Point at a post to read it, and click to open its story.");
  mappedKey = view.key;
  byId("map").hidden = !view.inRange(mapPeriod);
  write("map-title", `Map of ${spanInWords(slotStart, slotStart + run.slotLength, run.slotLength)}`);
  const note = own.length ? "of this slot, placed by t-SNE so that similar ones lie close." : "of this key.";
  write("map-note", `${counted(own.length, "post")} ${note}`, view.key && !run.isOfOneKey && " topictide report --map --key gives a key a map of its own.");

  const width = byId("map-plot").clientWidth;
  const height = own.length ? Math.min(520, 1.2 * width) : 0;
  const scale = (axis, length) => {
    const [low, high] = [Math.min, Math.max].map((edge) => edge(...own.map((post) => post[axis])));
    return (post) => MAP_MARGIN + ((post[axis] - low) / (high - low || 1)) * (length - 2 * MAP_MARGIN);
  };
  const [xOf, yOf] = [scale("x", width), scale("y", height)];
  const posts = own.map((post) => ({ ...post, x: xOf(post), y: yOf(post) }));
  const read = ({ story, topic, text }) => write("map-post", element("p.hint", {}, `Topic ${topic}`, story && [": ", element("bdi", {}, story.label)]), textOf("p", text, view));
  const isColoured = ({ story }) => Boolean(story && colourOf(story, view));
  const dots = posts.toSorted((a, b) => isColoured(a) - isColoured(b)).map((post) => {
    const onclick = () => (read(post), post.story && choose(mapPeriod, post.story));
    const look = isColoured(post) ? { r: 4.5, style: tinted(colourOf(post.story, view)), class: post.story === view.story ? "chosen" : null } : { r: 3 };
    return svgElement("circle", { cx: post.x, cy: post.y, ...look, "data-topic": post.topic, onpointerenter: () => read(post), onclick });
  });
  const named = storiesOnMap(view).slice(0, MAP_LABELS);
  write("map-plot", svgElement("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-labelledby": "map-title" }, dots, mapLabels(named, posts, width)));
  write("map-legend", named.map((story) => {
    const attributes = { id: `mapped-${story.id}`, "aria-pressed": story === view.story, onclick: () => choose(mapPeriod, story) };
    return element("button", attributes, swatch(colourOf(story, view)), element("bdi", {}, story.label));
  }));
}
