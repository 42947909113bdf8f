// The three stories, marked in one of several views. A view is evidence if its feature helped to decide.

const SIDES = { anchor: "Anchor", a: "Story A", b: "Story B" };
const allParts = [...new Set(stories.flatMap((story) => [...story.parts.keys()]))];
let chosenView = ""; // the reader's choice; without one, each triple shows its strongest evidence
let threads = [];

// The largest contribution comes first, though marks in the stories come before those in the cards.
function viewsOf(triple) {
  const size = ({ feature }) => Math.abs(triple.shares.get(feature) ?? 0);
  const view = (kind, feature, name) => ({ kind, feature, name, decides: decided(triple, feature) });
  return [
    ...[...triple.words.keys()].map((feature) => view("words", feature, `${feature} words`)),
    ...[...triple.leads.keys()].map((feature) => view("leads", feature, `${feature} one by one`)),
    ...allParts.map((feature) => view("sentences", feature, feature)),
    ...(triple.links.flat().length ? [view("links", null, "similar sentences")] : []),
  ].sort((x, y) => onCards(x) - onCards(y) || size(y) - size(x));
}

const onCards = ({ feature }) => data.onCards.includes(feature);

// Gives the pairs of words that are left to mark in the cards.
function showEvidence(triple, query) {
  const views = viewsOf(triple);
  const plain = { kind: "plain", name: "nothing" };
  const view = [...views, plain].find(({ name }) => name === chosenView) ?? views.find(({ decides }) => decides) ?? plain;
  const group = (title, members) => members.length && make("div", "", make("span", "", title), ...members.map((one) => chip(one, view)));
  const groups = [group("Evidence", views.filter((one) => one.decides)), group("Illustration only", views.filter((one) => !one.decides))];
  fill("#views", ...groups, views.length && group("", [plain]));
  const pairs = view.kind === "words" ? triple.words.get(view.feature) : [];
  fill("#legend", legend(triple, view, pairs));
  showPairs(pairs);
  const sentences = showStories(triple, view, onCards(view) ? [] : pairs, query);
  showLinks(triple, view, sentences);
  if (view.kind === "leads") showLeads(triple.leads.get(view.feature), sentences[0]);
  return onCards(view) ? pairs : [];
}

function chip({ name }, view) {
  const radio = Object.assign(make("input", ""), { type: "radio", name: "view", value: name, checked: name === view.name });
  return make("label", "", radio, name);
}

function legend(triple, view, pairs) {
  const role = view.decides ? "" : " They did not decide.";
  if (view.kind === "links") return `Sentences with the same tag are each other's best match.${role} The closer story need not have more of them.`;
  if (view.kind === "sentences") return `The sentences that “${view.feature}” rests on.${role} ${meanings.get(view.feature) ?? ""}`;
  if (view.kind === "leads") return `Each of the anchor's sentences leans to the story that it is more like. Together they make the “${view.feature}” bar.${view.decides ? "" : " It did not decide."}`;
  if (view.kind === "plain") return "";
  const rest = triple.shares.get(view.feature) - sum(pairs.map((pair) => pair[3]));
  const where = onCards(view) ? ", marked in the cards below" : "";
  return `The word pairs that count most in “${view.feature}”${where}.${role} The anchor's word comes first. All other words add ${leaning(rest)}.`;
}

function showPairs(pairs) {
  for (const side of ["a", "b"]) {
    const own = pairs.map((pair, n) => [...pair, n]).filter(([of]) => of === side);
    const chips = own.map(([, anchor, candidate, share, n]) => {
      const pair = Object.assign(make("span", "pair", `${anchor} ↔ ${candidate}`), { title: leaning(share), tabIndex: 0 });
      pair.dataset.pairs = n;
      return pair;
    });
    const amount = sum(own.map((pair) => pair[3]));
    fill(`#pairs .${side}`, make("b", "", own.length ? leaning(amount) : `None for ${side.toUpperCase()}`), ...chips);
  }
  $("#pairs").hidden = !pairs.length;
}

// A word is matched once for a whole story, so it is marked wherever it stands.
function pairsIn(text, side, pairs) {
  return pairs.flatMap(([of, anchor, candidate], n) =>
    side === "anchor" || side === of ? found(text, whole(side === of ? candidate : anchor), `for-${of}`, n) : [],
  );
}

function showStories(triple, view, pairs, query) {
  return Object.entries(SIDES).map(([side, title], i) => {
    const { sentences, text, parts } = triple.stories[i];
    const chosen = new Set(view.kind === "sentences" ? parts.get(view.feature) : []);
    const ranges = [...pairsIn(text, side, pairs), ...hitsIn(text, query)];
    const body = new DocumentFragment(); // a long story has more sentences than a call takes arguments
    let end = -1;
    const spans = sentences.map((sentence, n) => {
      const start = end + 1;
      end = start + sentence.length;
      const span = make("span", chosen.has(n) ? "sentence marked" : "sentence", marked(text, ranges, start, end));
      body.append(n ? " " : "", span);
      return span;
    });
    const labelled = triple.label !== null && side === letter(triple.label).toLowerCase();
    fill(`.story.${side} h4`, title, " ", make("small", "", labelled ? "labelled closer" : ""));
    fill(`.story.${side} p`, body);
    return spans;
  });
}

function showLeads(leads, sentences) {
  const most = leads.reduce((size, lead) => Math.max(size, Math.abs(lead)), 1e-9);
  leads.forEach((lead, n) => {
    sentences[n].classList.add("leaning", letter(lead > 0).toLowerCase());
    sentences[n].style.setProperty("--strength", `${(28 * Math.abs(lead)) / most}%`);
    sentences[n].append(make("sup", "tag", leaning(lead)));
  });
}

// Tags tell the links apart where the stories stand one above another, and no line can be drawn.
function showLinks(triple, view, [anchor, ...candidates]) {
  threads = (view.kind === "links" ? ["a", "b"] : []).flatMap((side, i) =>
    triple.links[i].map(([from, to], n) => {
      const path = document.createElementNS($("#threads").namespaceURI, "path");
      const ends = [anchor[from], candidates[i][to]];
      const tag = `${side.toUpperCase()}${n + 1}`;
      path.classList.add(side);
      for (const element of [path, ...ends]) element.dataset.pairs = `${element.dataset.pairs ?? ""} ${tag}`;
      for (const end of ends) Object.assign(end, { tabIndex: 0 }).append(make("sup", `tag ${side}`, tag));
      return { side, ends, path };
    }),
  );
  $("#threads").replaceChildren(...threads.map((thread) => thread.path));
  drawThreads();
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

// Pointing at one end of a pair lights the other.
function light(target) {
  const pairsOf = (element) => element?.dataset.pairs.split(" ").filter(Boolean) ?? [];
  const pointed = pairsOf(target?.closest("[data-pairs]"));
  for (const element of $("#detail").querySelectorAll("[data-pairs]")) {
    element.classList.toggle("lit", pairsOf(element).some((pair) => pointed.includes(pair)));
  }
}

for (const type of ["pointerover", "focusin"]) $("#detail").addEventListener(type, (event) => light(event.target));
for (const type of ["pointerleave", "focusout"]) $("#detail").addEventListener(type, () => light(null));
new ResizeObserver(drawThreads).observe($("#stories"));
