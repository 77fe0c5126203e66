"use strict";
const report = JSON.parse(document.getElementById("data").textContent);
const body = document.querySelector("tbody");
const filter = document.getElementById("filter");
const more = document.getElementById("more");
// Rows are made a screenful at a time, and a row's details when it is opened.
const BATCH = 200;
const RANK = { detail: 0, note: 1, warning: 2, error: 3 };

/** An element. Strings among its children become text nodes, never markup. */
function make(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function figureColumn(title, read) {
  return pairColumn(title, (kernel) => [kernel.before, kernel.after].map((side) => side && read(side)));
}

/** `values` gives a kernel's figure before and after, each of which may be null. */
function pairColumn(title, values) {
  const largest = report.kernels.reduce((most, kernel) => Math.max(most, ...values(kernel)), 1);
  const bar = (value, side, scale) => {
    const node = make("div", "bar " + side);
    node.style.width = (100 * value) / scale + "%";
    return node;
  };
  return {
    title,
    isEmpty: report.kernels.every((kernel) => values(kernel).every((value) => value === null)),
    key: (kernel) => values(kernel).findLast((value) => value !== null) ?? -1,
    cell(kernel) {
      const [before, after] = values(kernel);
      if (before === null || after === null) {
        const only = after ?? before;
        return make("td", "figure", ...(only === null ? [] : [only, bar(only, "", largest)]));
      }
      const scale = Math.max(before, after, 1);
      const text = before === after ? after : `${before} \u2192 ${after}`;
      return make("td", "figure", text, bar(before, "before", scale), bar(after, "", scale));
    },
  };
}

const shown = (kernel) => kernel.notes.filter((note) => note.severity !== "detail");
const columns = [
  {
    title: "Kernel",
    key: (kernel) => kernel.title,
    cell(kernel) {
      const block = kernel.after?.required_shape.join("\u00d7");
      const label = kernel.variant ? ` variant ${block ?? ""}` : "";
      return make("td", "name", kernel.title, make("span", "dim", label));
    },
  },
  { title: "Processor", key: (k) => k.processor, cell: (k) => make("td", "dim", k.processor) },
  pairColumn("Executed", (kernel) => kernel.executed ?? [null, null]),
  figureColumn("Instructions", (side) => side.instructions),
  figureColumn("VGPRs", (side) => side.vgprs),
  figureColumn("Spills", (side) => side.vgpr_spills + side.sgpr_spills),
  figureColumn("LDS", (side) => side.lds_bytes),
  figureColumn("Occupancy", (side) => side.occupancy),
  figureColumn("Arg bytes", (side) => side.argument_bytes),
  {
    title: "Result",
    key: (kernel) => Math.max(0, ...kernel.notes.map((n) => RANK[n.severity])) + kernel.verdict,
    cell(kernel) {
      const names = new Map(shown(kernel).map((note) => [note.name, note.severity]).reverse());
      names.delete(kernel.verdict);
      const words = [...names].reverse().map(([name, severity]) => make("span", severity, name));
      if (kernel.verdict) words.unshift(make("span", kernel.verdict, kernel.verdict));
      return make("td", "", ...words.flatMap((word, index) => (index ? [", ", word] : word)));
    },
  },
].filter((column) => !column.isEmpty);

function noteNodes(note) {
  const frames = note.chain.map((frame) => {
    const place = frame.file && `  ${frame.file}${frame.line ? ":" + frame.line : ""}`;
    return make("li", frame.library ? "dim" : "", frame.function, make("span", "dim", place));
  });
  return [
    make("h2", note.severity, note.name),
    make("p", "", note.text),
    frames.length > 1 ? make("ol", "", ...frames) : "",
    note.remedy && make("p", "dim", "Help: " + note.remedy),
  ];
}

function plot(kernel) {
  const [left, right, top, bottom] = [36, 385, 44, 190];
  const hasMoved = kernel.before?.vgprs !== kernel.after?.vgprs;
  const sides = (hasMoved ? ["before", "after"] : ["after"]).filter((side) => kernel[side]);
  const most = (first, read) => Math.max(first, ...sides.map((side) => read(kernel[side])));
  const registers = most(kernel.steps.at(-1)[0], (side) => side.vgprs);
  const waves = most(Math.max(kernel.steps[0][1], 1), (side) => side.occupancy);
  const x = (count) => left + ((right - left) * count) / registers;
  const y = (count) => bottom - ((bottom - top) * count) / waves;
  const label = (atX, atY, anchor, text) =>
    shape("text", { x: atX, y: atY, "text-anchor": anchor }, text);
  const title = `Waves per EU in blocks of ${kernel[sides.at(-1)].block_size} threads`;
  const svg = shape("svg", { viewBox: "0 0 400 228", role: "img", "aria-label": title });
  svg.append(label(0, 16, "start", title), label(210, 222, "middle", "vector registers"));
  for (let count = 0; count <= waves; count += Math.ceil(waves / 8)) {
    svg.append(shape("path", { class: "axis", d: `M${left} ${y(count)}H${right}` }));
    svg.append(label(left - 8, y(count) + 4, "end", count));
  }
  for (let count = 0; count <= registers; count += 64 * Math.ceil(registers / 512))
    svg.append(label(x(count), bottom + 16, "middle", count));
  const path = kernel.steps.map(([last, count]) => `V${y(count)}H${x(last)}`).join("");
  svg.append(shape("path", { class: "curve", d: `M${left} ${y(kernel.steps[0][1])}${path}` }));
  for (const side of sides) {
    const [cx, cy] = [x(kernel[side].vgprs), y(kernel[side].occupancy)];
    svg.append(shape("circle", { class: side, cx, cy, r: side === "before" ? 6 : 4.5 }));
    const text = `${sides.length > 1 ? side + " " : ""}${kernel[side].vgprs}`;
    svg.append(label(cx + 6, cy + (side === "before" ? 16 : -7), cx > 320 ? "end" : "start", text));
  }
  return svg;
}

function detailsOf(kernel) {
  const notes = make("div", "notes", make("p", "code", kernel.demangled));
  notes.append(make("p", "code dim", kernel.input), ...shown(kernel).flatMap(noteNodes));
  if (kernel.sites.length)
    notes.append(make("h2", "", "Launches"), ...kernel.sites.map((s) => make("p", "code", s)));
  const rest = kernel.notes.filter((note) => note.severity === "detail");
  if (rest.length) {
    const summary = make("summary", "", `${rest.length} more inputs and facts`);
    notes.append(make("details", "", summary, ...rest.flatMap(noteNodes)));
  }
  const cell = make("td", "", make("div", "", notes, kernel.steps ? plot(kernel) : ""));
  cell.colSpan = columns.length;
  return make("tr", "details", cell);
}

function rowOf(kernel) {
  const row = make("tr", "kernel", ...columns.map((column) => column.cell(kernel)));
  row.tabIndex = 0;
  row.ariaExpanded = "false";
  row.onclick = () => {
    const isOpen = row.ariaExpanded === "true";
    row.ariaExpanded = String(!isOpen);
    if (isOpen) row.nextSibling.remove();
    else row.after(detailsOf(kernel));
  };
  row.onkeydown = (event) => event.key === "Enter" && row.click();
  return row;
}

let order = report.kernels;
let matches = [];
let made = 0;

function showMore() {
  body.append(...matches.slice(made, made + BATCH).map(rowOf));
  made = Math.min(made + BATCH, matches.length);
  more.hidden = made === matches.length;
  more.textContent = `Show more (${matches.length - made} left)`;
}

function refresh() {
  const words = filter.value.toLowerCase().split(/\s+/);
  matches = order.filter((kernel) => words.every((word) => kernel.haystack.includes(word)));
  const { errors, warnings } = report.summary;
  document.getElementById("summary").textContent =
    `${matches.length} of ${order.length} rows` +
    (errors + warnings ? `; errors: ${errors}, warnings: ${warnings}` : "");
  body.replaceChildren();
  made = 0;
  showMore();
}

for (const column of columns) {
  const header = make("th", "", make("button", "", column.title));
  header.onclick = () => {
    const isText = order.length > 0 && typeof column.key(order[0]) === "string";
    const ascends = header.ariaSort ? header.ariaSort === "descending" : isText;
    for (const other of header.parentNode.children) other.ariaSort = null;
    header.ariaSort = ascends ? "ascending" : "descending";
    order = report.kernels
      .map((kernel) => [column.key(kernel), kernel])
      .sort(([a], [b]) => ((a > b) - (a < b)) * (ascends ? 1 : -1))
      .map(([, kernel]) => kernel);
    refresh();
  };
  document.querySelector("thead tr").append(header);
}
for (const kernel of report.kernels) {
  const { name, demangled, processor, input, verdict } = kernel;
  const words = [name, demangled, processor, input, verdict, ...shown(kernel).map((n) => n.name)];
  kernel.haystack = words.join(" ").toLowerCase();
}
document.title = document.querySelector("h1").textContent = "gridfold " + report.command;
document.getElementById("opening").append(...report.opening.map((line) => make("p", "", line)));
document.querySelector("footer").append(
  ...report.remarks.map((remark) => make("p", "", remark)),
  make("p", "", "Grey bars are before, and blue bars after. The figures are counts, not timings."),
);
filter.oninput = refresh;
more.onclick = showMore;
new IntersectionObserver(([seen]) => seen.isIntersecting && showMore()).observe(more);
refresh();
