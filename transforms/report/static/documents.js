// The page of an lda or mfw run is complete without this. It adds search, "Read on" and CSV.

const LONG_EXAMPLE = 320;
const TOPIC_ID = /^(topic|cluster|id)?\s*[#:]?\s*(\d+)$/i;
const ARABIC_START = "(?<!\\p{L})[وف]?(لل|[بلك]?(ال)?)";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

for (const part of all("main [dir=auto]")) part.dir = direction(part.textContent);
// A topic whose label reads right to left is laid out that way as a whole.
for (const topic of all("[data-topic]")) topic.dir = topic.querySelector("[dir]").dir;

for (const example of all(".example").filter((own) => own.querySelector("p").textContent.length > LONG_EXAMPLE)) {
  const onclick = ({ target }) => {
    const isShort = example.classList.toggle("short");
    target.textContent = isShort ? "Read on" : "Less";
    target.setAttribute("aria-expanded", !isShort);
  };
  example.classList.add("short");
  example.querySelector("figcaption").append(element("button", { onclick, "aria-expanded": false }, "Read on"));
}

const cards = all("article").map((card) => {
  const parts = all("h2, .chips > *, .itemsets span[dir], summary [dir], blockquote > *", card);
  const texts = parts.map((part) => part.textContent);
  return { card, id: card.dataset.topic, parts, texts, searched: folded(texts.join(" ")) };
});

/** Without a plural's s or the Arabic article. It must start a word: "rain" is not in "train". */
function patternsOf(query) {
  const words = folded(query).match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}+-]*/gu) ?? [];
  const stems = words.map((word) => word.replace(/^ال(?=...)|(?<=...)s$/u, ""));
  const startOf = (stem) => (/^\w/.test(stem) ? "\\b" : /^\p{sc=Arabic}/u.test(stem) ? ARABIC_START : "");
  return stems.map((stem) => new RegExp(startOf(stem) + escaped(stem), "u"));
}

let drawnQuery = "";

function drawSearch(query) {
  const named = cards.filter((card) => card.id === query.match(TOPIC_ID)?.[2]);
  const patterns = named.length ? [] : patternsOf(query);
  const found = named.length ? named : cards.filter((card) => patterns.length && matchesAll(patterns, card.searched));
  const ids = new Set(found.map((card) => card.id));
  for (const part of all("[data-topic]")) part.hidden = ids.size > 0 && !ids.has(part.dataset.topic);
  for (const { id, parts, texts } of cards) {
    parts.forEach((part, index) => part.replaceChildren(...marked(texts[index], ids.has(id) ? patterns : [])));
  }
  for (const part of all("article details")) part.open = Boolean(part.querySelector("mark"));
  const miss = ["No label, word or example has ", quoted(query), "."];
  write("found", query && (found.length ? `${count(found.length)} of ${count(cards.length)} match` : miss));
  drawnQuery = query;
}

function showPart(part) {
  part?.scrollIntoView();
  part?.focus({ preventScroll: true });
}

// A plain link to a card would drop the query from the address.
for (const link of all("main a[href^='#']")) {
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go({ topic: link.hash.match(/\d+/)?.[0] });
    showPart(byId(link.hash.slice(1)));
  });
}

function saveTable(name) {
  const rows = all(`.${name} tr`).filter((row) => !row.hidden);
  const valueOf = (cell) => cell.dataset.value ?? cell.textContent.replace(/,(?=\d{3})/g, "");
  saveCsv(name, rows.map((row) => [...row.cells].map(valueOf).map((value) => (/^-?\d+\.\d+$/.test(value) ? Number(value) : value))));
}

function saveTrends() {
  const periods = document.querySelector(".trends").dataset.periods.split(" ");
  const rowOf = (figure) => [figure.querySelector("a").textContent, ...figure.dataset.shares.split(" ").map(Number)];
  saveCsv("shares", [["topic", ...periods], ...all(".trends figure:not([hidden])").map(rowOf)]);
}

function saveTopics() {
  const rows = cards.filter(({ card }) => !card.hidden).map(({ card, id }) => {
    const textsOf = (selector) => all(selector, card).map((part) => part.textContent);
    return [Number(id), textsOf("h2")[0], Number(card.dataset.size), textsOf(".chips > *").join(", "), textsOf(":scope > div > .itemsets span[dir]").join("; ")];
  });
  saveCsv("topics", [["topic_id", "label", "size", "keywords", "itemsets"], ...rows]);
}

byId("save-topics").addEventListener("click", saveTopics);
for (const name of ["shares", "comparison"]) byId(`save-${name}`)?.addEventListener("click", () => saveTable(name));
byId("save-trends")?.addEventListener("click", saveTrends);
onSearch((q) => ({ q }));
followAddress(({ q = "", topic }) => {
  if (q !== drawnQuery) drawSearch(q);
  for (const { card, id } of cards) card.classList.toggle("chosen", id === topic);
});
showPart(document.querySelector("article.chosen"));
document.body.classList.add("ready");
