// Small pieces that several panels show.

const swatch = (colour) => element("span.swatch", { style: tinted(colour) });
const colourOf = (story, view) => view.colours.get(story) ?? (story === view.story ? "--chosen" : undefined);
const textOf = (name, text, view) => element(name, { dir: direction(text) }, marked(text, view.patterns));
const keyOf = ({ key }, view) => view.showsKeys && element("bdi.badge", {}, key || "no key");

/** Keywords that wrap, the `strong` ones in bold. */
function keywordsOf(name, keywords, view, strong = () => false) {
  const words = keywords.map((word, place) => [place ? " · " : "", element(strong(word) ? "b" : "span", {}, element("bdi", {}, marked(word, view.patterns)))]);
  return element(`${name}.keywords`, { dir: direction(keywords.join(" ")) }, words);
}

function badgesOf(story, view) {
  const title = story.alerts.map(({ time }) => exactTime(time)).join("\n");
  return [
    story.alerts.length > 0 && element("span.badge.alert", { title }, story.alerts.length > 1 ? `${story.alerts.length} alerts` : "Alert"),
    watchesOf(story).map(({ name }) => element("span.badge.watch", {}, "Watch: ", element("bdi", {}, name))),
    keyOf(story, view),
  ];
}

/** A post, with whatever is known of where it came from. Python has let only web addresses through. */
function exampleOf({ text, id, time, author, link }, view) {
  const source = [
    author && element("bdi", {}, author),
    time !== null && element("span", {}, exactTime(time)),
    id && element("span", {}, "id ", element("bdi", {}, id)),
    link && element("a", { href: link, title: link, target: "_blank", rel: "noopener noreferrer" }, URL.canParse(link) ? new URL(link).hostname : "link"),
  ];
  return element("figure.example", {}, textOf("blockquote", text, view), element("figcaption", {}, source));
}

/** A list item that is one button. Its `id` lets it keep the focus when the list is drawn again. */
function choiceRow(id, attributes, ...children) {
  return element("li", {}, element("button.row", { id, ...attributes }, children));
}
