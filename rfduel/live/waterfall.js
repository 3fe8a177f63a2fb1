// The air, slot by slot: measured spectra where there are samples, and channel occupancy where there are none.

import { byId, changeMarks, plot, slotAxis } from "./plots.js";

// A waterfall is dark in either theme, and only its lightness carries the level.
const LEVELS = ["#05070f", "#12143a", "#43258a", "#82339a", "#c04a6e", "#ea7f35", "#ffe2a0"];
const PALETTE = palette();
const [NIGHT, LANE, WHITE, GOOD, JAM] = ["#070b16", "#141f38", "#ffffff", "#56b4e9", "#f59a23"];
const LEAST_RANGE_DB = 30;
const MOST_LABELS = 12;
const MOST_COLUMNS = 1024;

export function drawWaterfall(run, { slot, channel, outcome, jammed, spectra }, changes, look) {
  byId("air-title").textContent = spectra ? "Spectrum at the estimator" : "Channel occupancy";
  byId("scale").hidden = !spectra;
  const channels = [...Array(run.channels).keys()];
  const heights = spectra ? spectra.channels_hz.map((hz) => hz / 1e6) : channels;
  const half = spectra ? spectra.bandwidth_hz / 1.5e6 : 0.4;
  const [bottom, top] = [heights[0] - 1.3 * half, heights.at(-1) + 1.3 * half];
  const range = [bottom, top + 0.06 * (top - bottom)]; // with room for the names of changes
  const xaxis = { ...slotAxis(slot, run.waterfall_slots), nticks: slot.at(-1) < 1e5 ? 9 : 5 };

  const box = (x0, x1, y) => [[x0, y - half], [x1, y - half], [x1, y + half], [x0, y + half], [x0, y - half], [null, null]];
  const boxes = (corners, style) => ({ x: corners.map(([x]) => x), y: corners.map(([, y]) => y), mode: "lines", ...style });
  const lanes = boxes(heights.flatMap((y) => box(...xaxis.range, y)), { fill: "toself", fillcolor: LANE, line: { width: 0 } });
  const jams = boxes(
    jammed.flatMap(([row, index]) => box(slot[row] - 0.42, slot[row] + 0.42, heights[index])),
    { line: { color: JAM, width: 0.1 * look.rem }, ...(spectra ? {} : { fill: "toself", fillcolor: "#f59a2355" }) },
  );

  const size = look.rem * Math.min(0.8, 9 / Math.sqrt(8 * run.channels));
  const marks = Object.entries({
    delivered: { symbol: "circle", color: GOOD, line: { color: NIGHT, width: size / 7 } },
    held: { symbol: "circle", color: NIGHT, line: { color: WHITE, width: size / 6 } },
    lost: { symbol: "x", color: WHITE, size: 1.2 * size, line: { color: NIGHT, width: size / 9 } },
    unknown: { symbol: "diamond-open", color: WHITE },
  }).map(([name, marker]) => {
    const rows = [...outcome.keys()].filter((row) => outcome[row] === name);
    const [x, y] = [rows.map((row) => slot[row]), rows.map((row) => heights[channel[row]])];
    return { name, x, y, mode: "markers", marker: { size, ...marker } };
  });

  const labelled = channels.filter((index) => index % Math.ceil(run.channels / MOST_LABELS) === 0);
  const frequency = (index) => (spectra && run.channels <= 6 ? `<br>${heights[index].toFixed(2)} MHz` : "");
  plot("waterfall", look, [...(spectra ? [] : [lanes]), jams, ...marks], {
    xaxis,
    yaxis: {
      range,
      showgrid: false,
      tickvals: labelled.map((index) => heights[index]),
      ticktext: labelled.map((index) => `ch ${index}${frequency(index)}`),
    },
    margin: { l: frequency(0) ? 6.3 : 3.4, r: 0.3 },
    images: spectra ? [picture(spectra)] : [],
    plot_bgcolor: NIGHT,
    ...changeMarks(changes, xaxis, look, WHITE, true),
  });
}

/** The spectra as a picture with a pixel for each slot and bin. A slot without samples stays blank. */
function picture({ slot, levels, range, floor_dbfs, step_db, lowest_hz, bin_hz }) {
  const steps = atob(levels);
  const bins = steps.length / slot.length;
  const width = slot.at(-1) - slot[0] + 1;
  const columns = Math.min(width, MOST_COLUMNS);
  const dbfs = (step) => floor_dbfs + step * step_db;
  const low = 5 * Math.round(dbfs(range[0]) / 5) - 5;
  const high = Math.max(10 * Math.ceil(dbfs(range[1]) / 10), low + LEAST_RANGE_DB);
  const image = new ImageData(columns, bins);
  const pixels = new Uint32Array(image.data.buffer);
  slot.forEach((number, row) => {
    const column = Math.floor(((number - slot[0]) * columns) / width);
    for (let bin = 0; bin < bins; bin++) {
      const share = (dbfs(steps.charCodeAt(row * bins + bin)) - low) / (high - low);
      pixels[(bins - 1 - bin) * columns + column] = PALETTE[Math.round(255 * Math.min(Math.max(share, 0), 1))];
    }
  });
  const context = canvas(columns, bins);
  context.putImageData(image, 0, 0);
  const [top, bar, bottom] = byId("scale").children;
  [top.textContent, bottom.textContent] = [high, low].map((level) => `${level}`.replace("-", "−"));
  bar.style.background = `linear-gradient(to top, ${LEVELS})`;
  return {
    source: context.canvas.toDataURL(), layer: "below", sizing: "stretch", xref: "x", yref: "y",
    x: slot[0] - 0.5, sizex: width, y: (lowest_hz + (bins - 0.5) * bin_hz) / 1e6, sizey: (bins * bin_hz) / 1e6,
  };
}

function canvas(width, height) {
  return Object.assign(document.createElement("canvas"), { width, height }).getContext("2d", { willReadFrequently: true });
}

function palette() {
  const context = canvas(256, 1);
  context.fillStyle = context.createLinearGradient(0, 0, 256, 0);
  LEVELS.forEach((colour, index) => context.fillStyle.addColorStop(index / (LEVELS.length - 1), colour));
  context.fillRect(0, 0, 256, 1);
  return new Uint32Array(context.getImageData(0, 0, 256, 1).data.buffer);
}
