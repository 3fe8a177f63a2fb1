// The air, slot by slot: measured spectra where there are samples, and channel occupancy where there are none.

import { byId, changeMarks, plot, slotAxis } from "./plots.js";

// A waterfall is dark in either theme, and only its lightness carries the level.
const LEVELS = [[0, "#070b16"], [0.2, "#0e1a36"], [0.55, "#2b4f8a"], [0.8, "#7fa3d1"], [1, "#ffffff"]];
const [NIGHT, LANE, WHITE, GOOD, JAM] = ["#070b16", "#141f38", "#ffffff", "#56b4e9", "#f59a23"];
const LEAST_RANGE_DB = 30;
const MOST_LABELS = 12;

export function drawWaterfall(run, { slot, channel, outcome, jammed, spectra }, changes, look) {
  byId("air-title").textContent = spectra ? "Spectrum at the estimator" : "Channel occupancy";
  const channels = [...Array(run.channels).keys()];
  const heights = spectra ? spectra.channels_hz.map((hz) => hz / 1e6) : channels;
  const half = spectra ? spectra.bandwidth_hz / 1.7e6 : 0.4;
  const range = [heights[0] - (spectra ? 2.6 * half : 0.55), heights.at(-1) + (spectra ? 2.6 * half : 0.55)];
  const xaxis = { ...slotAxis(slot, run.waterfall_slots), nticks: slot.at(-1) < 1e5 ? 9 : 5 };

  const box = (x0, x1, y) => [[x0, y - half], [x1, y - half], [x1, y + half], [x0, y + half], [x0, y - half], [null, null]];
  const boxes = (corners, style) => ({ x: corners.map(([x]) => x), y: corners.map(([, y]) => y), mode: "lines", ...style });
  const lanes = boxes(heights.flatMap((y) => box(...xaxis.range, y)), { fill: "toself", fillcolor: LANE, line: { width: 0 } });
  const jams = boxes(
    jammed.flatMap(([row, index]) => box(slot[row] - 0.42, slot[row] + 0.42, heights[index])),
    { line: { color: JAM, width: 0.11 * look.rem }, ...(spectra ? {} : { fill: "toself", fillcolor: "#f59a2355" }) },
  );

  const size = look.rem * Math.min(0.85, 9 / Math.sqrt(8 * run.channels));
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
  plot("waterfall", look, [spectra ? heatmap(spectra, look) : lanes, jams, ...marks], {
    xaxis,
    yaxis: {
      range,
      showgrid: false,
      tickvals: labelled.map((index) => heights[index]),
      ticktext: labelled.map((index) => `<b>ch ${index}</b>${frequency(index)}`),
    },
    margin: spectra ? { l: run.channels <= 6 ? 6 : 3.4, r: 3.8 } : { l: 3.4 },
    plot_bgcolor: NIGHT,
    ...changeMarks(changes, xaxis, look, WHITE, true),
  });
}

function heatmap({ slot, levels, range, floor_dbfs, step_db, lowest_hz, bin_hz }, look) {
  const steps = Uint8Array.from(atob(levels), (letter) => letter.charCodeAt(0));
  const bins = steps.length / slot.length;
  const dbfs = (step) => floor_dbfs + step * step_db;
  const lines = slot.map((_, row) => Float32Array.from(steps.subarray(row * bins, (row + 1) * bins), dbfs));
  // A slot that was missed, or whose samples were, stays blank.
  const blank = new Float32Array(bins).fill(floor_dbfs);
  const columns = slot.flatMap((number, row) => [
    ...(row && number > slot[row - 1] + 1 ? [[number - 0.5, blank]] : []),
    [number + 0.5, lines[row]],
  ]);
  const zmin = 5 * Math.floor(dbfs(range[0]) / 5);
  return {
    type: "heatmap",
    z: columns.map(([, line]) => line),
    transpose: true,
    x: [slot[0] - 0.5, ...columns.map(([edge]) => edge)],
    y0: lowest_hz / 1e6,
    dy: bin_hz / 1e6,
    zmin,
    zmax: Math.max(5 * Math.ceil(dbfs(range[1]) / 5), zmin + LEAST_RANGE_DB),
    colorscale: LEVELS,
    colorbar: {
      title: { text: "dBFS" }, thickness: 0.6 * look.rem, outlinewidth: 0, x: 1, xpad: 0.4 * look.rem, ypad: 0, nticks: 5,
    },
  };
}
