// All that a reader chooses is kept after the "#", so a reload, a link or the Back button restores it.

let state = new URLSearchParams();
let shown = stories; // those that pass the filters
let terms = []; // the words asked for
let open; // the story
let drawnFor; // the filters that the list and the map were made for
let listScroll = 0;
let typingTimer;

function changed(changes) {
  const next = new URLSearchParams(state);
  for (const [key, values] of Object.entries(changes)) {
    next.delete(key);
    for (const value of [values].flat()) if (value) next.append(key, value);
  }
  return next;
}

// Browsers limit how often the address may change, so typing writes it after a pause, as one step.
function change(changes, { typing = false } = {}) {
  const isNewStep = !typing || (Object.keys(changes)[0] !== history.state?.typing);
  const write = (method) => history[method]({ typing: typing && Object.keys(changes)[0] }, "", `#${state}`);
  clearTimeout(typingTimer);
  if (isNewStep && location.hash.slice(1) !== `${state}`) history.replaceState(null, "", `#${state}`);
  state = changed(changes);
  if (isNewStep) write("pushState");
  else typingTimer = setTimeout(write, 250, "replaceState");
  $("#lost").hidden = true;
  show();
}

// Choosing a filter shows its stories. Taking one away leaves the open story open.
function toggle(key, value) {
  const values = state.getAll(key);
  change(values.includes(value) ? { [key]: values.filter((one) => one !== value) } : { [key]: [...values, value], story: "" });
}

const openStory = (story) => change({ story: story.key });

function show() {
  const before = open, asked = `${changed({ story: "", by: "" })}`, isRefiltered = asked !== drawnFor;
  if (!before) listScroll = $("#panel").scrollTop;
  [open, drawnFor, pointed] = [byKey.get(state.get("story")), asked, []];
  if (isRefiltered) {
    applyFilters();
    arrangeMap();
    showResults();
    listScroll = 0;
  }
  $("#overview").hidden = Boolean(open) || isFiltered();
  $("#results").hidden = Boolean(open) || !isFiltered();
  $("#story").hidden = $("#key").hidden = !open;
  if (open && (isRefiltered || open !== before)) showStory();
  if (open) showNeighbours();
  if (!open || open !== before) $("#panel").scrollTop = open ? 0 : listScroll;
  if (open && open !== before) $("#story").focus({ preventScroll: true });
  const isPanelAway = $("#panel").getBoundingClientRect().top < 0 || (open && $("#panel").offsetTop > $("#chart").offsetTop);
  if (isPanelAway && (isRefiltered || open !== before)) $("#panel").scrollIntoView();
  if (isRefiltered || open !== before) bringIntoView(open ? [open] : shown);
  redraw();
}

function readAddress() {
  clearTimeout(typingTimer);
  const asked = [...new URLSearchParams(location.hash.slice(1))];
  const settings = { story: [...byKey.keys()], by: data.lists, colour: colourings.map(({ key }) => key) };
  const isKnown = ([key, value]) => filters.find(({ keys }) => keys.includes(key))?.knows(value) ?? (Object.hasOwn(settings, key) && settings[key].includes(value));
  state = new URLSearchParams(asked.filter(isKnown));
  $("#lost").hidden = asked.every(isKnown);
  show();
}

addEventListener("popstate", readAddress);
addEventListener("keydown", (event) => event.key === "Escape" && open && change({ story: "" }));
readAddress();
