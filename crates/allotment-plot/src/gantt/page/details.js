// The words around the chart. Users' names only ever become text nodes.

const MOST_LISTED = 200;

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

const link = (job) => Object.assign(element("button", jobs[job].name), { onclick: () => goTo(job) });

function list(found) {
  const items = found.slice(0, MOST_LISTED).map((job) => element("li", link(job)));
  if (found.length > items.length) items.push(element("li", `and ${found.length - items.length} more`));
  return element("ul", ...items);
}

const folded = (title, found) => (found.length ? [element("details", element("summary", `${title} (${found.length})`), list(found))] : []);

/** What a bar's job waited for, and how it ran. */
function factsOf(bar) {
  const { kind, bars: attempts } = jobs[bar.job];
  const before = jobs[bar.after]?.bars.at(-1);
  const delay = before && attempts[0] === bar && bar.ready > before.end ? `${length(bar.ready - before.end)} ` : "";
  const [cause, rival] = bar.cause ?? [];
  const colour = chart.key[bar.colour].label;
  return [
    ["kind", chart.texts[kind]],
    ["machine", chart.bands[bar.machine].name],
    ["needs", chart.texts[bar.needs]],
    ["attempt", attempts.length > 1 && `${attempts.indexOf(bar) + 1} of ${attempts.length}`],
    ["ready", bar.ready > 0 || before ? moment(bar.ready) : "from the start", ...(before ? [`, ${delay}after `, link(bar.after)] : [])],
    ["waited", bar.cause ? `${length(bar.start - bar.ready)} ${chart.texts[cause]} ` : "no longer", ...(jobs[rival] ? [link(rival)] : [])],
    ["runs", `${moment(bar.start)} to ${moment(bar.end)}`],
    ["takes", length(bar.end - bar.start)],
    ["due", bar.due !== undefined && moment(bar.due)],
    ["note", [bar.isBad && colour, bar.isCritical && "on the critical path"].filter(Boolean).join(", ")],
  ];
}

/** Tells of a job, and of this bar of it. A job that never starts has none. */
function choose(job, bar) {
  marks.bar = bar;
  redraw();
  if (job === undefined) return byId("details").replaceChildren();
  const { name, after, before, reason } = jobs[job];
  const facts = bar ? factsOf(bar) : [reason ? ["left out", reason] : ["note", "it did not run"]];
  const lines = facts.filter(([, value]) => value).flatMap(([term, ...value]) => [element("dt", term), element("dd", ...value)]);
  byId("details").replaceChildren(element("h2", name), element("dl", ...lines), ...folded("Comes after", after), ...folded("Comes before", before));
}

/** Chooses a job and brings it into view, near enough to be read. */
function goTo(job) {
  const bar = jobs[job].bars.at(-1);
  choose(job, bar);
  if (!bar) return;
  for (const [scale, [from, to], pixels] of [[time, [bar.start, bar.end], 60], [rows, bar.pieces[0], 16]]) {
    const size = to > from ? Math.max(Math.min(scale.size, ((to - from) * scale.pixels) / pixels), 1.2 * (to - from)) : scale.size;
    scale.show((from + to - size) / 2, size);
  }
}

/** The jobs whose names hold the text, with one of exactly that name first. */
function search(text) {
  const wanted = text.trim().toLowerCase();
  const found = [];
  if (wanted) {
    jobs.forEach((job, at) => {
      job.lower ??= job.name.toLowerCase();
      if (job.lower === wanted) found.unshift(at);
      else if (job.lower.includes(wanted)) found.push(at);
    });
  }
  marks.found = wanted ? new Set(found) : null;
  const count = element("p", found.length === 1 ? "1 job" : `${found.length || "No"} jobs`);
  byId("matches").replaceChildren(...(wanted ? [count, list(found)] : []));
  redraw();
  return found;
}

function keyEntry(label, className, background = "") {
  const swatch = Object.assign(element("i"), { className });
  swatch.style.background = background;
  return element("li", swatch, label);
}

document.title = canvas.ariaLabel = byId("title").textContent = chart.title;
byId("subtitle").textContent = chart.subtitle;
byId("key").append(
  ...chart.key.filter(({ label }) => label).map(({ label, fill }) => keyEntry(label, "", fill)),
  ...chart.downtimeKinds.map(([kind, label]) => keyEntry(label, kind)),
  ...(chart.path.length ? [keyEntry("critical path", "path")] : []),
);
byId("lists").append(
  ...folded("Critical path", chart.path.map((at) => bars[at].job)),
  ...folded("Left out", chart.leftOut.map(([job]) => job)),
);

