// Pointing, dragging, the wheel and pinching on the map.

const pressed = new Map(); // each finger's or button's last place
let dragged = 0; // pixels since the press

function spotOf({ clientX, clientY }) {
  const { left, top } = canvas.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

// The map's point that was under `from` ends up under `to`.
function move(from, to, factor = 1) {
  const zoom = Math.min(Math.max(view.zoom * factor, 1), DEEPEST), middle = [view.width / 2, view.height / 2];
  const shift = spans().map((span, n) => (from[n] - middle[n] - ((to[n] - middle[n]) * view.zoom) / zoom) / span);
  look(view.x + shift[0], view.y + shift[1], zoom);
}

function storyAt([x, y], reach) {
  const place = projection();
  let nearest;
  for (const story of open ? [open, ...neighboursOf(open).map(({ story }) => story), ...shown] : shown) {
    const spot = place(story), distance = Math.hypot(spot[0] - x, spot[1] - y);
    if (distance < reach) [nearest, reach] = [story, distance];
  }
  return nearest;
}

function hover(spot) {
  const story = storyAt(spot, 10), tip = $("#tip");
  canvas.style.cursor = story ? "pointer" : view.zoom > 1 ? "grab" : "";
  if (story !== pointed[0]) point(story ? [story] : []);
  if (!story) return;
  tip.replaceChildren(make("b", {}, story.title), make("p", { className: "muted" }, gist(story)));
  tip.hidden = false;
  const [x, y] = spot, top = y + tip.offsetHeight + 20 > view.height ? y - tip.offsetHeight - 12 : y + 16;
  Object.assign(tip.style, { left: `${Math.max(0, Math.min(x + 12, view.width - tip.offsetWidth - 4))}px`, top: `${top}px` });
}

$("#map").onpointerdown = (event) => {
  if (event.button) return;
  if (!pressed.size) dragged = 0;
  pressed.set(event.pointerId, spotOf(event));
};
addEventListener("pointermove", (event) => {
  const now = spotOf(event), last = pressed.get(event.pointerId);
  if (!last) return event.target === canvas && event.pointerType === "mouse" && hover(now);
  const other = [...pressed.values()].find((spot) => spot !== last);
  const apart = (one, two) => Math.hypot(one[0] - two[0], one[1] - two[1]);
  dragged += apart(now, last);
  pressed.set(event.pointerId, now);
  if (other) move(other, other, apart(now, other) / (apart(last, other) || 1));
  else move(last, now);
});
for (const type of ["pointerup", "pointercancel"]) addEventListener(type, (event) => pressed.delete(event.pointerId));
$("#map").addEventListener("click", (event) => event.detail && dragged > 6 && event.stopPropagation(), true);
canvas.onpointerleave = () => point([]);
canvas.onclick = (event) => {
  const story = storyAt(spotOf(event), event.pointerType === "touch" ? 22 : 10);
  if (story) openStory(story);
};
$("#map").addEventListener("wheel", (event) => {
  event.preventDefault();
  move(spotOf(event), spotOf(event), Math.exp(-event.deltaY * (event.deltaMode ? 0.06 : event.ctrlKey ? 0.01 : 0.002)));
}, { passive: false });
$("#in").onclick = () => look((open ?? view).x, (open ?? view).y, view.zoom * 2);
$("#out").onclick = () => look(view.x, view.y, view.zoom / 2);
$("#whole").onclick = () => look(0.5, 0.5, 1);
