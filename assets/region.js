// Dragging the edges of the plausible region. Each is a handle laid over Plotly's shape, for a mouse or a finger.
import { shownValue, valueAlong } from "./controls.js";
import { edit, whenSettled } from "./state.js";

const STILL = 6; // Within this many pixels a press is a click, which moves the prior.
const EDGES = { left: [0, 0], right: [0, 1], bottom: [1, 0], top: [1, 1] }; // The axis, and which of its ends.
const GROUPS = ["plausible-low", "plausible-high"];

const axesOf = (plot) => [plot._fullLayout.xaxis, plot._fullLayout.yaxis];

const place = (box, [[left, right], [bottom, top]]) => {
  const sides = { left: Math.min(left, right), top: Math.min(top, bottom), width: Math.abs(right - left), height: Math.abs(bottom - top) };
  for (const [side, pixels] of Object.entries(sides)) box.style[side] = `${pixels}px`;
};

// The other end stays where it is, also if it is out of view. An edge dragged past it becomes the other edge.
const commit = (name, end, value) =>
  whenSettled(() => {
    const values = [value, shownValue(GROUPS[1 - end], name)].sort((one, other) => one - other);
    edit([{ group: "plausible", name, values }]);
  });

const drag = (plot, box, [axis, end], down) => {
  const [name, scale, ends] = [box.names[axis], axesOf(plot)[axis], structuredClone(box.ends)];
  const frame = plot.getBoundingClientRect();
  const listening = new AbortController();
  let value = null;
  const move = ({ clientX, clientY }) => {
    if (value === null && Math.hypot(clientX - down.clientX, clientY - down.clientY) < STILL) return;
    const along = ((axis ? clientY - frame.top : clientX - frame.left) - scale._offset) / scale._length;
    value = valueAlong(name, Math.min(Math.max(axis ? 1 - along : along, 0), 1));
    ends[axis][end] = scale._offset + scale.c2p(Number(value));
    box.dataset.value = value;
    place(box, ends);
  };
  const stop = ({ type }) => {
    listening.abort();
    if (type === "pointerup" && value !== null) return commit(name, end, value);
    delete box.dataset.value;
    place(box, box.ends);
  };
  down.target.setPointerCapture(down.pointerId);
  const listeners = { pointermove: move, pointerup: stop, pointercancel: stop };
  for (const [type, listener] of Object.entries(listeners)) addEventListener(type, listener, { signal: listening.signal });
};

const create = (plot) => {
  const box = Object.assign(plot.appendChild(document.createElement("div")), { className: "region" });
  for (const [side, edge] of Object.entries(EDGES)) {
    const handle = Object.assign(box.appendChild(document.createElement("div")), { className: side, title: "Drag to change the plausible range" });
    handle.addEventListener("pointerdown", (down) => down.button === 0 && drag(plot, box, edge, down));
  }
  return box;
};

const follow = ({ target: plot }) => {
  const { shapes, meta } = plot.figure.layout;
  const shape = plot.figure.moves?.length && shapes?.find(({ name }) => name === "plausible");
  if (!shape) return plot.region && (plot.region.hidden = true);
  const [box, [x, y], strip] = [(plot.region ??= create(plot)), axesOf(plot), meta.plausible.length === 1];
  const pixels = (scale, ...values) => values.map((value) => scale._offset + scale.c2p(value));
  const ends = [pixels(x, shape.x0, shape.x1), strip ? [y._offset + y._length, y._offset] : pixels(y, shape.y0, shape.y1)];
  Object.assign(box, { ends, names: meta.plausible, hidden: false }).classList.toggle("strip", strip);
  delete box.dataset.value;
  place(box, ends);
};

export const startRegions = () => document.addEventListener("drawn", follow);
