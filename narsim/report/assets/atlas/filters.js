// The filters. Each keeps its values in `state` under its key, and gives a test for the stories.

const NO_VALUE = "(none)";
const COUNTED = 300; // a longer list of choices is not counted anew on each change

// A story passes with any one of the chosen values, or with all of them where `needsAll`.
function choice(key, name, valuesOf, { needsAll = false, spell = (value) => value } = {}) {
  const cells = stories.map((story) => valuesOf(story)).map((cell) => (cell.length || needsAll ? cell : [NO_VALUE]));
  const values = [...new Set(cells.flat())].sort(alphabetical);
  const options = values.map((value) => new Option(spell(value), value));
  const control = make("select", { ariaLabel: name }, new Option(`${name}…`, ""), ...options);
  control.onchange = () => toggle(key, control.value);
  control.onkeydown = (event) => { // else the key would choose a value unseen
    if (!control.showPicker || event.ctrlKey || event.metaKey || !/^(Arrow.*|\S)$/.test(event.key)) return;
    event.preventDefault();
    control.showPicker();
  };
  return {
    name, control, cells, values, key, spell, keys: [key],
    knows: (value) => values.includes(value),
    label: (_, value) => `${name}: ${spell(value)}`,
    test() {
      const chosen = state.getAll(key);
      return chosen.length && ((story) => chosen[needsAll ? "every" : "some"]((value) => cells[story.position].includes(value)));
    },
    show(passingOthers) {
      control.value = "";
      if (values.length > COUNTED) return;
      const counts = new Map(), chosen = state.getAll(key);
      for (const story of needsAll ? shown : passingOthers) {
        for (const value of cells[story.position]) counts.set(value, (counts.get(value) ?? 0) + 1);
      }
      values.forEach((value, n) => {
        options[n].text = `${chosen.includes(value) ? "✓ " : ""}${spell(value)} (${(counts.get(value) ?? 0).toLocaleString("en")})`;
        options[n].disabled = !counts.has(value) && !chosen.includes(value);
      });
    },
  };
}

function field(key, properties) {
  const input = make("input", properties);
  input.oninput = () => change({ [key]: input.value, story: "" }, { typing: true });
  input.show = () => input.value === (state.get(key) ?? "") || (input.value = state.get(key) ?? "");
  return input;
}

function range({ name, kind, cells }) {
  const read = kind === "date" ? Date.parse : Number, keys = [`from.${name}`, `to.${name}`];
  const numbers = cells.map((cell) => cell.map((value) => read(value)));
  const sorted = numbers.flat().filter(Number.isFinite).sort((one, other) => one - other);
  const inputs = ["from", "to"].map((side, n) => field(keys[n], { type: kind, step: "any", ariaLabel: `${name} ${side}`, placeholder: sorted.at(-n) }));
  return {
    name, keys,
    control: make("span", { className: "range" }, capital(name), inputs[0], "to", inputs[1]),
    knows: (value) => Number.isFinite(read(value)),
    label: (key, value) => `${capital(name)}: ${key === keys[0] ? "from" : "up to"} ${value}`,
    test() {
      const [from, to] = keys.map((key, n) => (state.has(key) ? read(state.get(key)) : [-Infinity, Infinity][n]));
      return keys.some((key) => state.has(key)) && ((story) => numbers[story.position].some((number) => number >= from && number <= to));
    },
    show: () => inputs.forEach((input) => input.show()),
  };
}

function contains({ name, cells }) {
  const key = `in.${name}`, control = field(key, { type: "search", ariaLabel: `${name} contains`, placeholder: `${capital(name)} contains…` });
  control.hidden = cells.flat().every(isLink);
  let texts;
  return {
    name, control, keys: [key], show: control.show,
    knows: () => true,
    label: (_, value) => `${capital(name)} contains: ${value}`,
    test() {
      if (!state.has(key)) return false;
      const part = plain(state.get(key));
      texts ??= cells.map((cell) => plain(cell.join("\n")));
      return (story) => texts[story.position].includes(part);
    },
  };
}

const wordFilter = {
  keys: ["q"],
  knows: () => true,
  label: (_, value) => `Words: ${value}`,
  test: () => terms.length && ((story) => holds(searchable(story), terms)),
  show: () => $("#words").value === (state.get("q") ?? "") || ($("#words").value = state.get("q") ?? ""),
};
$("#words").oninput = () => change({ q: $("#words").value, story: "" }, { typing: true });
$("#words").onkeydown = (event) => event.key === "Enter" && isFiltered() && shown.length && openStory(shown[0]);

const groupFilter = choice("group", "Group", (story) => [story.group.name]);
const motifFilter = choice("motif", "Motif", (story) => story.card?.motifs ?? [], { needsAll: true, spell: spoken });
const endingFilter = choice("ending", "Ending", (story) => (story.card?.ending ? [story.card.ending] : []));
const builtIn = [groupFilter, motifFilter, endingFilter].filter(({ values }) => values.some((value) => value !== NO_VALUE));
for (const column of data.columns) {
  const name = capital(column.name), label = builtIn.some((filter) => filter.name === name) ? `${name} (file)` : name;
  if (column.kind === "choice") column.filter = choice(`is.${column.name}`, label, (story) => column.cells[story.position]);
  else column.filter = column.kind === "text" ? contains(column) : range(column);
}
const filters = [wordFilter, ...builtIn, ...data.columns.map((column) => column.filter)];
const filterKeys = filters.flatMap((filter) => filter.keys);
const isFiltered = () => filterKeys.some((key) => state.has(key));
$("#filters").append(...filters.slice(1).map((filter) => filter.control));
$("#fold").onclick = () => ($("#fold").ariaExpanded = $("#fold").ariaExpanded === "false");
$("#clear").onclick = () => change(Object.fromEntries(filterKeys.map((key) => [key, ""])));

// Sets `shown`, with the stories whose title has the words first, and brings the controls up to date.
function applyFilters() {
  terms = parseWords(state.get("q") ?? "");
  const tests = filters.map((filter) => [filter, filter.test()]).filter(([, test]) => test);
  const failed = stories.map((story) => tests.filter(([, test]) => !test(story)).map(([filter]) => filter));
  shown = stories.filter((story) => !failed[story.position].length);
  for (const filter of filters) filter.show(stories.filter((story) => failed[story.position].every((one) => one === filter)));
  if (terms.length) {
    const asked = plain(state.get("q")).replaceAll('"', "").trim();
    for (const story of shown) {
      const names = (story.names ??= [plain(story.key), plain(story.title)]);
      story.rank = names.includes(asked) ? 0 : holds(names.join("\n"), terms) ? 1 : 2;
    }
    shown.sort((one, other) => one.rank - other.rank);
  }

  const chips = filters.flatMap((filter) => filter.keys.flatMap((key) => state.getAll(key).map((value) => {
    const label = filter.label(key, value);
    return make("button", { className: "chip", ariaLabel: `Remove ${label}`, onclick: () => toggle(key, value) }, `${label} ×`);
  })));
  $("#chips").replaceChildren(...chips);
  $("#clear").hidden = !chips.length;
  $("#count").textContent = `${chips.length ? `${shown.length.toLocaleString("en")} of ` : ""}${counted(stories.length, "story", "stories")}`;
}
