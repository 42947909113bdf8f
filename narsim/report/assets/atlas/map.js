// The map: dots on one canvas, redrawn at most once a frame, under a button for each group's name.

const PALETTE = ["#3f7fbf", "#e08a2e", "#3d9c62", "#d1504f", "#8f6bc1", "#27a7b3", "#d46fae", "#a3a32b", "#9a6a4b", "#6c7fe0", "#e0b400", "#7d8a96"];
const ENDING_COLOURS = { happy: PALETTE[2], tragic: PALETTE[3], bittersweet: PALETTE[1], justice: PALETTE[0], open: "#aab3bc" };
const MARGIN = 16, DEEPEST = 60, MOST_TITLES = 60;
const SMALLEST_DISC = 2; // a smaller dot is a square of whole pixels, which is far quicker to draw
const canvas = $("canvas"), pen = canvas.getContext("2d");
const view = { x: 0.5, y: 0.5, zoom: 1, width: 0, height: 0 }; // x and y are the map's point at the middle
let layers = []; // [colour, stories], the filtered-out first
let anchors = []; // [group, the story that its name sits on]
let pointed = []; // the stories under the pointer, on the map or in a list
let isDrawPending = false;

// The map may stretch a little to fill its box, as distances on it are only rough.
function spans() {
  const [width, height] = [view.width, view.height].map((side) => Math.max(side - 2 * MARGIN, 1));
  return [Math.min(width, 1.6 * height) * view.zoom, Math.min(height, 1.6 * width) * view.zoom];
}

function projection() {
  const [across, down] = spans();
  return ({ x, y }) => [view.width / 2 + (x - view.x) * across, view.height / 2 + (y - view.y) * down];
}

const isInView = ([x, y], edge = 0) => x > edge && y > edge && x < view.width - edge && y < view.height - edge;

function look(x, y, zoom) {
  view.zoom = Math.min(Math.max(zoom, 1), DEEPEST);
  const reach = 0.5 / view.zoom;
  [view.x, view.y] = [x, y].map((value) => Math.min(Math.max(value, reach), 1 - reach));
  $("#map").classList.toggle("zoomed", view.zoom > 1);
  $("#tip").hidden = true;
  redraw();
}

function bringIntoView(some) {
  const place = projection();
  if (!view.width || some.some((story) => isInView(place(story), 10))) return;
  if (some.length === 1) look(some[0].x, some[0].y, view.zoom);
  else look(0.5, 0.5, 1);
}

function middleOf(some) {
  const median = (axis) => Float64Array.from(some, (story) => story[axis]).sort()[some.length >> 1];
  const [x, y] = [median("x"), median("y")], distance = (story) => (story.x - x) ** 2 + (story.y - y) ** 2;
  return some.reduce((best, story) => (distance(story) < distance(best) ? story : best));
}

// Colours recur, so each group takes the one that is farthest from it so far.
for (const group of groups) {
  const own = (group.middle = middleOf(group.stories));
  const gap = (colour) => Math.min(9, ...groups.filter((other) => other.colour === colour).map(({ middle }) => Math.hypot(middle.x - own.x, middle.y - own.y)));
  group.colour = PALETTE.reduce((best, colour) => (gap(colour) > gap(best) ? colour : best));
  group.label = make("button", { onclick: () => toggle("group", group.name) }, group.name.replace(", ", ",\n"));
  group.label.onpointerenter = () => point([]);
  $("#labels").append(group.label);
}

const colourings = filters.filter(({ values, cells, key }) => key === "group" || (values?.length <= PALETTE.length && key !== "motif" && cells.every((cell) => cell.length === 1)));
$("#colour").append(...colourings.map(({ name, key }) => new Option(name, key)));
$("#colour").onchange = () => change({ colour: $("#colour").value === "group" ? "" : $("#colour").value });
$("#colouring").hidden = colourings.length < 2;

function grouped(some, keyOf) {
  const found = new Map();
  for (const story of some) found.get(keyOf(story))?.push(story) ?? found.set(keyOf(story), [story]);
  return [...found];
}

function arrangeMap() {
  const by = colourings.find(({ key }) => key === state.get("colour")) ?? groupFilter, passing = new Set(shown);
  const tint = (value) => (by === endingFilter && ENDING_COLOURS[value]) || PALETTE[by.values.indexOf(value)];
  const coloured = grouped(shown, (story) => (by === groupFilter ? story.group.colour : tint(by.cells[story.position][0])));
  const byCount = (one, other) => other[1].length - one[1].length;
  layers = [[null, stories.filter((story) => !passing.has(story))], ...coloured.sort(byCount)];
  anchors = grouped(shown, (story) => story.group).sort(byCount).map(([group, own]) => [group, own.length < 20 ? group.middle : middleOf(own)]);
  $("#colour").value = by.key;
  $("#legend").hidden = by === groupFilter;
  $("#legend").replaceChildren(...(by === groupFilter ? [] : by.values.map((value) => chip(by, value, swatch(tint(value))))));
}

function point(some) {
  pointed = some;
  if (!some.length) $("#tip").hidden = true;
  redraw();
}

function redraw() {
  if (!isDrawPending) requestAnimationFrame(draw);
  isDrawPending = true;
}

function draw() {
  isDrawPending = false;
  const style = getComputedStyle(canvas), [ink, card, faint] = ["--ink", "--card", "--faint"].map((name) => style.getPropertyValue(name));
  const place = projection(), room = (count) => Math.sqrt((view.width * view.height) / count) * view.zoom ** 0.6;
  const size = (count) => Math.min(Math.max(room(count) / 5.5, 1.1), 4.5), radius = size(Math.sqrt(stories.length * shown.length));
  const taken = []; // the boxes that text must keep out of

  function dots(some, radius, fill, outline) {
    Object.assign(pen, { fillStyle: fill, strokeStyle: outline ?? fill, lineWidth: 1.5 });
    const grain = devicePixelRatio, side = Math.round(2 * radius * grain) / grain;
    for (const story of some) {
      const [x, y] = place(story);
      if (!isInView([x, y], -10)) continue;
      if (radius < SMALLEST_DISC) {
        pen.fillRect(Math.round((x - radius) * grain) / grain, Math.round((y - radius) * grain) / grain, side, side);
        continue;
      }
      pen.beginPath();
      pen.arc(x, y, radius, 0, 2 * Math.PI);
      pen.fill();
      if (outline) pen.stroke();
    }
  }

  function claim(x, y, width, height) {
    const isFree = taken.every((box) => x > box.x + box.width || box.x > x + width || y > box.y + box.height || box.y > y + height);
    return isFree && taken.push({ x, y, width, height });
  }

  function title(story) {
    if (!isInView(place(story))) return;
    const [x, y] = place(story), text = story.title.length > 32 ? `${story.title.slice(0, 30)}…` : story.title;
    const { width } = pen.measureText(text), sides = [x + 10, x - width - 10].filter((left) => left > 0 && left + width < view.width);
    const left = sides.find((left) => claim(left, y - 7, width, 14));
    if (left === undefined) return;
    Object.assign(pen, { fillStyle: ink, strokeStyle: card, lineWidth: 4, lineJoin: "round" });
    pen.strokeText(text, left, y + 4);
    pen.fillText(text, left, y + 4);
  }

  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, view.width, view.height);
  for (const [colour, some] of layers) dots(some, colour ? radius : size(stories.length), colour ?? faint);
  const near = open ? neighboursOf(open).map(({ story }) => story) : [];
  if (open) {
    Object.assign(pen, { strokeStyle: ink, lineWidth: 1, globalAlpha: 0.55 });
    pen.beginPath();
    for (const story of near) pen.moveTo(...place(open)), pen.lineTo(...place(story));
    pen.stroke();
    pen.globalAlpha = 1;
    dots(near, 4, card, ink);
    dots([open], 7, ink, card);
  }
  dots(pointed, pointed.length > 1 ? radius : radius + 3, ink, pointed.length > 1 ? null : card);

  const visible = shown.filter((story) => isInView(place(story)));
  pen.font = `12px ${style.fontFamily}`;
  const areSpared = visible.length <= MOST_TITLES * (isFiltered() ? 3 : 1); // no text may cover them
  const marked = open ? [open, ...near] : [];
  for (const [x, y] of [...marked, ...(areSpared ? visible : [])].map(place)) taken.push({ x: x - 4, y: y - 4, width: 8, height: 8 });
  const spots = new Map();
  for (const [group, anchor] of anchors) {
    const [x, y] = place(anchor), [width, height] = group.box ?? [0, 0];
    const left = Math.min(Math.max(x - width / 2, 2), view.width - width - 2);
    const shifts = [0, -0.7, 0.7, ...(areSpared ? [-1.3, 1.3, -2, 2, -3, 3] : [])];
    const tops = shifts.map((shift) => Math.min(Math.max(y + (shift - 0.5) * height, 0), view.height - height));
    const top = isInView([x, y]) ? tops.find((top) => claim(left, top, width, height)) : undefined;
    if (top !== undefined) spots.set(group, `translate(${Math.round(left)}px, ${Math.round(top)}px)`);
  }
  if (visible.length <= MOST_TITLES) new Set([...marked, ...visible]).forEach(title);
  for (const group of groups) Object.assign(group.label.style, { visibility: spots.has(group) ? "" : "hidden", transform: spots.get(group) ?? "" });
}

new ResizeObserver(([{ contentRect: { width, height } }]) => {
  Object.assign(view, { width, height });
  Object.assign(canvas, { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) });
  for (const group of groups) group.box = [group.label.offsetWidth, group.label.offsetHeight];
  if (open) bringIntoView([open]);
  draw();
}).observe($("#map"));
matchMedia("(prefers-color-scheme: dark)").onchange = redraw;
