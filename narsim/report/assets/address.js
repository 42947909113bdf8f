// The open triple, the filters, the sort and the view are kept after the "#", so a reload or a link restores them.

const KEPT = [...FILTERS, "sort"];
let written = ""; // the address of what is shown

// An id survives a new order of the rows. A triple without one of its own goes by its number.
function address() {
  const hasOwnId = open.id !== null && triples.every((triple) => triple === open || triple.id !== open.id);
  const place = hasOwnId ? ["id", open.id] : ["triple", open.position + 1];
  const settings = [...KEPT.map((name) => [name, controls[name].value]), ["show", chosenView]];
  return `#${new URLSearchParams([place, ...settings.filter(([, value]) => value)])}`;
}

function writeAddress() {
  if (written === address()) return;
  written = address();
  history.replaceState(null, "", written);
}

function readAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const names = asked.has("id") || asked.has("triple");
  const named = asked.has("id") ? triples.find(({ id }) => id === asked.get("id")) : triples[asked.get("triple") - 1];
  for (const name of KEPT) {
    controls[name].value = asked.get(name) ?? "";
    if (controls[name].selectedIndex < 0) controls[name].value = "";
  }
  chosenView = asked.get("show") ?? "";
  open = named;
  refilter();
  open ??= triples[0];
  $("#lost").hidden = !names || Boolean(named);
  written = address();
  if (isOurs()) requestAnimationFrame(reveal);
}

const isOurs = () => location.hash.includes("="); // else it names a section of the page

// Browsers limit how often the address may change, so a held key writes it on release.
for (const type of ["click", "input", "keyup"]) document.addEventListener(type, writeAddress);
document.addEventListener("keydown", (event) => event.repeat || writeAddress());
addEventListener("hashchange", () => isOurs() && readAddress());
for (const link of document.querySelectorAll("nav a")) {
  link.addEventListener("click", (event) => {
    if (!isOurs()) return;
    event.preventDefault();
    document.getElementById(link.hash.slice(1)).scrollIntoView();
  });
}
if (triples.length) readAddress();
