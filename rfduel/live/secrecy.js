// The secrecy game: its panels.

import { byId, changeMarks, element, fixed, line, percent, plot, slotAxis } from "./plots.js";

const MOST_NAMED = 8;

export const title = "The secrecy game";
export const switchName = "Jamming";

export function setUp(run) {
  if (!run.places_m.length) byId("field-title").textContent = "Nodes, not to scale";
}

export function draw(run, { scene, changes }, look) {
  const { slot, bob_rate, eve_rate, secrecy_rate, utility } = scene.history;
  const goal = scene.equilibrium;
  drawLayout(run, scene, look);
  drawPowers(run, scene, look);
  drawGoal(run, scene);

  const xaxis = slotAxis(slot, run.history_slots);
  const smooth = (values) => trailingMean(values, run.smoothed_slots);
  const rates = [
    line(look, slot, smooth(bob_rate), look.ink, "dash"),
    line(look, slot, smooth(eve_rate), look.spy, "dot"),
    line(look, slot, smooth(secrecy_rate), look.good),
  ];
  const yaxis = { rangemode: "tozero", automargin: true, title: { text: "bit/s/Hz", standoff: 0.4 * look.rem } };
  plot("rates", look, rates, { xaxis, yaxis, ...changeMarks(changes, xaxis, look) });
  const utilities = [
    { x: slot, y: utility, mode: "markers", marker: { color: look.good, opacity: 0.4, size: 0.25 * look.rem } },
    line(look, slot, smooth(utility), look.good),
    ...(goal ? [line(look, xaxis.range, [goal.utility, goal.utility], look.goal, "dash")] : []),
  ];
  const marks = changeMarks(changes, xaxis, look, look.muted, true);
  plot("utility", look, utilities, { xaxis, yaxis: { automargin: true }, margin: { l: 2 }, ...marks });
}

function trailingMean(values, count) {
  return values.map((_, index) => {
    const known = values.slice(Math.max(index - count + 1, 0), index + 1).filter((value) => value !== null);
    return known.length ? known.reduce((sum, value) => sum + value) / known.length : null;
  });
}

function drawLayout(run, { positions_m, modes, jam_probability, power }, look) {
  const scaled = positions_m.length > 0;
  const fan = [...modes].map((_, index) => [0, (index + 0.5) / modes.length]);
  const places = scaled ? positions_m : [[1, 0.9], [1, 0.1], ...fan];
  const [alice, bob, ...spies] = places;
  const path = (pairs) => [0, 1].map((axis) => pairs.flatMap(([from, to]) => [from[axis], to[axis], null]));
  const inMode = (mode) => spies.filter((_, index) => modes[index] === mode);
  const nodes = (points, symbol, color, size = 1.6) => ({
    x: points.map(([x]) => x), y: points.map(([, y]) => y), mode: "markers",
    marker: { symbol, color, size: size * look.rem, line: { color: look.card, width: 0.12 * look.rem } },
  });
  const share = Math.sqrt(power / (Math.max(...run.powers) || 1));
  const link = line(look, ...path([[alice, bob]]), look.good);
  link.line.width *= 1 + 2.5 * share;
  const traces = [
    line(look, ...path(inMode("e").map((spy) => [alice, spy])), look.spy, "dot"),
    line(look, ...path(inMode("j").map((spy) => [spy, bob])), look.jam, "dash"),
    link,
    nodes([alice], "circle", `${look.good}38`, 1.6 + 3.4 * share),
    nodes([alice], "circle", look.good),
    nodes([bob], "square", look.ink, 1.4),
    nodes(inMode("e"), "triangle-up", look.spy, 1.8),
    nodes(inMode("j"), "x", look.jam),
  ];

  const all = [...places, ...run.places_m];
  const extents = [0, 1].map((axis) => all.map((place) => place[axis]));
  const span = Math.max(...extents.map((values) => Math.max(...values) - Math.min(...values))) || 1;
  const [xRange, yRange] = extents.map((values) => [Math.min(...values) - 0.17 * span, Math.max(...values) + 0.17 * span]);
  const names = ["<b>Alice</b>", "<b>Bob</b>", ...jam_probability.map((chance, index) => `<b>E${index}</b> jams ${percent(chance)}`)];
  const annotations = spies.length > MOST_NAMED ? names.slice(0, 2) : names;
  // A label goes above its node or below, whichever is away from the nearest other node.
  const above = (place) => {
    const distance = (other) => Math.hypot(other[0] - place[0], other[1] - place[1]);
    return places.filter((other) => other !== place).sort((a, b) => distance(a) - distance(b))[0][1] <= place[1];
  };
  const axis = (range) => ({ range, visible: scaled, ticksuffix: " m", nticks: 6 });
  plot("layout", look, traces, {
    xaxis: axis(xRange),
    yaxis: { ...axis(yRange), scaleanchor: "x" },
    margin: { l: scaled ? 3.8 : 0.6 },
    annotations: annotations.map((text, node) => ({
      text, x: places[node][0], y: places[node][1], showarrow: false,
      yshift: (above(places[node]) ? 1.6 : -1.6) * look.rem, bgcolor: `${look.card}c0`, font: { color: look.ink },
    })),
  });
}

function drawPowers({ powers }, { power_probability, equilibrium }, look) {
  const levels = [...powers.keys()];
  const labelled = levels.filter((level) => level % Math.ceil(powers.length / 8) === 0);
  const bars = {
    type: "bar", x: levels, y: power_probability, marker: { color: look.good, cornerradius: 0.25 * look.rem },
    text: powers.length <= 8 ? power_probability.map(percent) : [], textposition: "outside", cliponaxis: false,
    textfont: { color: look.ink, size: look.rem },
  };
  const star = equilibrium && {
    x: powers.indexOf(equilibrium.power), y: 1.23, text: "★", showarrow: false, font: { color: look.goal, size: 1.4 * look.rem },
  };
  plot("powers", look, [bars], {
    xaxis: { tickvals: labelled, ticktext: labelled.map((level) => `${+powers[level].toPrecision(3)}`), tickangle: 0 },
    yaxis: { range: [0, 1.32], tickvals: [0, 0.5, 1], tickformat: ".0%" },
    margin: { l: 3.2 },
    annotations: star ? [star] : [],
  });
}

function drawGoal(run, { power, modes, history, equilibrium: goal }) {
  const sign = (chance) => (chance === 1 ? element("span", "✖", "jam") : chance === 0 ? element("span", "▲", "spy") : percent(chance));
  const signs = (chances) => chances.flatMap((chance) => [sign(chance), " "]);
  byId("power-now").textContent = +power.toPrecision(3);
  byId("modes-now").replaceChildren(...signs([...modes].map((mode) => +(mode === "j"))));
  byId("utility-now").textContent = fixed(history.utility.at(-1), 3);
  byId("reached-text").textContent = goal ? `of the last ${run.averaged_slots} slots are as good` : "Too large to solve here: use rfduel solve.";
  if (!goal) return;
  byId("power-goal").textContent = +goal.power.toPrecision(3);
  byId("modes-goal").replaceChildren(...signs(goal.jam_probability));
  byId("utility-goal").textContent = fixed(goal.utility, 3);
  byId("reached").textContent = percent(goal.reached);
}
