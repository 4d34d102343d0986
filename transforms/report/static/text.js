// The direction of a text, and finding words in it.

const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/gu;

/** The direction of most letters. A browser goes by the first, which in "RT @name" misleads. */
function direction(text) {
  const letters = text.replace(/https?:\S+|@\w+|\P{L}/gu, "");
  return 2 * (letters.match(RIGHT_TO_LEFT)?.length ?? 0) > letters.length ? "rtl" : "ltr";
}

const LETTER_FORMS = { "ى": "ي", "ی": "ي", "ک": "ك", "ة": "ه", "ـ": "", "’": "'", "ς": "σ", "ı": "i" };

/** Text as search sees it: without case, accents, Arabic vowel signs or variant letters. */
function folded(text) {
  return text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u200c\u0300-\u036f\u064b-\u065f\u0670]/g, "")
    .replace(/[ىیکةـ’ςı]/g, (letter) => LETTER_FORMS[letter]);
}

const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
const quoted = (text) => ["“", element("bdi", {}, text), "”"];
const matchesAll = (patterns, foldedText) => patterns.every((pattern) => pattern.test(foldedText));

/** The children for a text, with the words that match the query marked. */
function marked(text, patterns) {
  if (!patterns.length) return [text];
  return text.split(/(\s+)/).map((word) => {
    const plain = folded(word);
    return patterns.some((pattern) => pattern.test(plain)) ? element("mark", {}, word) : word;
  });
}
