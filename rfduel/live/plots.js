// One look for every plot. Sizes are in rem, so the plots grow with the screen.

export const byId = (id) => document.getElementById(id);

/** A new element. Its text stays text. */
export function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

export function currentLook() {
  const style = getComputedStyle(document.documentElement);
  const names = ["card", "raised", "line", "ink", "muted", "good", "jam", "spy", "goal"];
  const colours = names.map((name) => [name, style.getPropertyValue(`--${name}`)]);
  return { ...Object.fromEntries(colours), rem: parseFloat(style.fontSize), family: style.fontFamily };
}

export function plot(id, look, traces, { xaxis, yaxis, margin, ...layout }) {
  const target = byId(id);
  const axis = { gridcolor: look.line, zeroline: false, fixedrange: true, ticklabelstandoff: Math.round(look.rem / 4) };
  const margins = Object.entries({ l: 3, r: 0.6, t: 0.3, b: 1.6, ...margin });
  return Plotly.react(
    target,
    traces,
    {
      width: target.clientWidth,
      height: target.clientHeight,
      margin: Object.fromEntries(margins.map(([side, size]) => [side, size * look.rem])),
      font: { family: look.family, size: 0.9 * look.rem, color: look.muted },
      paper_bgcolor: look.card,
      plot_bgcolor: look.card,
      showlegend: false,
      xaxis: { ...axis, ...xaxis },
      yaxis: { ...axis, nticks: 5, ...yaxis },
      ...layout,
    },
    { staticPlot: true },
  );
}

export function line(look, x, y, color, dash = "solid", more = {}) {
  return { x, y, mode: "lines", line: { color, dash, width: 0.17 * look.rem }, ...more };
}

/** The latest `span` slots, which scroll once they fill the axis. */
export function slotAxis(slots, span) {
  const first = Math.min(slots[0], Math.max(slots.at(-1) - span + 1, 1));
  const last = Math.max(slots.at(-1), span);
  return { range: [first - 0.5, last + 0.5], showgrid: false, tickformat: ",d", tickangle: 0, nticks: last < 1e5 ? 5 : 3 };
}

/** The presenter's changes as upright lines, with or without their names. */
export function changeMarks(changes, { range: [first, last] }, look, colour = look.muted, labelled = false) {
  const shown = changes.filter(({ slot }) => slot > first && slot <= last);
  const shapes = shown.map(({ slot }) => ({
    type: "line", x0: slot - 0.5, x1: slot - 0.5, yref: "paper", y0: 0, y1: 1,
    line: { color: colour, width: 0.1 * look.rem, dash: "dot" },
  }));
  const crowded = (index) => shown.some(({ slot }, other) => other !== index && Math.abs(slot - shown[index].slot) < (last - first) / 3);
  const annotations = shown.map((change, index) => ({
    x: change.slot - 0.5, yref: "paper", y: 1, yshift: crowded(index) && index % 2 ? -1.4 * look.rem : 0, yanchor: "top",
    xanchor: change.slot > last - (last - first) / 5 ? "right" : "left",
    text: plain(describe(change)), showarrow: false, borderpad: 0.1 * look.rem, bgcolor: "#ffffff", font: { color: "#101828" },
  }));
  return { shapes, annotations: labelled ? annotations : [] };
}

function describe({ control, value }) {
  if (control === "policy") return `sensor: ${value}`;
  if (control === "pattern") return value ? "new pattern" : "reset";
  return value ? "interference on" : "interference off";
}

/** Plotly reads tags in its labels. */
function plain(text) {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

export const percent = (share) => `${Math.round(100 * share)}%`;
export const fixed = (value, digits) => (value === null ? "–" : value.toFixed(digits));
