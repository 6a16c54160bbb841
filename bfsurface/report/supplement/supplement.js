// Brings the supplement to life. It computes nothing: every number and curve is looked up in tables made by live.py.
import { clearFigures, isDrawing, showFigures } from "./plots.js";

const articles = [...document.querySelectorAll("article")];
// A study of one test has nothing to survey.
const home = articles.length === 2 && articles[0].querySelectorAll("tbody tr").length === 1 ? articles[1] : articles[0];
const opened = new Map();
let current = null;
let addressTimer = null;

const inflate = (script) => {
  const text = atob(script.textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
};

// The other half of packing.py.
const unpack = (piece, pool) => {
  if (piece === null || typeof piece !== "object") return piece;
  if (Array.isArray(piece)) return piece.map((item) => unpack(item, pool));
  if (piece.moves && "step" in piece) {
    let steps = 0;
    return pool[piece.moves.ref].map((move) => (move === null ? null : piece.from + piece.step * (steps += move)));
  }
  const { ref, ...rest } = piece;
  const shared = ref === undefined ? {} : unpack(pool[ref], pool);
  return Object.assign(shared, Object.fromEntries(Object.entries(rest).map(([name, value]) => [name, unpack(value, pool)])));
};

const nearest = (values, target) =>
  values.reduce((best, value, at) => (Math.abs(value - target) < Math.abs(values[best] - target) ? at : best), 0);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const isMoved = ({ data, at }) => data.sliders.some(({ own }, axis) => own !== at[axis]);
const cellOf = ({ data, at }) => data.sliders.reduce((cell, { values }, axis) => cell * values.length + at[axis], 0);
const withTraces = (figure, ...traces) => ({ ...figure, data: [...figure.data, ...traces] });

// Each takes the author's figures of one role, and adds the visitor's.
const FOLLOW = {
  main: ([figure], part) => {
    const { data, at } = part;
    const [x, y = data.heights[cellOf(part)]] = data.sliders.map(({ values }, axis) => values[at[axis]]);
    const shown = isMoved(part) ? withTraces(figure, { ...data.marker, x: [x], y: [y] }) : figure;
    return [{ ...shown, moves: [...at.keys()] }];
  },
  model: (figures, part) => {
    const yours = unpack(part.data.model[cellOf(part)], part.pool);
    const whose = part.article.querySelector(".own h3").textContent;
    const named = (figure, owner) => ({ ...figure, title: figure.title.startsWith(owner) ? figure.title : `${owner}: ${figure.title}` });
    const visitor = part.article.querySelector(".yours h3").textContent;
    return figures.flatMap((figure, index) => (yours[index] ? [named(figure, whose), named(yours[index], visitor)] : [figure]));
  },
  slices: (figures, part) => {
    const { data, at, pool } = part;
    const cell = cellOf(part);
    return figures.map((figure, index) => {
      const { name, x, held, rows, which } = data.slices[index];
      const axis = data.sliders.findIndex((slider) => slider.name === name);
      const moves = axis < 0 ? [] : [axis];
      if (!isMoved(part)) return { ...figure, moves };
      const line = { ...data.line, x, y: unpack(rows[which[cell]], pool) };
      const marker = { ...data.marker, x: [axis < 0 ? held : data.sliders[axis].values[at[axis]]], y: [data.heights[cell]] };
      return { ...withTraces(figure, line, marker), moves, layout: { ...figure.layout, yaxis: unpack(data.axes[cell], pool) } };
    });
  },
};

const showRail = (part, remark) => {
  const { article, data, at } = part;
  const [value, meaning, prior] = article.querySelectorAll(".yours > :not(h3)");
  const moved = isMoved(part);
  [value.textContent, meaning.textContent] = moved ? data.readings[cellOf(part)] : ["", "Click the chart, or move a slider."];
  if (remark) meaning.append(` (${remark})`);
  prior.textContent = moved ? data.sliders.map(({ sign, texts }, axis) => `${sign} = ${texts[at[axis]]}`).join(", ") : "";
  article.querySelector(".reset button").disabled = !moved;
  article.querySelectorAll(".sliders input").forEach((input, axis) => {
    const { texts, names } = data.sliders[axis];
    const text = texts[at[axis]] + (names[at[axis]] && ` (${names[at[axis]]})`);
    Object.assign(input, { value: at[axis], ariaValueText: text }).nextSibling.value = text;
  });
};

const show = (part, remark = "", roles = null) => {
  if (part.data.sliders) showRail(part, remark);
  part.article.querySelectorAll(".figures.live").forEach((holder, index) => {
    const { role } = holder.dataset;
    if (roles && !roles.includes(role)) return;
    const figures = part.data.figures[index];
    // Plotly writes into the layout that it is given.
    showFigures(holder, (FOLLOW[role]?.(figures, part) ?? figures).map((one) => ({ ...one, layout: structuredClone(one.layout) })));
  });
};

const move = (part, at) => {
  part.at = at;
  show(part, "", Object.keys(FOLLOW));
  const words = isMoved(part) ? part.data.sliders.map(({ name, words }, axis) => `${encodeURIComponent(name)}=${words[at[axis]]}`) : [];
  const fragment = [...(articles.length > 1 ? [part.article.id] : []), ...words].join("&");
  // Browsers limit how often the address may change.
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => history.replaceState(null, "", `${location.href.split("#")[0]}#${fragment}`), 120);
};

const wire = (part) => {
  const { article, data } = part;
  data.sliders.forEach(({ label, values }, axis) => {
    const input = make("input", { type: "range", min: 0, max: values.length - 1, step: 1, ariaLabel: label });
    input.addEventListener("input", () => move(part, part.at.with(axis, input.valueAsNumber)));
    const control = article.querySelector(".sliders").appendChild(make("label"));
    control.append(make("span", { textContent: label }), input, make("output", { ariaHidden: "true" }));
  });
  article.querySelector(".reset button").addEventListener("click", () => move(part, data.sliders.map(({ own }) => own)));
  article.addEventListener("plotclick", ({ detail }) => {
    const at = [...part.at];
    detail.moves.forEach((axis, along) => (at[axis] = nearest(data.sliders[axis].places, detail.at[along])));
    move(part, at);
  });
};

const load = async (article) => {
  const part = { article, ...(await inflate(article.querySelector(":scope > script")).json()) };
  if (part.data.sliders) wire(part);
  return part;
};

// Shows the test and the prior that the address names.
const open = async () => {
  clearTimeout(addressTimer);
  const given = new URLSearchParams(location.hash.slice(1));
  const article = articles.find(({ id }) => given.has(id)) ?? home;
  if (!opened.has(article)) opened.set(article, load(article));
  const part = await opened.get(article);
  let remark = "";
  part.at = part.data.sliders?.map(({ name, values, own }) => {
    if (!given.has(name)) return own;
    const wanted = Number(given.get(name) || NaN);
    if (!values.includes(wanted)) remark = "at the computed prior nearest to the one in the address";
    return Number.isFinite(wanted) ? nearest(values, wanted) : own;
  });
  if (current !== article) {
    clearFigures();
    for (const other of articles) other.hidden = other !== article;
    scrollTo(0, 0);
  }
  current = article;
  document.documentElement.classList.add("scripted");
  show(part, remark);
};

// A row of the forest leads where its row of the table does.
document.addEventListener("drawn", ({ target: plot }) => {
  if (!plot.closest(".forest") || plot.leads) return;
  plot.leads = true;
  plot.on("plotly_click", ({ points: [{ y }] }) => {
    const plots = [...plot.closest(".forest").querySelectorAll(".plot")];
    const upTo = plots.slice(0, plots.indexOf(plot) + 1).reduce((sum, one) => sum + one.figure.layout.yaxis.tickvals.length, 0);
    current.querySelectorAll("tbody tr")[upTo - 1 - Math.round(y)]?.querySelector("a")?.click();
  });
});
document.addEventListener("plotsqueued", () => (document.body.dataset.state = isDrawing() ? "drawing" : "settled"));

// Until Plotly runs, and wherever it cannot, the pictures stay.
inflate(document.getElementById("plotly")).text().then((textContent) => {
  document.head.append(make("script", { textContent }));
  if (!window.Plotly) return;
  addEventListener("hashchange", open);
  return open();
});
