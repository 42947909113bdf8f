// The list of triples: filters, sorting and keys. It follows detail.js in one module.
// Only one page of the list is ever in the document, which keeps large files quick.

const PAGE = 10;
const UNCERTAIN = 0.6;
const controls = $("#controls").elements;
const subsets = data.subsets.map(([, positions]) => new Set(positions));
const labelled = triples.some((triple) => triple.outcome);
const scored = triples.some((triple) => triple.confidence);
const deciders = [...new Set(triples.map((triple) => triple.decidedBy).filter(Boolean))];
const sorts = [
  ["file order", () => 0],
  scored && ["least confident first", (t) => t.confidence],
  scored && ["most confident first", (t) => -t.confidence],
  labelled && ["worst mistakes first", (t) => (t.outcome === "wrong" ? -1 : 1) * (t.confidence ?? 1)],
  ...[...features].map((name) => [`largest ${name} first`, (t) => -Math.abs(t.shares.get(name) ?? 0)]),
].filter(Boolean);
let matches = [];
let current = 0;

function searchable(triple) {
  const sentences = triple.stories.flatMap((story) => story.sentences);
  return (triple.text ??= [triple.name, ...sentences].join(" ").toLowerCase());
}

function refilter() {
  const [outcome, sureness, decidedBy, group] = ["outcome", "sureness", "decidedBy", "group"].map((name) => controls[name].value);
  const words = controls.search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const key = sorts[controls.sort.value][1];
  matches = triples.filter(
    (triple) =>
      (!outcome || triple.outcome === outcome) &&
      (!sureness || triple.confidence < UNCERTAIN === (sureness === "uncertain")) &&
      (!decidedBy || triple.decidedBy === deciders[decidedBy]) &&
      (!group || subsets[group].has(triple.position)) &&
      words.every((word) => searchable(triple).includes(word)),
  );
  matches.sort((one, other) => key(one) - key(other));
  select(0);
}

function select(index) {
  current = Math.max(0, Math.min(index, matches.length - 1));
  const first = current - (current % PAGE);
  const page = matches.slice(first, first + PAGE);
  const [from, to, count] = [first + 1, first + page.length, matches.length].map((n) => n.toLocaleString("en"));
  $("#list").replaceChildren(...page.map((triple, n) => option(triple, first + n)));
  $("#list").setAttribute("aria-activedescendant", page.length ? `option-${current}` : "");
  $("#count").textContent = page.length ? `${from}–${to} of ${count}` : "0 triples";
  $("#earlier").ariaDisabled = first === 0;
  $("#later").ariaDisabled = first + PAGE >= matches.length;
  showTriple(matches[current]);
}

function option(triple, index) {
  const side = letter(triple.answer);
  const verdict = make("span", "", make("b", side.toLowerCase(), side), triple.confidence ? ` ${percent(triple.confidence)} ` : " ");
  if (triple.outcome) {
    const mark = make("span", triple.outcome, triple.outcome === "right" ? "✓" : "✗");
    verdict.append(Object.assign(mark, { role: "img", ariaLabel: triple.outcome }));
  }
  const opening = triple.stories[0].sentences[0].slice(0, 80);
  return Object.assign(make("li", "", make("span", "", triple.name), verdict, make("span", "muted", opening)), {
    id: `option-${index}`,
    role: "option",
    ariaSelected: index === current,
    ariaPosInSet: index + 1,
    ariaSetSize: matches.length,
    onclick: () => select(index),
  });
}

function offer(name, labels) {
  labels.forEach((label, index) => controls[name].add(new Option(label, index)));
  controls[name].parentElement.hidden = !labels.length;
}

offer("decidedBy", deciders);
offer("group", data.subsets.map(([name]) => name));
offer("sort", sorts.map(([name]) => name));
controls.outcome.parentElement.hidden = !labelled;
controls.sureness.parentElement.hidden = !scored;

$("#controls").addEventListener("input", refilter);
$("#controls").addEventListener("submit", (event) => {
  event.preventDefault();
  $("#list").focus();
});
for (const [button, step] of [[$("#earlier"), -PAGE], [$("#later"), PAGE]]) {
  button.addEventListener("click", () => button.ariaDisabled === "true" || select(current - (current % PAGE) + step));
}
$("#browser").tabIndex = -1;
$("#browser").addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("#controls")) return;
  const inList = { ArrowDown: 1, ArrowUp: -1, PageDown: PAGE, PageUp: -PAGE, End: Infinity, Home: -Infinity };
  const step = { j: 1, k: -1, ...(event.target === $("#list") && inList) }[event.key];
  if (!step) return;
  event.preventDefault();
  $("#list").focus({ preventScroll: true });
  select(current + step);
  $("#list [aria-selected=true]")?.scrollIntoView({ block: "nearest" });
});
refilter();
