// The visitor's own study, in the browser's storage as the text of its saved file; and requests about any study.
import { element } from "./callbacks.js";
import { base, post } from "./requests.js";

const KEY = `bfsurface-study:${base}`;
const POLL = 300;

export const token = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

export const ownStudy = () => {
  try {
    return localStorage.getItem(KEY) ?? "";
  } catch {
    return "";
  }
};

// A saved study has one line for each row.
export const showCount = () => (element("study-count").textContent = ownStudy().match(/^\{"label"/gm)?.length ?? "");

export const keepOwnStudy = (text) => {
  try {
    localStorage.setItem(KEY, text);
  } catch {
    throw new Error("This browser's storage is full or switched off, so your study stays as it was.");
  }
  showCount();
};

export const whenAnotherTabWrites = (listener) => addEventListener("storage", ({ key }) => (key ?? KEY) === KEY && listener());

// Asks until the reply is finished, and gives it, or the file that it is. `heard` gets each reply, and stops the asking
// by returning false. A problem is thrown.
export const ask = async (path, message, heard = () => true) => {
  for (let done = 0; ; ) {
    const response = await post(`_study/${path}`, JSON.stringify({ ...message, done }));
    if (response.headers.has("Content-Disposition")) return response.blob();
    const reply = await response.json();
    if (!heard(reply)) return null;
    if (reply.problem) throw new Error(reply.problem.text);
    if (!reply.unfinished) return reply;
    if (!(reply.done > done)) await new Promise((resume) => setTimeout(resume, POLL));
    done = reply.done ?? done;
  }
};
