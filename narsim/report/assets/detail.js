// One triple: its verdict, stories, links and contributions. Data only ever becomes text nodes.

const $ = (selector) => document.querySelector(selector);
const data = JSON.parse($("#data").textContent);
const stories = data.stories.map(([sentences, parts]) => ({ sentences, parts: new Map(parts) }));
const triples = data.triples.map((triple, position) => ({
  ...triple,
  position,
  name: triple.id ?? `Triple ${position + 1}`,
  stories: triple.stories.map((index) => stories[index]),
  shares: new Map(triple.shares),
  confidence: triple.probability === null ? null : Math.max(triple.probability, 1 - triple.probability),
  outcome: triple.label === null ? "" : triple.label === triple.answer ? "right" : "wrong",
}));
const ASPECTS = { theme: "Theme", course: "Course of action", outcome: "Outcome" };
const letter = (isA) => (isA ? "A" : "B");
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const total = (triple) => [...triple.shares.values()].reduce((sum, share) => sum + share, 0);
const largest = (triple) => Math.max(Math.abs(total(triple)), ...[...triple.shares.values()].map(Math.abs));

// Bars share one scale, so that a close call looks like one. A clear call stretches it.
const usualReach = triples.map(largest).sort((x, y) => x - y)[Math.floor(0.75 * triples.length)];
const features = new Set(triples.flatMap((t) => [...t.shares.keys()].filter((name) => t.shares.get(name))));
const components = [...new Set(stories.flatMap((story) => [...story.parts.keys()]))];
let highlighted = components.find((name) => features.has(name)) ?? components[0];
let shown = null;
let threads = [];

function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

function fill(selector, ...children) {
  $(selector).replaceChildren(...children);
  $(selector).hidden = !children.length;
}

function showTriple(triple) {
  shown = triple;
  $("#empty").hidden = Boolean(triple);
  $("#detail").hidden = !triple;
  if (!triple) return;
  const side = letter(triple.answer);
  const outcome = { right: "✓ right", wrong: "✗ wrong" }[triple.outcome] ?? "";
  fill("#verdict", make("b", side.toLowerCase(), `Story ${side}`), " is closer ", make("small", triple.outcome, outcome));
  const facts = [
    triple.name,
    triple.confidence && sureness(triple),
    triple.decidedBy && `decided by the ${triple.decidedBy}`,
    triple.fallback && "the LLM gave too few votes, or no card",
  ];
  fill("#facts", facts.filter(Boolean).join(" · "));
  showWords(triple);
  showStories(triple);
  showCards(triple);
  showShares(triple);
  fill("#votes", ...(triple.votes && !triple.grades ? [`The judge's votes: ${describeVotes(triple.votes)}`] : []));
  const others = data.others.map((name, i) => make("span", "", `${name}: `, make("b", "", letter(triple.others[i]))));
  fill("#others", ...(others.length ? ["Other systems chose", ...others] : []));
  drawThreads();
}

function sureness({ confidence, aspect }) {
  if (!aspect) return `${percent(confidence)} confident`;
  return `on the ${ASPECTS[aspect].toLowerCase()} alone, a lean of ${percent(confidence)} (not calibrated)`;
}

function showWords({ reason, explanation, aspects = {} }) {
  fill("#reason", ...(reason ? [make("b", "", "The judge says: "), reason] : []));
  fill("#explanation", ...(explanation ? [explanation] : []));
  const sides = Object.keys(ASPECTS).filter((name) => aspects[name]).map((name) => `${ASPECTS[name]}: ${aspects[name]}`);
  fill("#aspects", ...(sides.length ? [`Closer by aspect. ${sides.join(" · ")}`] : []));
}

function showCards({ cards, grades }) {
  const row = (title, cell) => {
    const cells = ["a", "anchor", "b"].map((side) => make("td", side, ...cell(side)));
    const head = Object.assign(make("th", "", title), { scope: "row" });
    return cells.some((one) => one.textContent) ? [make("tr", "", head, ...cells)] : [];
  };
  const told = (side, name) => [
    cards?.[side][name] ?? "",
    make("small", "", grades?.[side] ? `graded ${grades[side][name]} of 9` : ""),
  ];
  const motifs = (side) =>
    (cards?.[side].motifs ?? []).flatMap((motif, n) => {
      const isShared = (side === "anchor" ? ["a", "b"] : ["anchor"]).some((other) => cards[other].motifs.includes(motif));
      return [n ? ", " : "", make(isShared ? "mark" : "span", "", motif.replaceAll("-", " "))];
    });
  const rows = [
    ...Object.entries(ASPECTS).flatMap(([name, title]) => row(title, (side) => told(side, name))),
    ...row("Ending", (side) => [cards?.[side].ending ?? ""]),
    ...row("Motifs", motifs),
  ];
  fill("#cards tbody", ...rows);
  $("#cards").hidden = !rows.length;
}

function showStories(triple) {
  const titles = { anchor: "Anchor", a: "Story A", b: "Story B" };
  const [anchor, ...candidates] = Object.entries(titles).map(([side, title], i) => {
    const { sentences, parts } = triple.stories[i];
    const marked = new Set(parts.get(highlighted));
    const spans = sentences.map((text, n) => make("span", marked.has(n) ? "sentence marked" : "sentence", text));
    const labelled = triple.label !== null && side === letter(triple.label).toLowerCase();
    fill(`.story.${side} h4`, title, " ", make("small", "", labelled ? "labelled closer" : ""));
    const text = new DocumentFragment(); // a long story has more sentences than a call takes arguments
    spans.forEach((span, n) => text.append(n ? " " : "", span));
    fill(`.story.${side} p`, text);
    return spans;
  });
  threads = ["a", "b"].flatMap((side, i) =>
    triple.links[i].map(([from, to, cosine]) => {
      const path = document.createElementNS($("#threads").namespaceURI, "path");
      const ends = [anchor[from], candidates[i][to]];
      const partners = [`sentence ${to + 1} of ${titles[side]}`, `sentence ${from + 1} of the anchor`];
      path.classList.add(side);
      ends.forEach((end, n) => {
        end.classList.add(`to-${side}`);
        end.tabIndex = 0;
        end.title = `${end.title} Matches ${partners[n]} (cosine ${cosine.toFixed(2)}).`.trim();
      });
      return { side, ends, path };
    }),
  );
  $("#threads").replaceChildren(...threads.map((thread) => thread.path));
  $("#legend").hidden = !threads.length;
}

function drawThreads() {
  const frame = $("#stories").getBoundingClientRect();
  for (const { side, ends, path } of threads) {
    const [right, left] = (side === "a" ? ends : [...ends].reverse()).map((end) => end.getBoundingClientRect());
    const [x1, x2] = [left.right - frame.left, right.left - frame.left];
    const [y1, y2] = [left, right].map((box) => box.top + box.height / 2 - frame.top);
    path.setAttribute("d", `M${x1} ${y1}C${(x1 + x2) / 2} ${y1} ${(x1 + x2) / 2} ${y2} ${x2} ${y2}`);
  }
}

function light(sentence) {
  for (const element of $("#stories").querySelectorAll(".lit")) element.classList.remove("lit");
  for (const { ends, path } of threads.filter((thread) => thread.ends.includes(sentence))) {
    for (const element of [...ends, path]) element.classList.add("lit");
  }
}

function showShares(triple) {
  const reach = Math.max(usualReach, largest(triple)) || 1;
  const row = (name, share, className = "") => {
    const cells = ["a", "b"].map((side) => make("td", side, make("div", "")));
    const bar = make("span", "bar");
    bar.style.width = `calc((100% - 3rem) * ${Math.abs(share) / reach})`;
    cells[share > 0 ? 0 : 1].firstChild.append(bar, Math.abs(share).toFixed(3));
    return make("tr", className, Object.assign(make("th", "", name), { scope: "row" }), ...cells);
  };
  const rows = [...triple.shares].filter(([name]) => features.has(name)).map((entry) => row(...entry));
  fill("#shares tbody", ...rows, row("total", total(triple), "total"));
  $("#shares").hidden = !rows.length;
}

function describeVotes(votes) {
  if (typeof votes === "number") return `${percent(votes)} for A`;
  if (Array.isArray(votes)) return votes.map((vote) => (vote === null ? "tie" : letter(vote))).join(" ");
  const parts = Object.entries(votes).map(([name, part]) => [name.split("_")[0], describeVotes(part)]);
  return parts.filter(([, text]) => text).map((part) => part.join(" ")).join(", ");
}

for (const name of [...components, null]) {
  const radio = Object.assign(make("input", ""), { type: "radio", name: "component", checked: name === highlighted });
  radio.addEventListener("change", () => {
    highlighted = name;
    showTriple(shown);
  });
  $("#components").append(make("label", "", radio, name ?? "nothing"));
}
$("#components").hidden = !components.length;
for (const type of ["pointerover", "focusin"]) $("#stories").addEventListener(type, (event) => light(event.target));
for (const type of ["pointerleave", "focusout"]) $("#stories").addEventListener(type, () => light(null));
new ResizeObserver(drawThreads).observe($("#stories"));
