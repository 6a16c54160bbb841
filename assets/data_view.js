// The data view (see web/features/data_view.py). It is drawn again only when the data or its reading has changed.
import { element, sendMessage, showParts } from "./callbacks.js";

let drawn = { file: null, reading: null };
let firstRow = "0";

export const showRows = (request, text = firstRow) => sendMessage("data_view", { ...request, text: (firstRow = text) });

// `wanted` has a key for the file and one for its reading, or is null where there is no file.
export const updateDataView = (wanted, request) => {
  if (wanted?.file !== drawn.file) {
    firstRow = "0";
    showParts({ "data-columns": [], "data-rows": [] });
  }
  element("data-view").hidden = !wanted;
  document.body.classList.toggle("has-table", Boolean(wanted));
  if (wanted && (wanted.file !== drawn.file || wanted.reading !== drawn.reading)) showRows(request);
  drawn = wanted ?? {};
};

export const goToDataView = () => {
  element("data-view").scrollIntoView({ behavior: "smooth" });
  element("data-view").focus({ preventScroll: true });
};
