// The page's data, and what its other scripts share. They follow this one in a single module.
// Data only ever becomes text nodes.

const $ = (selector) => document.querySelector(selector);
const data = JSON.parse($("#data").textContent);
const stories = data.stories.map(([sentences, parts]) => ({ sentences, text: sentences.join(" "), parts: new Map(parts) }));
const triples = data.triples.map((triple, position) => ({
  ...triple,
  position,
  name: triple.id ?? `Triple ${position + 1}`,
  stories: triple.stories.map((index) => stories[index]),
  shares: new Map(triple.shares),
  words: new Map(triple.words),
  leads: new Map(triple.leads),
  remarks: new Map(triple.remarks),
  confidence: triple.probability === null ? null : Math.max(triple.probability, 1 - triple.probability),
  outcome: triple.label === null ? "" : triple.label === triple.answer ? "right" : "wrong",
}));
const meanings = new Map(data.meanings);
const features = new Set(triples.flatMap((t) => [...t.shares.keys()].filter((name) => t.shares.get(name))));

const ASPECTS = { theme: "Theme", course: "Course of action", outcome: "Outcome" };
const letter = (isA) => (isA ? "A" : "B");
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const sum = (numbers) => [...numbers].reduce((total, number) => total + number, 0);
const leaning = (share) => `${Math.abs(share).toFixed(3)} for ${letter(share > 0)}`;
const decided = (triple, feature) => triple.basis === "score" && Boolean(triple.shares.get(feature));

function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

// An element with nothing to say is hidden.
function fill(selector, ...children) {
  $(selector).replaceChildren(...children.filter(Boolean));
  $(selector).hidden = !children.some(Boolean);
}
