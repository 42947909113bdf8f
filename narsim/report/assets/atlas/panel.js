// Beside the map: the groups, the stories that pass the filters, or the open story.

const PAGE = 50; // rows added at a time
const muted = (...text) => make("p", { className: "muted" }, ...text);
const traitsOf = (group, count) => group.traits.slice(0, count).map(([trait, part]) => `${trait} ${Math.round(100 * part)}%`).join(" · ");

function chip(filter, value, ...before) {
  const ariaPressed = state.getAll(filter.key).includes(value);
  return make("button", { className: "chip", ariaPressed, onclick: () => toggle(filter.key, value) }, ...before, filter.spell(value));
}

function linkTo(story, words = []) {
  const link = make("a", { className: "name", href: `#${changed({ story: story.key })}` }, withMarks(story.title, words));
  link.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    openStory(story);
  };
  return link;
}

function row(some, name, aside, ...below) {
  const line = make("div", { className: "line" }, name, aside && make("span", { className: "muted" }, aside));
  return make("li", { onmouseenter: () => point(some), onmouseleave: () => point([]) }, line, ...below);
}

$("#groups").append(...groups.map((group) => {
  const name = make("button", { className: "link name", onclick: () => toggle("group", group.name) }, swatch(group.colour), group.name);
  return row(group.stories, name, counted(group.stories.length, "story", "stories"), muted(traitsOf(group, 3)));
}));

function listMore() {
  const next = shown.slice($("#list").children.length, $("#list").children.length + PAGE);
  $("#list").append(...next.map((story) => {
    const group = state.getAll("group").length !== 1 && story.group.name;
    return row([story], linkTo(story, terms), group, make("p", {}, withMarks(gist(story, terms), terms)));
  }));
  $("#more").hidden = $("#list").children.length === shown.length;
}
$("#more").onclick = listMore;

function showResults() {
  const [group, second] = groups.filter(({ name }) => state.getAll("group").includes(name)), isOne = group && !second;
  const advice = terms.length ? "Only whole words count. End one with * to find the words that start with it." : "Take a filter away.";
  $("#results h2").textContent = !shown.length ? "No story matches" : isOne ? group.name : counted(shown.length, "story", "stories");
  $("#results p").textContent = !shown.length ? advice : isOne ? `Of its ${counted(group.stories.length, "story", "stories")}: ${traitsOf(group, 5)}` : "";
  $("#list").replaceChildren();
  listMore();
}

function facts(entries, className = "") {
  const filled = entries.filter(([, values]) => values.length);
  const pairs = filled.flatMap(([name, values]) => [make("dt", {}, name), make("dd", { className: "tags" }, ...values)]);
  return filled.length && make("dl", { className }, ...pairs);
}

function cellOf(column, value) {
  if (column.kind === "choice") return chip(column.filter, value);
  if (isLink(value)) return make("a", { href: value, target: "_blank", rel: "noreferrer" }, value);
  return make("span", {}, withMarks(value, terms));
}

function cardOf({ card }) {
  const line = (name) => [capital(name), card[name] ? [make("span", {}, withMarks(capital(card[name]), terms))] : []];
  const tags = [["Ending", card.ending ? [chip(endingFilter, card.ending)] : []], ["Motifs", card.motifs.map((motif) => chip(motifFilter, motif))]];
  return facts([...["theme", "course", "outcome"].map(line), ...tags], "card");
}

function showNeighbours() {
  const name = listName(), found = neighboursOf(open);
  const tabs = data.lists.map((list) => make("button", { ariaPressed: list === name, onclick: () => change({ by: list === data.lists[0] ? "" : list }) }, capital(list)));
  const rows = found.map((neighbour) => {
    const { story, tenths } = neighbour;
    const standing = tenths !== null && `closer than ${share(tenths)}`;
    return row([story], linkTo(story), standing, ...reason(open, neighbour));
  });
  const [{ tenths, sentences }] = found, hadFocus = $("#nearest .tabs")?.contains(document.activeElement);
  const notes = [
    tenths !== null && tenths < 10 * data.close && `Nothing here matches well: a close match passes ${data.close}%.`,
    tenths !== null && "Each percentage is the share of unrelated pairs of stories that are less alike.",
    data.rough.includes(name) && `The ${name} is found by word lists, which is rough.`,
    sentences.length && `The closest ${name === "outcome" ? "closing " : ""}sentences are quoted as an illustration.`,
  ];
  const heading = make("div", { className: "line" }, make("h3", {}, "Nearest stories"), make("div", { className: "tabs" }, ...tabs));
  $("#nearest").replaceChildren(heading, muted(notes.filter(Boolean).join(" ")), make("ol", { className: "rows" }, ...rows));
  $("#nearest").scrollTop = 0;
  if (hadFocus) tabs[data.lists.indexOf(name)].focus();
}

function showStory() {
  const back = `← ${isFiltered() ? `The ${counted(shown.length, "match", "matches")}` : "All groups"}`;
  const text = make("p", { className: open.card?.theme || open.text.length > 1200 ? "text short" : "text" }, withMarks(open.text, terms));
  const unfold = make("button", { className: "link", onclick: () => (text.classList.remove("short"), unfold.remove()) }, "Read the whole story");
  const copies = stories.filter((story) => story.original === open.original && story !== open);
  const columns = data.columns.map((column) => [capital(column.name), column.cells[open.position].filter((value) => value !== open.title).map((value) => cellOf(column, value))]);
  const about = [
    make("div", { className: "line" }, make("button", { id: "back", className: "link", onclick: () => change({ story: "" }) }, back), chip(groupFilter, open.group.name, swatch(open.group.colour))),
    make("h2", {}, withMarks(open.title, terms), open.key !== open.title && make("span", { className: "muted" }, ` · ${open.key}`)),
    text,
    unfold,
    open.card && cardOf(open),
    facts([...columns, ["Same text", copies.map((story) => linkTo(story))]]),
  ];
  $("#story").replaceChildren(make("section", {}, ...about), make("section", { id: "nearest" }));
  if (text.scrollHeight <= text.clientHeight + 2 || text.querySelector("mark")) unfold.click();
}
