// The list of triples, with its filters, sorts and keys.
// Only one page of the list is ever in the document, which keeps large files quick.

const PAGE = 10;
const UNCERTAIN = 0.6;
const FILTERS = ["search", "verdict", "confidence", "by", "group"];
const controls = $("#controls").elements;
const subsets = new Map(data.subsets.map(([name, positions]) => [name, new Set(positions)]));
const labelled = triples.some((triple) => triple.outcome);
const scored = triples.some((triple) => triple.confidence);
const sorts = new Map(
  [
    scored && ["least confident first", (t) => t.confidence],
    scored && ["most confident first", (t) => -t.confidence],
    labelled && ["worst mistakes first", (t) => (t.outcome === "wrong" ? -1 : 1) * (t.confidence ?? 1)],
    ...[...features].map((name) => [`largest ${name} first`, (t) => -Math.abs(t.shares.get(name) ?? 0)]),
  ].filter(Boolean),
);
let query = parseQuery("");
let matches = [];
let open = triples[0]; // it outlasts a filter that matches nothing
let first = 0; // of the matches on the list's page

// The open triple stays open while it matches, unless `jump` lets a search name another.
function refilter({ jump = false } = {}) {
  const [search, verdict, confidence, by, group] = FILTERS.map((name) => controls[name].value);
  const key = sorts.get(controls.sort.value) ?? (() => 0);
  query = parseQuery(search);
  const ranks = triples.map((triple) => rank(triple, query));
  matches = triples.filter(
    (triple) =>
      ranks[triple.position] < RANKS.none &&
      (!verdict || triple.outcome === verdict) &&
      (!confidence || triple.confidence < UNCERTAIN === (confidence === "uncertain")) &&
      (!by || triple.decidedBy === by) &&
      (!group || subsets.get(group).has(triple.position)),
  );
  matches.sort((one, other) => ranks[one.position] - ranks[other.position] || key(one) - key(other));
  $("#clear").ariaDisabled = !FILTERS.some((name) => controls[name].value);
  const isNamed = jump && ranks[matches[0]?.position] <= RANKS.number;
  select(isNamed ? 0 : matches.indexOf(open));
}

function select(index) {
  const current = Math.max(0, Math.min(index, matches.length - 1));
  open = matches[current] ?? open;
  $("#lost").hidden = true;
  $("#previous").ariaDisabled = current === 0;
  $("#next").ariaDisabled = current === matches.length - 1;
  showPage(current - (current % PAGE));
  showTriple(matches[current], query);
}

function showPage(from) {
  first = from;
  const page = matches.slice(first, first + PAGE);
  const [start, end, count] = [first + 1, first + page.length, matches.length].map((n) => n.toLocaleString("en"));
  $("#list").replaceChildren(...page.map((triple, n) => option(triple, first + n)));
  $("#list").setAttribute("aria-activedescendant", $("#list [aria-selected=true]")?.id ?? "");
  $("#count").textContent = page.length ? `${start}–${end} of ${count}` : "0 triples";
  $("#earlier").ariaDisabled = first === 0;
  $("#later").ariaDisabled = first + PAGE >= matches.length;
}

// From the open triple, or into the list's page if the reader has turned away from it.
function step(by) {
  const at = matches.indexOf(open);
  select((at >= first && at < first + PAGE) || Math.abs(by) > 1 ? at + by : first);
  reveal();
}

// Scrolls only if the verdict or its bars are off the screen. The filters stay on it if there is room.
function reveal() {
  const bottom = () => $($("#shares").hidden ? "#why" : "#shares").getBoundingClientRect().bottom;
  if ($("#verdict").getBoundingClientRect().top >= 0 && bottom() <= innerHeight) return;
  $("#browser").scrollIntoView();
  if (bottom() > innerHeight) $("#detail").scrollIntoView();
}

function option(triple, index) {
  const side = letter(triple.answer);
  const verdict = make("span", "", make("b", side.toLowerCase(), side), triple.confidence ? ` ${percent(triple.confidence)} ` : " ");
  if (triple.outcome) {
    const mark = make("span", triple.outcome, triple.outcome === "right" ? "✓" : "✗");
    verdict.append(Object.assign(mark, { role: "img", ariaLabel: triple.outcome }));
  }
  const name = make("span", "name", marked(triple.name, hitsIn(triple.name, query)));
  return Object.assign(make("li", "", name, verdict, excerpt(triple)), {
    id: `option-${index}`,
    role: "option",
    ariaSelected: triple === open,
    ariaPosInSet: index + 1,
    ariaSetSize: matches.length,
    onclick: () => {
      select(index);
      reveal();
    },
  });
}

// The words around the first hit, or else the anchor's opening.
function excerpt(triple) {
  const texts = triple.stories.map(({ text }) => [text, hitsIn(text, query)]);
  const [text, hits] = texts.find(([, some]) => some.length) ?? texts[0];
  const at = hits[0]?.from ?? 0;
  const start = at < 16 ? 0 : Math.min(at, text.indexOf(" ", at - 14) + 1 || at);
  return make("span", "muted", start ? "…" : "", marked(text, hits, start, Math.min(text.length, start + 80)));
}

function offer(name, labels, least = 1) {
  for (const label of labels) controls[name].add(new Option(label, label));
  controls[name].parentElement.hidden = labels.length < least;
}

function onPress(selector, act) {
  $(selector).addEventListener("click", () => $(selector).ariaDisabled === "true" || act());
}

offer("by", [...new Set(triples.map((triple) => triple.decidedBy).filter(Boolean))], 2);
offer("group", [...subsets.keys()]);
offer("sort", [...sorts.keys()]);
controls.verdict.parentElement.hidden = !labelled;
controls.confidence.parentElement.hidden = !scored;

$("#controls").addEventListener("input", ({ target }) => {
  refilter({ jump: target === controls.search });
  showPage(0);
});
$("#controls").addEventListener("submit", (event) => {
  event.preventDefault();
  $("#list").focus();
});
$("#views").addEventListener("input", ({ target }) => {
  chosenView = target.value;
  showTriple(open, query);
  $("#views :checked").focus();
});
onPress("#clear", () => {
  for (const name of FILTERS) controls[name].value = "";
  refilter();
});
onPress("#earlier", () => showPage(first - PAGE));
onPress("#later", () => showPage(first + PAGE));
onPress("#previous", () => select(matches.indexOf(open) - 1));
onPress("#next", () => select(matches.indexOf(open) + 1));
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target === controls.search) return;
  const inList = { ArrowDown: 1, ArrowUp: -1, PageDown: PAGE, PageUp: -PAGE, End: Infinity, Home: -Infinity };
  const by = { j: 1, k: -1, ...(event.target === $("#list") && inList) }[event.key];
  if (!by) return;
  event.preventDefault();
  $("#list").focus({ preventScroll: true });
  step(by);
});
