// Build elements. Users' text only ever enters the page as text nodes.

const byId = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");
const counted = (number, noun, plural = `${noun}s`) => `${count(number)} ${number === 1 ? noun : plural}`;
const write = (id, ...children) => byId(id).replaceChildren(...present(children));
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** An element such as "span.line.quote". Strings among the children become text nodes. */
function element(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  return filled(document.createElement(tag), { class: classes.join(" ") || null, ...attributes }, children);
}

function svgElement(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function filled(parent, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) parent.addEventListener(name.slice(2), value);
    else if (value != null) parent.setAttribute(name, value);
  }
  parent.append(...present(children));
  return parent;
}

// The address holds the view, so a link within the page scrolls and leaves it as it is.
for (const link of document.querySelectorAll("a[data-scrolls]")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const target = byId(link.hash.slice(1));
    target.scrollIntoView();
    target.focus({ preventScroll: true });
  });
}
