// Printing the live page. The paper's layout is not known in time to redraw, so each chart is scaled to fit it.
import { drawAll } from "./plots.js";

const pictures = () => document.querySelectorAll(".plot svg.main-svg");

const prepare = () => {
  drawAll();
  for (const picture of pictures()) {
    const plot = picture.closest(".plot");
    const { width, height } = plot.size;
    picture.setAttribute("viewBox", `0 0 ${width} ${height}`);
    plot.style.setProperty("--shape", width / height);
  }
};

export const startPrinting = () => {
  addEventListener("beforeprint", prepare);
  addEventListener("afterprint", () => pictures().forEach((picture) => picture.removeAttribute("viewBox")));
};
