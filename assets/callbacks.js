// The browser's side of web/callbacks.py: messages to Dash callbacks, and the children of Dash's elements.
import { busyWhile, showActivity } from "./requests.js";

const shown = new Map();
const due = new Map();
let serial = 0;
let starting = null;

export const element = (id) => document.getElementById(id);

// Sets the children of elements by id, leaving alone those that have not changed.
export const showParts = (parts = {}) => {
  for (const [id, children] of Object.entries(parts)) {
    const text = JSON.stringify(children);
    if (shown.get(id) !== text || (text === "[]" && element(id).firstChild)) dash_clientside.set_props(id, { children });
    shown.set(id, text);
  }
};

export const sendMessage = (name, message = {}) => {
  dash_clientside.set_props(`${name}-message`, { "data-message": { ...message, serial: ++serial } });
  clearTimeout(starting);
  starting = setTimeout(() => showActivity((starting = null)), 100); // Until Dash says that it is loading.
  showActivity();
};

// Each panel has one call in flight, so that slow ones do not pile up on the server.
const sendDue = () => {
  for (const [panel, message] of due) {
    if (!panel.querySelector("[data-dash-is-loading]") && due.delete(panel)) sendMessage(panel.dataset.callback, message);
  }
  showActivity();
};

export const updatePanels = (message, panels = document.querySelectorAll("[data-callback]")) => {
  for (const panel of panels) {
    if (panel.dataset.callback && panel.open !== false && panel.checkVisibility()) due.set(panel, message);
  }
  sendDue();
};

export const startCallbacks = () => {
  const root = element("react-entry-point");
  busyWhile(() => starting !== null || [...root.children].some((part) => part.matches("._dash-loading-callback")));
  new MutationObserver(sendDue).observe(element("page"), { subtree: true, attributeFilter: ["data-dash-is-loading"] });
  new MutationObserver(showActivity).observe(root, { childList: true });
};
