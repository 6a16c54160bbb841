"use strict";
const config = { ...JSON.parse(document.getElementById("config").textContent), responsive: false };
const plots = [...document.querySelectorAll(".plot")];

// Draws each visible plot at its present size. The mesh waits until it is opened, since WebGL is slow to start.
function draw() {
  const jobs = plots.map((plot) => {
    const size = { width: plot.clientWidth, height: plot.clientHeight };
    if (plot.closest("details:not([open])") || !size.width) return null;
    if (plot.layout?.width === size.width) return null;
    // Drawn anew, since Plotly.relayout leaves a legend and a colour bar where the old margins had them.
    const figure = JSON.parse(plot.nextElementSibling.textContent);
    if (figure.layout.xaxis) figure.layout.xaxis.automargin = true;
    return Plotly.newPlot(plot, figure.data, { ...figure.layout, ...size }, config);
  });
  Promise.all(jobs).then(() => (document.body.dataset.state = "settled"));
}

// A browser lays out the printed page without running scripts, so the plots take its width beforehand.
function setPaper(printing) {
  document.documentElement.classList.toggle("paper", printing);
  draw();
}

addEventListener("beforeprint", () => setPaper(true));
addEventListener("afterprint", () => setPaper(false));
addEventListener("resize", draw);
document.addEventListener("toggle", draw, true);
draw();
