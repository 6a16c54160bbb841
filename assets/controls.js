// The controls: what they show, and what the visitor does with them.
import { element } from "./callbacks.js";
import { busyWhile, showActivity } from "./requests.js";

const TYPING_PAUSE = 500;
let values = {};
let sliders = {};
let typing = null;
let problem = null;
let onChange = null;

const warp = (slider, value) => (slider.log ? Math.log10(value) : value);

// Rounded to about a pixel's worth, so that the box shows the whole of the value that is used.
const valueAt = (slider, position) => {
  const [low, high] = slider.ends.map((end) => warp(slider, end));
  const between = low + (high - low) * position;
  const value = slider.log ? 10 ** between : between;
  const step = slider.log ? value * (high - low) : (high - low) / 2;
  const unit = slider.integer ? 1 : 10 ** Math.floor(Math.log10(step / 100));
  const rounded = Number((Math.round(value / unit) * unit).toPrecision(14));
  return String(Math.min(Math.max(rounded, slider.ends[0]), slider.ends[1]));
};

const positionOf = (slider, text) => {
  const [low, high, value] = [...slider.ends, Number(text)].map((number) => warp(slider, number));
  return (value - low) / (high - low) || 0;
};

const createInput = (holder) => {
  if (holder.made === holder.dataset.input) return;
  holder.made = holder.dataset.input;
  const { tag = "input", ...properties } = { autocomplete: "off", spellcheck: false, ...JSON.parse(holder.made) };
  holder.replaceChildren(Object.assign(document.createElement(tag), properties));
};

// The names in a list, as web/controls.py writes them: with commas between, and \, for a comma inside.
const namesIn = (text = "") => (text.match(/(?:\\[\\,]|[^,])+/g) ?? []).map((name) => name.trim());

// Text past its box's limit stays in the box, to be shortened, and is not sent.
const tooLong = (box) => [...box.value].length > box.limit;

const count = (box) => {
  if (!box.limit) return;
  const advice = tooLong(box) ? ": too long, so not in the link" : "";
  box.parentElement.dataset.count = `${[...box.value].length} of ${box.limit}${advice}`;
  box.parentElement.classList.toggle("over", tooLong(box));
};

const fill = (field) => {
  const { group, name, kind } = field.dataset;
  field.querySelectorAll("[data-input]").forEach(createInput);
  const value = values[group]?.[name];
  if (value === undefined || value === null) return;
  const box = field.querySelector("input[type=text], textarea");
  if (box) {
    if (box.value !== value && box !== typing?.box && !tooLong(box)) box.value = value;
    count(box);
    // A long number is shown in brief until its box is entered.
    const long = kind !== "text" && value.length > 9 && Number.isFinite(Number(value));
    const brief = long ? `≈ ${Number(Number(value).toPrecision(4))}` : "";
    box.parentElement.dataset.brief = brief.length > 10 ? `≈ ${Number(value).toExponential(2)}` : brief;
  }
  const track = field.querySelector("input[type=range]");
  if (track && sliders[name]) {
    const there = valueAt(sliders[name], track.value / track.max) === value;
    if (!there) track.value = Math.round(track.max * positionOf(sliders[name], value));
    track.ariaValueText = value;
  }
  if (kind === "select") field.querySelector("select").value = value;
  for (const choice of field.querySelectorAll(".choices button")) {
    choice.ariaPressed = (kind === "chips" ? namesIn(value) : [value]).includes(choice.dataset.value);
  }
};

export const fillControls = (shown = values, scales = sliders) => {
  values = { ...values, ...shown };
  sliders = { ...sliders, ...scales };
  document.querySelectorAll(".field[data-group]").forEach(fill);
};

export const shownValue = (group, name) => values[group]?.[name];

// The value at a share of a parameter's axis.
export const valueAlong = (name, position) => valueAt(sliders[name], position);

const fieldOf = (group, name) =>
  document.querySelector(`.field[data-group="${CSS.escape(group)}"][data-name="${CSS.escape(name)}"]`);

const set = (field, value, sliding = false) => {
  const { group, name, kind } = field.dataset;
  const previous = values[group]?.[name];
  if (value === previous) return showActivity();
  (values[group] ??= {})[name] = value;
  onChange({ group, name, kind, value, previous, sliding });
  fill(field);
};

const slide = (group, name, position) => set(fieldOf(group, name), valueAt(sliders[name], position), true);

export const reseed = (button) => {
  const field = button.closest(".field");
  set(field, String((Number.parseInt(values[field.dataset.group][field.dataset.name]) || 0) + 1));
};

// Sends what is being typed without waiting for a pause.
export const finishTyping = () => {
  if (!typing) return;
  const { box, timer } = typing;
  clearTimeout(timer);
  typing = null;
  if (box.isConnected && !tooLong(box)) set(box.closest(".field"), box.value);
  else showActivity();
};

const onInput = ({ target }) => {
  const field = target.closest(".field[data-group]");
  if (!field) return;
  if (target.type === "range") {
    slide(field.dataset.group, field.dataset.name, target.value / target.max);
  } else if (target.type === "text" || target.type === "textarea") {
    count(target);
    if (typing?.box !== target) finishTyping();
    clearTimeout(typing?.timer);
    // An emptied box means the default, but not before the visitor has left it.
    const pause = target.value || field.dataset.kind === "text" ? setTimeout(finishTyping, TYPING_PAUSE) : null;
    typing = { box: target, timer: pause };
    showActivity();
  }
};

const onChoice = ({ target }) => {
  const choice = target.closest?.(".choices button");
  if (!choice) return;
  const [field, { value }] = [choice.closest(".field"), choice.dataset];
  const picked = namesIn(shownValue(field.dataset.group, field.dataset.name));
  const toggled = picked.includes(value) ? picked.filter((other) => other !== value) : [...picked, value];
  set(field, field.dataset.kind === "chips" ? toggled.join(",") : value);
};

// Shows a problem above the results and beside its control, or with none clears both.
export const showProblem = (shown) => {
  if (!shown && !problem) return;
  problem = shown;
  const [banner, message] = [element("message"), problem?.text ?? ""];
  if (banner.textContent !== message) banner.textContent = message;
  banner.className = problem?.mild ? "banner" : "banner warning";
  const name = problem && !problem.mild ? (problem.name ?? "") : "";
  const wanted = ({ dataset }) =>
    `${dataset.group}:${dataset.name}` === name.replace(/^range:/, "high:").replace(/^plausible:/, "plausible-high:") ||
    (dataset.name === name && !/(low|high|axes)$/.test(dataset.group));
  for (const field of document.querySelectorAll(".field")) {
    const slot = field.querySelector(".problem");
    const text = name && wanted(field) ? problem.text : "";
    if (!slot || slot.textContent === text) continue;
    slot.textContent = text;
    field.classList.toggle("invalid", Boolean(text));
    if (text) field.closest("details")?.setAttribute("open", "");
  }
};

// On a narrow screen the results lie above the boxes, and would push the one being typed in out of sight as they arrive.
const holdBoxInPlace = () => {
  let [box, top, height] = [null, 0, 0];
  const note = () => {
    if (height !== element("workbench").offsetHeight) return; // The page has moved the box, and not the visitor.
    box = document.activeElement.matches("#workbench input[type=text]") ? document.activeElement : null;
    top = box?.getBoundingClientRect().top;
  };
  for (const type of ["focusin", "input", "scroll"]) document.addEventListener(type, note, true);
  const restore = () => {
    height = element("workbench").offsetHeight;
    const inSight = box === document.activeElement && top > 0 && top < innerHeight;
    if (inSight && getComputedStyle(element("rail")).position === "static") scrollBy(0, box.getBoundingClientRect().top - top);
  };
  new ResizeObserver(restore).observe(element("workbench"));
};

// Every change that the visitor makes ends in `listener`.
export const startControls = (listener) => {
  onChange = listener;
  busyWhile(() => typing !== null);
  holdBoxInPlace();
  document.addEventListener("input", onInput, true);
  document.addEventListener("click", onChoice);
  document.addEventListener("change", ({ target }) => target.tagName === "SELECT" && set(target.closest(".field"), target.value));
  document.addEventListener("plotclick", ({ detail: { moves, at } }) => moves.forEach((slider, axis) => slide(...slider, at[axis])));
  document.addEventListener("focusout", finishTyping);
  document.addEventListener("keydown", ({ key }) => key === "Enter" && finishTyping());
  // A slider's keys go no further, or every plot would restyle its cursors before the surface is drawn.
  const stopAtSlider = (event) => event.target.type === "range" && event.stopPropagation();
  for (const type of ["keydown", "keyup"]) document.addEventListener(type, stopAtSlider, true);
  // New controls arrive empty, and a menu whose options are rewritten keeps its position, not its value.
  const watcher = new MutationObserver(() => (fillControls(), showProblem(problem)));
  const changes = { childList: true, subtree: true, attributeFilter: ["value", "data-value", "data-input"] };
  for (const id of ["rail", "tabs", "reading"]) watcher.observe(element(id), changes);
  fillControls();
};
