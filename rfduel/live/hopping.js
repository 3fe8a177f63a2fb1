// The hopping game: its panels, and the controls of the jammer and the sensor.

import { byId, changeMarks, element, fixed, line, percent, plot, slotAxis } from "./plots.js";
import { drawWaterfall } from "./waterfall.js";

const JAMMED_SHARE = 0.45;
const WIDEST_STATE = 1e9;

export const title = "The hopping game";
export const switchName = "Interferer";

let pattern = [];

export function setUp(run, send) {
  byId("steering").append(byId("hopping-controls").content);
  byId("policy").append(...run.policies.map((name) => new Option(name, name)));
  byId("period").max = run.most_phases;
  const jam = (rows) => {
    pattern = rows ?? pattern;
    send("pattern", rows);
  };
  byId("shuffle").onclick = () => jam(pattern.map(() => randomPhase(run.channels)));
  byId("barrage").onclick = () => jam(pattern.map((row) => row.map(() => true)));
  byId("restore").onclick = () => jam(null);
  byId("period").onchange = ({ target }) => {
    if (!target.value || !target.reportValidity()) return;
    jam(Array.from({ length: target.valueAsNumber }, (_, phase) => pattern[phase] ?? randomPhase(run.channels)));
  };
  byId("policy").onchange = byId("relearn").onclick = () => send("policy", byId("policy").value);
  byId("beliefs").onclick = ({ target }) => {
    if (!target.cell) return;
    const [phase, channel] = target.cell;
    jam(pattern.with(phase, pattern[phase].with(channel, !pattern[phase][channel])));
  };
}

/** Leaves a channel clear, so that there is something to learn. */
function randomPhase(channels) {
  const spared = Math.floor(Math.random() * channels);
  return Array.from({ length: channels }, (_, channel) => channel !== spared && Math.random() < JAMMED_SHARE);
}

export function draw(run, { scene, controls, changes, status }, look) {
  pattern = scene.beliefs.jammed;
  byId("policy").value = controls.policy ?? run.policy;
  if (document.activeElement !== byId("period")) byId("period").value = pattern.length;
  drawWaterfall(run, scene.waterfall, changes, look);
  drawBeliefs(run, scene.beliefs, controls.jamming, status === "live");

  const { slot, state, estimate, delivered, throughput, genie } = scene.history;
  const xaxis = slotAxis(slot, run.history_slots);
  const shared = { xaxis, ...changeMarks(changes, xaxis, look) };
  const filled = { fill: "tozeroy", fillcolor: `${look.good}30` };
  drawPlant(slot, state, estimate, run.state_spread, shared, look);
  plot("delivery", look, [line(look, slot, delivered, look.good, "solid", filled)], {
    ...shared,
    yaxis: { range: [-0.03, 1.06], tickvals: [0, 0.5, 1], tickformat: ".0%" },
    margin: { l: 3.2 },
  });
  const rewards = [line(look, slot, genie, look.muted, "dash"), line(look, slot, throughput, look.good, "solid", filled)];
  plot("throughput", look, rewards, { ...shared, yaxis: { rangemode: "tozero", automargin: true }, margin: { l: 1.6 } });
  byId("delivered-now").textContent = percent(delivered.at(-1));
  byId("throughput-now").textContent = fixed(throughput.at(-1), 2);
}

/** Linear near 0 and logarithmic beyond, since in an outage an unstable plant grows without bound. */
function drawPlant(slot, state, estimate, spread, shared, look) {
  const squash = (value) => (value === null ? null : Math.asinh(value / (2 * spread)));
  const [states, estimates] = [state.map(squash), estimate.map(squash)];
  const reach = Math.min(Math.max(squash(5 * spread), ...states.map(Math.abs)), squash(WIDEST_STATE * spread));
  const decade = 10 ** Math.floor(Math.log10(2 * spread * Math.sinh(reach)));
  const outer = squash(5 * decade) < reach ? 5 * decade : decade;
  const inner = 10 ** Math.round(Math.log10(2 * spread * Math.sinh(squash(outer) / 2)));
  const ticks = [0, outer, -outer, ...(outer >= 10 * inner && squash(inner) > reach / 4 ? [inner, -inner] : [])];
  const label = (value) => (value && Math.abs(Math.log10(Math.abs(value))) > 3 ? value.toExponential(0) : `${+value.toPrecision(1)}`);
  const traces = [line(look, slot, states, look.ink), line(look, slot, estimates, look.good, "3px,2px")];
  for (const trace of traces) trace.line.width *= 0.75;
  plot("plant", look, traces, {
    ...shared,
    yaxis: {
      range: [-1.08 * reach, 1.08 * reach],
      tickvals: ticks.map(squash),
      ticktext: ticks.map((value) => label(value).replace("+", "").replaceAll("-", "−")),
    },
    margin: { l: 3.3 },
  });
}

function drawBeliefs(run, { probability, jammed, phase: now }, jamming, live) {
  const grid = byId("beliefs");
  if (grid.phases !== jammed.length) buildGrid(grid, jammed.length, run.channels);
  grid.classList.toggle("silent", !jamming);
  const roomy = jammed.length <= 10 && run.channels <= 12;
  for (const button of grid.querySelectorAll("button")) {
    const [phase, channel] = button.cell;
    const chance = probability[phase][channel] ?? 0;
    button.style.setProperty("--chance", chance.toFixed(2));
    button.classList.toggle("likely", chance > 0.6);
    button.textContent = roomy && chance >= 0.005 ? Math.round(100 * chance) : "";
    button.ariaPressed = jammed[phase][channel];
    button.disabled = !live;
  }
  grid.querySelectorAll(".phase").forEach((label, phase) => label.classList.toggle("now", phase === now));
}

function buildGrid(grid, phases, channels) {
  grid.phases = phases;
  grid.style.setProperty("--phases", phases);
  grid.style.setProperty("--channels", channels);
  grid.style.setProperty("--gap", `${Math.min(0.25, 2.5 / Math.max(phases, channels))}rem`);
  const label = (index, count, text) => (index % Math.ceil(count / 12) ? "" : text);
  const cells = [];
  for (let channel = channels - 1; channel >= 0; channel--) {
    cells.push(element("span", label(channel, channels, `ch ${channel}`)));
    for (let phase = 0; phase < phases; phase++) {
      const ariaLabel = `Jam channel ${channel} in phase ${phase + 1}`;
      cells.push(Object.assign(element("button"), { cell: [phase, channel], ariaLabel }));
    }
  }
  cells.push(element("span", "phase"));
  for (let phase = 0; phase < phases; phase++) cells.push(element("span", label(phase, phases, phase + 1), "phase"));
  grid.replaceChildren(...cells);
}
