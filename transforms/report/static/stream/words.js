// The run's own words, as stream/words.py wrote them: which share a term, and each term's posts.

const UNSPACED = /[\p{sc=Han}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;
const INITIALS = /^(\p{L}\.)+$/u;
const STRETCHED = /(\p{L})\1{2,}/giu;
const MOST_AFFIXES = 40;
const COMMON_AFFIXES = [["", ""], ["", "s"], ["ال", ""]]; // which a small run may have no pairs to show
// By Zipf's law, the word of rank r is about one in 10r. Stop words have no rank of their own.
const [ZIPF_FACTOR, STOP_WORD_RANK] = [10, 50];
const SHORTEST_STEM = 3;

/** Without what people write in several ways. "u.s." keeps its stops, since "us" is another word. */
const closedUp = (word) => (INITIALS.test(word) ? word : folded(word).replace(/[.'_]|(?<!\d)-|-(?!\d)/g, ""));

function once(make) {
  let made;
  return () => (made ??= make());
}

/** Forms come commonest first. So a word's first term is its usual one, and a term's first word too. */
const lexicon = once(() => {
  const [exact, loose, formsOf] = [new Map(), new Map(), []];
  run.words.forms.split(" ").slice(0, run.words.terms.length).forEach((form, index) => {
    const term = run.words.terms[index];
    // A word that some posts' language stems otherwise also has that term, unless it is another word's.
    if (!exact.has(form)) exact.set(form, [term]);
    else if (!formsOf[term]) exact.get(form).push(term);
    (formsOf[term] ??= []).push(form);
    if (!loose.has(closedUp(form))) loose.set(closedUp(form), exact.get(form));
  });
  return { exact, loose, formsOf, stopWords: new Set(folded(run.words.stopWords).split(" ")) };
});

/** The beginnings and endings that this run's terms ignore. */
const affixes = once(() => {
  const uses = new Map();
  for (const forms of lexicon().formsOf.filter((own) => own.length > 1)) {
    const [stem, ...longer] = forms.map(closedUp).sort((a, b) => a.length - b.length);
    const found = longer.filter((form) => form !== stem && form.includes(stem)).map((form) => form.replace(stem, " "));
    for (const affix of new Set(found)) uses.set(affix, (uses.get(affix) ?? 0) + 1);
  }
  const usual = [...uses].sort((a, b) => b[1] - a[1]).slice(0, MOST_AFFIXES);
  return [...COMMON_AFFIXES, ...usual.filter(([, number]) => number > 1).map(([affix]) => affix.split(" "))];
});

const termsOf = (word) => lexicon().exact.get(word.toLowerCase()) ?? lexicon().loose.get(closedUp(word));

/** For a form that nobody wrote: the terms of a word that differs from it only by such affixes. */
function termsOfKin(word) {
  for (const [start, end] of affixes()) {
    const stem = word.slice(start.length, word.length - end.length);
    if (word !== start + stem + end || stem.length < SHORTEST_STEM) continue;
    const kin = affixes().find(([before, after]) => lexicon().loose.has(before + stem + after));
    if (kin) return lexicon().loose.get(kin.join(stem));
  }
}

/** A hashtag or a text without spaces as its likeliest known words. A term's number is its rank. */
function cutIntoWords(text) {
  const rankOf = (word) => termsOf(word)?.[0] ?? (lexicon().stopWords.has(word) ? STOP_WORD_RANK : Infinity);
  const ways = [{ cost: 0, words: [] }];
  for (let end = 2; end <= text.length; end++) {
    const extended = ways.slice(0, end - 1).map(({ cost, words }, start) => {
      const word = text.slice(start, end);
      return { cost: cost + Math.log(ZIPF_FACTOR * (rankOf(word) + 1)), words: [...words, word] };
    });
    ways[end] = largest(extended, ({ cost }) => -cost);
  }
  if (ways[text.length]?.cost < Infinity) return ways[text.length].words;
  const pairs = [...text].slice(1).map((letter, place) => [...text][place] + letter);
  return UNSPACED.test(text) ? pairs.filter(termsOf) : [];
}

function knownWord(typed, terms = [], isKin = false) {
  const forms = [typed, ...terms.flatMap((term) => lexicon().formsOf[term])].map((form) => escaped(folded(form)));
  const whole = UNSPACED.test(typed) ? forms.join("|") : `(?<![\\p{L}\\p{N}])(${forms.join("|")})(?![\\p{L}\\p{N}])`;
  return { typed, terms, name: isKin ? lexicon().formsOf[terms[0]][0] : typed, pattern: new RegExp(whole, "u") };
}

/** The words of one stretch of a query. A word that is not counted has no terms. Stop words go. */
function wordsOfPiece(piece) {
  const word = piece.replace(/^[^\p{L}\p{N}$]+|[^\p{L}\p{N}\p{M}+#]+$/gu, "").replace(/['’]s$/i, "");
  if (piece.includes("@") && word) return [{ ...knownWord(word), isHandle: true }];
  const tagged = piece.includes("#") && /^[a-z]+$/i.test(word) ? cutIntoWords(word.toLowerCase()) : [];
  if (tagged.length > 1) return tagged.flatMap(wordsOfPiece);
  const initials = /^\p{Lu}+$|\./u.test(word) && termsOf(word.replace(/(\p{L})\.?/gu, "$1.").toLowerCase());
  const unstretched = ["$1", "$1$1"].map((letters) => termsOf(word.replace(STRETCHED, letters))).filter(Boolean);
  const terms = initials || termsOf(word) || largest(unstretched, ([rank]) => -rank);
  if (terms) return [knownWord(initials ? lexicon().formsOf[terms[0]][0] : word, terms)];
  if (!/[^\P{L}\p{sc=Hiragana}]|\d-\d/u.test(word) || lexicon().stopWords.has(folded(word))) return [];
  let parts = word.split(/[^\p{L}\p{N}\p{M}]+|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{L})(?=\d{4})/u).filter(Boolean);
  if (parts.length < 2 && UNSPACED.test(word)) parts = cutIntoWords(word);
  if (parts.length && parts[0] !== word && /\p{L}/u.test(word)) return parts.flatMap(wordsOfPiece);
  const kin = termsOfKin(closedUp(word));
  return [knownWord(word, kin, Boolean(kin))];
}

const wordsOf = (query) => query.normalize("NFKC").split(/[\s,;،、]+/).flatMap(wordsOfPiece);

/** Each cell of each term that has posts, in order, and those posts. Unpacking takes a moment. */
let wordCounts;

async function unpackWordCounts() {
  const letters = atob(run.words.counts);
  const packed = new Uint8Array(letters.length).map((_, place) => letters.charCodeAt(place));
  const inflated = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(inflated).arrayBuffer());
  const size = bytes.length / 4;
  const numbers = new Uint32Array(size);
  for (let at = 0; at < size; at++) {
    numbers[at] = bytes[at] | (bytes[size + at] << 8) | (bytes[2 * size + at] << 16) | (bytes[3 * size + at] << 24);
  }
  for (let at = 1; at < size / 2; at++) numbers[at] += numbers[at - 1];
  wordCounts = { cells: numbers.subarray(0, size / 2), posts: numbers.subarray(size / 2) };
}

/** The posts that have a word, by period. */
function postsWithWord({ terms }, key) {
  const cellCount = (run.keys.length + 1) * run.starts.length;
  const placeOf = (cell) => {
    let [low, high] = [0, wordCounts.cells.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      [low, high] = wordCounts.cells[middle] < cell ? [middle + 1, high] : [low, middle];
    }
    return low;
  };
  const places = terms.flatMap((term) => periodsFrom(placeOf(term * cellCount), placeOf((term + 1) * cellCount) - 1));
  return postsByPeriod(places.map((at) => wordCounts.cells[at] % cellCount), places.map((at) => wordCounts.posts[at]), key);
}
