// Whole words, quoted phrases and word* for a word's start, in any letter case and with or without accents.

const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().replaceAll("’", "'");
const LETTER = String.raw`[\p{L}\p{N}\p{M}]`;

function parseWords(typed) {
  const terms = [...plain(typed).replace(/[“”]/g, '"').matchAll(/"([^"]*)"?|[^\s"]+/g)];
  return terms.flatMap(([word, phrase]) => {
    const parts = (phrase ?? word).match(/[\p{L}\p{N}]+/gu);
    if (!parts) return [];
    const body = parts.map((part) => [...part].join(String.raw`\p{M}*`)).join(String.raw`\p{M}*[^\p{L}\p{N}]+`);
    const end = (phrase ?? word).endsWith("*") ? `${LETTER}*` : String.raw`\p{M}*(?!${LETTER})`;
    return { parts, pattern: new RegExp(`(?<!${LETTER})${body}${end}`, "giu") };
  });
}

// `includes` rules out most stories far sooner than the pattern could.
const holds = (text, terms) => terms.every(({ parts, pattern }) => parts.every((part) => text.includes(part)) && text.search(pattern) >= 0);

function searchable(story) {
  const { theme, course, outcome, motifs = [] } = story.card ?? {};
  const cells = data.columns.flatMap((column) => column.cells[story.position]);
  return (story.searchable ??= plain([story.key, story.title, story.text, theme, course, outcome, ...motifs, ...cells].join("\n")));
}

// Places in `text`, which has its accents apart from its letters.
function hitsIn(text, terms) {
  const hits = terms.flatMap(({ pattern }) => [...text.matchAll(pattern)]);
  return hits.map((hit) => [hit.index, hit.index + hit[0].length]).sort((one, other) => one[0] - other[0]);
}

function withMarks(written, terms) {
  const text = written.normalize("NFD"), pieces = new DocumentFragment();
  let done = 0;
  const piece = (end) => text.slice(done, (done = Math.max(done, end))).normalize();
  for (const [start, end] of hitsIn(text, terms)) {
    if (end > done) pieces.append(piece(start), make("mark", {}, piece(end)));
  }
  pieces.append(piece(text.length));
  return pieces;
}

// About two lines, around the first hit.
function excerpt(written, terms = []) {
  const text = written.normalize("NFD"), hit = hitsIn(text, terms)[0]?.[0] ?? 0;
  const start = hit < 70 ? 0 : text.lastIndexOf(" ", hit - 40) + 1;
  const end = text.length <= start + 130 ? text.length : Math.max(text.lastIndexOf(" ", start + 130), start + 100);
  return `${start ? "… " : ""}${text.slice(start, end)}${end < text.length ? " …" : ""}`.normalize();
}
