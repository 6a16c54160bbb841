// Starts the page once Dash has laid it out. The two functions below are all that Dash calls.
import { complain, copyLink, startActions } from "./actions.js";
import { startCallbacks } from "./callbacks.js";
import { startControls } from "./controls.js";
import { startPrinting } from "./printing.js";
import { startRegions } from "./region.js";
import { change, receiveCallback, setTheme, startState } from "./state.js";
import { startStudies } from "./study.js";

const darkByDefault = matchMedia("(prefers-color-scheme: dark)");
setTheme(darkByDefault.matches);
darkByDefault.addEventListener("change", ({ matches }) => setTheme(matches));

(window.dash_clientside ??= {}).page = Object.freeze({
  start: () => [startCallbacks, () => startControls(change), startActions, startRegions, startPrinting, startStudies, startState].forEach((start) => start()),
  receive(reply) {
    if (!receiveCallback(reply)) return;
    if (reply.problem) complain(reply.problem.text);
    if (reply.copy_link) copyLink();
  },
});
