// The mouse, fingers and keys.

/** The bar at this point of the canvas. One that is too thin to hit counts from two pixels away. */
function barAt(x, y) {
  if (x < time.first || y < rows.first || y > rows.first + rows.pixels) return undefined;
  const row = rows.value(y);
  const within = (reach) => {
    const [from, until] = [time.value(x - reach), time.value(x + reach)];
    return bars.find((bar) => bar.start <= until && bar.end >= from && bar.pieces.some(([top, bottom]) => top <= row && row < bottom));
  };
  return within(0) ?? within(2);
}

function point(event) {
  const [bar, tip] = [barAt(event.offsetX, event.offsetY), byId("tip")];
  tip.hidden = !bar;
  if (!bar) return;
  tip.textContent = `${jobs[bar.job].name}: ${moment(bar.start)} to ${moment(bar.end)}`;
  Object.assign(tip.style, { left: `${event.clientX + 12}px`, top: `${event.clientY + 16}px` });
}

/** Where the pointer was last while it is down, and how far it has gone. */
let drag = null;

canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  drag = { x: event.clientX, y: event.clientY, distance: 0 };
};
canvas.onpointermove = (event) => {
  if (!drag) return point(event);
  const [across, down] = [drag.x - event.clientX, drag.y - event.clientY];
  drag = { x: event.clientX, y: event.clientY, distance: drag.distance + Math.hypot(across, down) };
  time.move(across);
  rows.move(down);
  byId("tip").hidden = true;
  redraw();
};
canvas.onpointerup = (event) => {
  if (drag?.distance < 4) {
    const bar = barAt(event.offsetX, event.offsetY);
    choose(bar?.job, bar);
  }
  drag = null;
};
canvas.onpointercancel = canvas.onpointerleave = () => {
  drag = null;
  byId("tip").hidden = true;
};

function turnWheel(event) {
  event.preventDefault();
  const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
  // With Shift, browsers report a turn of the wheel as a move sideways.
  if (event.shiftKey) rows.zoom(1.003 ** (-pixels * (event.deltaY || event.deltaX)), event.offsetY);
  else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) time.move(pixels * event.deltaX);
  else time.zoom(1.003 ** (-pixels * event.deltaY), event.offsetX);
  byId("tip").hidden = true;
  redraw();
}
canvas.addEventListener("wheel", turnWheel, { passive: false });

const thinnest = bars.reduce((least, { pieces: [[top, bottom]] }) => Math.min(least, bottom - top), Infinity);

/** The machines grow along with the time until every job can hold its name. */
function zoom(factor) {
  time.zoom(factor);
  if (factor < 1 || (thinnest * rows.pixels) / rows.size < 15) rows.zoom(factor);
}

const actions = {
  "+": () => zoom(2),
  "=": () => zoom(2),
  "-": () => zoom(0.5),
  0: () => [time, rows].forEach((scale) => scale.show(0, scale.whole)),
  ArrowLeft: () => time.move(-80),
  ArrowRight: () => time.move(80),
  ArrowUp: () => rows.move(-80),
  ArrowDown: () => rows.move(80),
  Escape: () => choose(),
  "/": () => byId("search").select(),
};

function act(key) {
  actions[key]();
  redraw();
}

for (const [id, key] of [["zoom-in", "+"], ["zoom-out", "-"], ["fit", 0]]) byId(id).onclick = () => act(key);
document.onkeydown = (event) => {
  if (event.target === byId("search") || event.ctrlKey || event.metaKey || event.altKey || !actions[event.key]) return;
  event.preventDefault();
  act(event.key);
};
byId("search").oninput = (event) => search(event.target.value);
byId("search").onkeydown = (event) => {
  const [first] = event.key === "Enter" ? search(event.target.value) : [];
  if (first !== undefined) goTo(first);
};
new ResizeObserver(draw).observe(canvas);
