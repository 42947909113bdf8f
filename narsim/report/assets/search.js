// Finding ids, whole words and phrases, and marking them in a text.

const LETTER = String.raw`[\p{L}\p{N}\p{M}]`;
const SPACED = /(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])[\p{L}\p{N}]/u;

// Scripts that put no space between words have no boundary to ask for.
function whole(phrase) {
  const letters = [...phrase];
  const body = phrase.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s+/g, "\\s+").replace(/['’]/g, "['’]");
  const before = SPACED.test(letters[0]) ? `(?<!${LETTER})` : "";
  const after = SPACED.test(letters.at(-1)) ? `(?!${LETTER})` : "";
  return new RegExp(before + body + after, "giu");
}

function parseQuery(typed) {
  const text = typed.normalize("NFC").replace(/[“”]/g, '"').trim();
  const terms = [...text.matchAll(/"([^"]*)"?|[^\s"]+/g)].map(([word, phrase]) => (phrase ?? word).trim());
  return {
    id: text.replace(/^"(.*)"$/, "$1").toLowerCase(),
    number: Number(text.match(/^"?(?:triple\s*|#)?(\d+)"?$/i)?.[1]),
    patterns: terms.filter(Boolean).map(whole),
  };
}

// Lower comes first in the list. Only a search that names a triple takes the reader away from the open one.
const RANKS = { id: 0, number: 1, partOfId: 2, text: 3, none: Infinity };

function rank(triple, { id, number, patterns }) {
  if (!patterns.length) return RANKS.text;
  const own = triple.id?.toLowerCase() ?? "";
  const holds = (...texts) => patterns.every((pattern) => texts.some((text) => text.search(pattern) >= 0));
  if (own === id) return RANKS.id;
  if (triple.position + 1 === number) return RANKS.number;
  if (own.startsWith(id) || holds(own)) return RANKS.partOfId;
  return holds(own, ...triple.stories.map((story) => story.text)) ? RANKS.text : RANKS.none;
}

function found(text, pattern, className, pair) {
  return [...text.matchAll(pattern)].map((match) => ({ from: match.index, to: match.index + match[0].length, className, pair }));
}

const hitsIn = (text, query) => query.patterns.flatMap((pattern) => found(text, pattern, "hit"));

// The text between two places, with a mark wherever a range lies. Ranges may overlap.
function marked(text, ranges, start = 0, end = text.length) {
  const inside = ranges.filter(({ from, to }) => from < end && to > start);
  const edges = inside.flatMap(({ from, to }) => [Math.max(from, start), Math.min(to, end)]);
  const cuts = [...new Set([start, end, ...edges])].sort((x, y) => x - y);
  const pieces = new DocumentFragment();
  cuts.slice(1).forEach((cut, n) => {
    const piece = text.slice(cuts[n], cut);
    const over = inside.filter(({ from, to }) => from < cut && to > cuts[n]);
    const mark = over.length && make("mark", over.map((range) => range.className).join(" "), piece);
    if (mark) mark.dataset.pairs = over.map((range) => range.pair).join(" ");
    pieces.append(mark || piece);
  });
  return pieces;
}
