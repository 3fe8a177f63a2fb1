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
  const rates = [
    line(look, slot, bob_rate, look.ink, "7px,2px"),
    line(look, slot, eve_rate, look.spy, "2px,2px"),
    line(look, slot, secrecy_rate, look.good),
  ];
  const yaxis = { rangemode: "tozero", automargin: true, title: { text: "bit/s/Hz", standoff: 0.4 * look.rem } };
  plot("rates", look, rates, { xaxis, yaxis, ...changeMarks(changes, xaxis, look) });
  const utilities = [
    line(look, slot, utility, look.good),
    ...(goal ? [line(look, xaxis.range, [goal.utility, goal.utility], look.goal, "dash")] : []),
  ];
  const marks = changeMarks(changes, xaxis, look, look.muted, true);
  plot("utility", look, utilities, { xaxis, yaxis: { rangemode: "tozero", automargin: true }, margin: { l: 2 }, ...marks });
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
    nodes([alice], "circle", `${look.good}38`, 1.6 + 2.6 * share),
    nodes([alice], "circle", look.good),
    nodes([bob], "square", look.ink, 1.4),
    nodes(inMode("e"), "triangle-up", look.spy, 1.8),
    nodes(inMode("j"), "x", look.jam),
  ];

  const all = [...places, ...run.places_m];
  const extents = [0, 1].map((axis) => all.map((place) => place[axis]));
  const span = Math.max(...extents.map((values) => Math.max(...values) - Math.min(...values))) || 1;
  const [xRange, yRange] = extents.map((values) => [Math.min(...values) - 0.17 * span, Math.max(...values) + 0.17 * span]);
  const names = ["Alice", "Bob", ...jam_probability.map((chance, index) => `E${index} jams ${percent(chance)}`)];
  const annotations = spies.length > MOST_NAMED ? names.slice(0, 2) : names;
  // A label goes above its node, unless another node or the link is in the way.
  const covered = ([x, y], [otherX, otherY]) => otherY > y && otherY - y < 0.15 * span && Math.abs(otherX - x) < 0.15 * span;
  const above = (place, node) => (node < 2 ? place[1] >= places[1 - node][1] : !places.some((other) => covered(place, other)));
  const axis = (range) => ({ range, visible: scaled, ticksuffix: " m", nticks: 6 });
  plot("layout", look, traces, {
    xaxis: axis(xRange),
    yaxis: { ...axis(yRange), scaleanchor: "x" },
    margin: { l: scaled ? 3.8 : 0.6 },
    annotations: annotations.map((text, node) => ({
      text, x: places[node][0], y: places[node][1], showarrow: false,
      yshift: (above(places[node], node) ? 1 : -1) * (node ? 1.7 : 2.8) * look.rem, bgcolor: look.card, font: { color: look.ink },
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
    xaxis: { tickvals: labelled, ticktext: labelled.map((level) => `${+powers[level].toPrecision(3)}`), tickangle: 0, showgrid: false },
    yaxis: { range: [0, 1.32], tickvals: [0, 0.5, 1], tickformat: ".0%" },
    margin: { l: 3.2 },
    annotations: star ? [star] : [],
  });
}

function drawGoal(run, { power, modes, utility, equilibrium: goal }) {
  const sign = (chance) => (chance === 1 ? element("span", "✖", "jam") : chance === 0 ? element("span", "▲", "spy") : percent(chance));
  const signs = (chances) => chances.flatMap((chance) => [sign(chance), " "]);
  byId("power-now").textContent = +power.toPrecision(3);
  byId("modes-now").replaceChildren(...signs([...modes].map((mode) => +(mode === "j"))));
  byId("utility-now").textContent = fixed(utility, 3);
  byId("reached-text").textContent = goal ? `of the last ${run.recent_slots} slots at equilibrium` : "Too large to solve here: use rfduel solve.";
  if (!goal) return;
  byId("power-goal").textContent = +goal.power.toPrecision(3);
  byId("modes-goal").replaceChildren(...signs(goal.jam_probability));
  byId("utility-goal").textContent = fixed(goal.utility, 3);
  byId("reached").textContent = percent(goal.reached);
}
