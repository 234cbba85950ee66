// Draws the part of the chart that is in view.

const canvas = byId("chart");
const pen = canvas.getContext("2d", { alpha: false });
const [INK, MUTED, RULE, GROUND, FONT] = ["#1f2937", "#5f6876", "#dfe2e7", "#f3f4f6", "Helvetica, Arial, sans-serif"];
const [STRIP, STRIP_GAP, AXIS, TOP] = [32, 8, 24, 22];
// Setting a layer's pixels is several times as quick as asking the canvas for each small rectangle.
const layer = document.createElement("canvas").getContext("2d");
let image = new ImageData(1, 1);
const pixelOf = (hex) => new Uint32Array(Uint8Array.from(hex.match(/\w\w/g), (byte) => parseInt(byte, 16)).buffer)[0];
const [solid, faded] = ["ff", "30"].map((alpha) => chart.key.map(({ fill }) => pixelOf(fill + alpha)));
/** The start, end, top and bottom of every piece, side by side in memory, and the bar of each. */
const edges = Float64Array.from(bars.flatMap((bar) => bar.pieces.flatMap((piece) => [bar.start, bar.end, ...piece])));
const owners = bars.flatMap((bar) => bar.pieces.map(() => bar));

function hatching(ground, stripe) {
  const tile = Object.assign(document.createElement("canvas"), { width: 6, height: 6 }).getContext("2d");
  tile.fillStyle = ground;
  tile.fillRect(0, 0, 6, 6);
  tile.fillStyle = stripe;
  for (let at = 0; at < 6; at++) tile.fillRect(at, 5 - at, 1, 1);
  return pen.createPattern(tile.canvas, "repeat");
}
const downtimeFills = { Away: hatching(GROUND, "#8b95a5"), Busy: "#b4bbc6", Setup: hatching("#d5d9e0", INK) };

/** The pixels of this time and height that are in view, as left, top, width and height; or null. */
function box(start, end, [top, bottom]) {
  const left = Math.round(Math.max(time.pixel(start), time.first - 4));
  const right = Math.round(Math.min(time.pixel(end), time.first + time.pixels + 4));
  const up = Math.round(Math.max(rows.pixel(top), rows.first - 4));
  const down = Math.round(Math.min(rows.pixel(bottom), rows.first + rows.pixels + 4));
  return right < left || down < up ? null : [left, up, Math.max(right - left, 1), Math.max(down - up, 1)];
}

/** The text, cut in the middle to this width; empty if too little is left. */
function fitted(text, room) {
  const width = pen.measureText(text).width;
  if (width <= room) return text;
  const letters = [...text];
  for (let count = Math.floor((letters.length * room) / width); count >= 6; count = Math.floor(0.9 * count)) {
    const head = Math.floor(count / 3);
    const cut = `${letters.slice(0, head).join("")}…${letters.slice(head + 1 - count).join("")}`;
    if (pen.measureText(cut).width <= room) return cut;
  }
  return "";
}

function write(text, x, y, colour, align) {
  Object.assign(pen, { fillStyle: colour, textAlign: align }).fillText(text, x, y);
}

function fill(area, paint) {
  if (area) Object.assign(pen, { fillStyle: paint }).fillRect(...area);
}

function stroke(points, colour, width, dashes = []) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width }).setLineDash(dashes);
  pen.beginPath();
  for (const point of points) pen.lineTo(...point);
  pen.stroke();
  pen.setLineDash([]);
}

function outline(bar, colour, width) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  for (const area of bar.pieces.map((piece) => box(bar.start, bar.end, piece))) if (area) pen.strokeRect(...area);
}

function label(top, bottom, name, size) {
  const [x, middle, hasSize] = [time.first - 8, (top + bottom) / 2, size && bottom - top >= 30];
  write(fitted(name, x), x, hasSize ? middle - 7 : middle, INK, "right");
  if (hasSize) write(size, x, middle + 8, MUTED, "right");
}

function drawBands() {
  let labelled = -Infinity;
  for (const { name, size, y } of chart.bands) {
    const [top, bottom] = [Math.max(rows.pixel(y[0]), rows.first), Math.min(rows.pixel(y[1]), rows.first + rows.pixels)];
    if (top >= bottom) continue;
    fill([time.first, top, time.pixels, bottom - top], GROUND);
    if ((top + bottom) / 2 - labelled < 15) continue;
    labelled = (top + bottom) / 2;
    label(top, bottom, name, size);
  }
}

function drawStrips() {
  strips.forEach(({ label: name, size, steps }, at) => {
    const bottom = rows.first + rows.pixels + (at + 1) * (STRIP + STRIP_GAP);
    label(bottom - STRIP, bottom, name, size);
    fill([time.first, bottom - STRIP, time.pixels, STRIP], GROUND);
    pen.fillStyle = "#93b1d5";
    for (let x = time.first, next = 0; x < time.first + time.pixels; x++) {
      for (const now = time.value(x + 0.5); next < steps.length && steps[next][0] <= now; ) next++;
      if (next > 0) pen.fillRect(x, bottom, 1, -STRIP * steps[next - 1][1]);
    }
  });
}

function drawAxis(bottom) {
  const step = roundStep((110 * time.size) / time.pixels);
  for (let count = Math.ceil(time.from / step); count * step <= time.from + time.size; count++) {
    const [x, text] = [Math.round(time.pixel(count * step)), moment(count * step, step)];
    fill([x, rows.first, 1, bottom - rows.first + 4], RULE);
    if (x + pen.measureText(text).width / 2 < canvas.clientWidth) write(text, x, bottom + 14, MUTED, "center");
  }
  let free = 0;
  for (const limit of chart.limits.toSorted((a, b) => a.time - b.time)) {
    const [x, half] = [time.pixel(limit.time), pen.measureText(limit.label).width / 2];
    const middle = Math.min(x, canvas.clientWidth - half);
    if (x < time.first || x > time.first + time.pixels || middle - half < free) continue;
    write(limit.label, middle, TOP / 2, INK, "center");
    free = middle + half + 8;
  }
}

/** Returns the bars that are large enough for a name, each with its area. */
function drawBars() {
  const [width, height, large] = [Math.ceil(time.pixels), Math.ceil(rows.pixels), []];
  if (image.width !== width || image.height !== height) {
    image = new ImageData(width, height);
    Object.assign(layer.canvas, { width, height });
  }
  const pixels = new Uint32Array(image.data.buffer).fill(0);
  const [from, first, across, down] = [time.from, rows.from, time.pixels / time.size, rows.pixels / rows.size];
  for (let at = 0; at < owners.length; at++) {
    const left = Math.max(Math.round((edges[4 * at] - from) * across), 0);
    const right = Math.min(Math.round((edges[4 * at + 1] - from) * across), width);
    const top = Math.max(Math.round((edges[4 * at + 2] - first) * down), 0);
    const bottom = Math.min(Math.round((edges[4 * at + 3] - first) * down), height);
    if (right < left || bottom < top || left >= width || top >= height) continue;
    const bar = owners[at];
    const isFaded = marks.found?.has(bar.job) === false;
    const colour = (isFaded ? faded : solid)[bar.colour];
    // Large pieces are told apart by a gap, and none is less than a pixel.
    const wide = right - left > 15 ? right - left - 1 : right - left || 1;
    const high = bottom - top > 7 ? bottom - top - 1 : bottom - top || 1;
    for (let row = top * width + left, last = row + high * width; row < last; row += width) {
      for (let pixel = row; pixel < row + wide; pixel++) if (!isFaded || !pixels[pixel]) pixels[pixel] = colour;
    }
    if (wide > 24 && high > 12 && !isFaded && owners[at - 1] !== bar) large.push([bar, [time.first + left, rows.first + top, wide, high]]);
  }
  layer.putImageData(image, 0, 0);
  Object.assign(pen, { imageSmoothingEnabled: false }).drawImage(layer.canvas, time.first, rows.first);
  return large;
}

const middleOf = (bar) => rows.pixel((bar.pieces[0][0] + bar.pieces[0][1]) / 2);

/** Frames the chosen bar, and joins it to the jobs that it waited for. */
function drawChosen(bar) {
  const start = [time.pixel(bar.start), middleOf(bar)];
  for (const [job, dashes] of [[bar.after, []], [bar.cause?.[1], [4, 3]]]) {
    const other = jobs[job]?.bars.at(-1);
    if (!other) continue;
    outline(other, "#cf3644", 2);
    stroke([[time.pixel(other.end), middleOf(other)], start], "#cf3644", 2, dashes);
  }
  outline(bar, "#fff", 7);
  outline(bar, INK, 3);
}

function drawMachines() {
  pen.save();
  pen.beginPath();
  pen.rect(time.first, rows.first, time.pixels, rows.pixels);
  pen.clip();
  for (const { kind, time: [start, end], y } of downtimes) fill(box(start, end, y), downtimeFills[kind]);
  const large = drawBars();
  for (const limit of chart.limits) stroke([rows.first, rows.first + rows.pixels].map((y) => [time.pixel(limit.time), y]), INK, 1, [5, 4]);
  for (const at of chart.path) outline(bars[at], INK, 1.5);
  if (marks.bar) drawChosen(marks.bar);
  pen.font = `11px ${FONT}`;
  for (const [bar, [x, y, width, height]] of large) {
    const [whole, { label: kind, fill: paint, ink }] = [jobs[bar.job].name, chart.key[bar.colour]];
    // The colour tells the kind, so the rest of the name says more than a cut one.
    const isLong = pen.measureText(whole).width > width - 10 && whole.startsWith(kind);
    const name = fitted((isLong && whole.slice(kind.length).replace(/^[^\p{L}\p{N}]+/u, "")) || whole, width - 10);
    const size = pen.measureText(name).width;
    fill([x + (width - size) / 2, y + height / 2 - 6, size, 11], paint);
    write(name, x + width / 2, y + height / 2, ink, "center");
  }
  pen.restore();
}

pen.font = `12px ${FONT}`;
const labels = [...chart.bands.slice(0, 1000), ...strips].flatMap((it) => [it.name ?? it.label, it.size]);
time.first = Math.ceil(Math.min(180, Math.max(20, ...labels.map((it) => pen.measureText(it).width)))) + 10;
rows.first = TOP;

function draw() {
  const [width, height, ratio] = [canvas.clientWidth, canvas.clientHeight, devicePixelRatio];
  const size = { width: Math.round(width * ratio), height: Math.round(height * ratio) };
  if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
  pen.setTransform(ratio, 0, 0, ratio, 0, 0);
  Object.assign(pen, { font: `12px ${FONT}`, textBaseline: "middle" });
  const below = strips.length * (STRIP + STRIP_GAP);
  time.pixels = Math.max(width - time.first - 4, 1);
  rows.pixels = Math.max(Math.min(height - TOP - below - AXIS, 1.5 * rows.whole), 40);
  fill([0, 0, width, height], "#fff");
  drawBands();
  drawStrips();
  drawAxis(rows.first + rows.pixels + below);
  drawMachines();
  byId("range").value = `${moment(time.from)} to ${moment(Math.min(time.from + time.size, chart.end))}`;
}

let isDrawDue = false;

/** Draws once before the next frame, however often it is called. */
function redraw() {
  if (isDrawDue) return;
  isDrawDue = true;
  requestAnimationFrame(() => {
    isDrawDue = false;
    draw();
  });
}

