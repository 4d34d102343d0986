// The page of an lda or mfw run is complete without this. It adds search.

for (const part of document.querySelectorAll("main [dir=auto]")) part.dir = direction(part.textContent);
// A topic whose label reads right to left is laid out that way as a whole.
for (const topic of document.querySelectorAll("[data-topic]")) topic.dir = topic.querySelector("[dir]").dir;

onSearch((q, before) => ({ ...before, q }));

const cards = [...document.querySelectorAll("article")].map((card) => {
  const parts = [...card.querySelectorAll("h2, .chips > *, .itemsets [dir], summary [dir], blockquote")];
  const texts = parts.map((part) => part.textContent);
  return { id: card.dataset.topic, parts, texts, searched: folded(texts.join(" ")) };
});

const queryPatterns = (query) => folded(query).split(/[\s#,]+/).filter(Boolean).map((word) => new RegExp(`${/^\w/.test(word) ? "\\b" : ""}${escaped(word)}`));

followAddress(({ q: query = "" }) => {
  const patterns = queryPatterns(query);
  const named = cards.filter((card) => card.id === query);
  const found = named.length ? named : cards.filter((card) => matchesAll(patterns, card.searched));
  const ids = new Set(found.map((card) => card.id));
  for (const part of document.querySelectorAll("[data-topic]")) part.hidden = !ids.has(part.dataset.topic);
  for (const { parts, texts } of found) {
    parts.forEach((part, index) => part.replaceChildren(...marked(texts[index], patterns)));
  }
  for (const part of document.querySelectorAll("article details")) part.open = !!part.querySelector("mark");
  byId("found").textContent = query && `${found.length} of ${cards.length} match`;
});
document.body.classList.add("ready");
