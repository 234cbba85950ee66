// The chart's data, the part of it that is in view, and its times in words.

const byId = (id) => document.getElementById(id);
const [chart, jobRows, bars, downtimes, strips] = JSON.parse(byId("data").textContent);
const jobs = jobRows.map(([name, kind, after]) => ({ name, kind, after, before: [], bars: [] }));
jobs.forEach((job, at) => job.after.forEach((other) => jobs[other].before.push(at)));
for (const bar of bars) {
  [bar.ready, bar.start, bar.end] = bar.times;
  jobs[bar.job].bars.push(bar);
}
for (const at of chart.path) bars[at].isCritical = true;
for (const [job, reason] of chart.leftOut) jobs[job].reason = reason;

/** One direction of the view: which part of `0..whole` lies between two pixels. */
class Scale {
  constructor(whole, deepestZoom) {
    Object.assign(this, { whole, least: whole / deepestZoom, from: 0, size: whole, first: 0, pixels: 1 });
  }
  pixel(value) {
    return this.first + ((value - this.from) * this.pixels) / this.size;
  }
  value(pixel) {
    return this.from + ((pixel - this.first) * this.size) / this.pixels;
  }
  show(from, size) {
    this.size = Math.min(Math.max(size, this.least), this.whole);
    this.from = Math.min(Math.max(from, 0), this.whole - this.size);
  }
  /** What lies at this pixel stays there. */
  zoom(factor, pixel = this.first + this.pixels / 2) {
    const fixed = this.value(pixel);
    this.show(this.from, this.size / factor);
    this.show(fixed - ((pixel - this.first) * this.size) / this.pixels, this.size);
  }
  move(pixels) {
    this.show(this.from + (pixels * this.size) / this.pixels, this.size);
  }
}

const time = new Scale(1.02 * chart.end || 1, 1e7);
const rows = new Scale(chart.bands.at(-1)?.y[1] ?? 1, 1e4);
/** The bar that was clicked, and the jobs that the search found. */
const marks = { bar: null, found: null };

const [secondsPerUnit, symbol] = chart.unit ?? [];
const isInSeconds = secondsPerUnit < 3600;
const rounded = (value, digits) => String(Math.abs(value) >= 10 ** digits ? Math.round(value) : +value.toPrecision(digits));

/** A length of time, exact to `step` if that is given, and otherwise as one would say it. */
function length(value, step) {
  if (!isInSeconds) return rounded(value, step ? 12 : 6) + (symbol ? ` ${symbol}` : "");
  const seconds = value * secondsPerUnit;
  if (seconds === 0) return "0";
  if (seconds < 1) return `${rounded(1e3 * seconds, step ? 9 : 3)} ms`;
  if (seconds < 60) return `${rounded(seconds, step ? 9 : 3)} s`;
  const exact = step ? +seconds.toPrecision(12) : Math.round(seconds);
  const parts = [[Math.floor(exact / 3600), "h"], [Math.floor(exact / 60) % 60, "min"], [+(exact % 60).toFixed(6), "s"]];
  return parts.filter(([count]) => count > 0).map((part) => part.join(" ")).join(" ");
}

const hasDate = chart.clock?.includes("-");
const origin = chart.clock && Date.parse(`${hasDate ? chart.clock.replace(" ", "T") : `1970-01-01T${chart.clock}`}Z`);

/** A moment: by the clock if the batch has one, and otherwise from 0. */
function moment(value, step) {
  const then = new Date(origin + Math.round(1e3 * value * secondsPerUnit));
  if (!chart.clock || isNaN(then)) return length(value, step);
  const [date, clock] = then.toISOString().split("T");
  const shown = clock.slice(0, step * secondsPerUnit < 1 ? 12 : 8).replace(/:00$/, "");
  if (hasDate) return step && shown === "00:00" ? date : `${step ? date.slice(5) : date} ${shown}`;
  const days = Math.floor(then / 864e5);
  return days > 0 ? `${shown} +${days}d` : shown;
}

/** The round step, in the chart's unit, that is at least this long. */
function roundStep(least) {
  const decimal = (value) => [1, 2, 5, 10].map((it) => it * 10 ** Math.floor(Math.log10(value))).find((it) => it >= value);
  const seconds = least * secondsPerUnit;
  if (!(isInSeconds || chart.clock) || seconds <= 10) return decimal(least);
  const steps = [15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200];
  return (steps.find((it) => it >= seconds) ?? 86400 * Math.ceil(decimal(seconds / 86400))) / secondsPerUnit;
}

