// Asks for frames and draws them. While the run is live the controls steer it; afterwards, the playback.

import { byId, currentLook, element } from "./plots.js";

const PACES = [1, 2, 5, 10, 25, 50, 200, 1000];
const FRAME_MS = 80;
const IDLE_MS = 200;
const RETRY_MS = 2000;
const LEAST_REST_MS = 15;
const PATIENCE_MS = 30_000;

const run = await (await fetch("run")).json();
const game = await import(`./${run.game}.js`);
const playback = { row: null, pace: run.talk_pace, paused: true };
let frame = null;
let drawn = "";
let sending = Promise.resolve();
let sent = 0;
let answered = true;

const isLive = () => frame?.status === "live";
const isPaused = () => (isLive() ? frame.controls.pause : playback.paused);

function notify(text) {
  byId("notice").textContent = text ?? "";
  byId("notice").hidden = !text;
}

/** Controls go out one after another, so that they arrive in the order of the clicks. */
function send(control, value) {
  sent++;
  drawn = "";
  sending = sending.then(async () => {
    try {
      const signal = AbortSignal.timeout(PATIENCE_MS);
      const answer = await fetch("control", { method: "POST", body: JSON.stringify({ control, value }), signal });
      notify(await answer.text());
    } catch {
      notify("The run did not take that. To stop it, press Ctrl-C in its terminal.");
    }
  });
}

function badges() {
  const onRadios = Boolean(run.radios);
  const radios = { real: "real radios", virtual: "virtual radios", mixed: "real and virtual radios" }[run.radios];
  const interference = { mixed: "transmitted and injected" }[run.interference] ?? run.interference ?? "simulated";
  const real = onRadios && run.radios !== "virtual";
  return [
    element("li", `${run.backend} backend`),
    element("li", radios ?? "no radios", real ? "on-air" : ""),
    ...(real ? [element("li", run.containment)] : []),
    element("li", `interference ${interference}`, real && run.interference !== "injected" ? "on-air" : ""),
  ];
}

function setUp() {
  byId("title").textContent = game.title;
  document.title = `${run.name} · rfduel`;
  byId("badges").append(...badges());
  document.querySelector("main").append(byId(run.game).content);
  document.querySelector("main").className = run.game;
  game.setUp(run, send);

  byId("pause").onclick = () => {
    if (isLive()) return send("pause", !isPaused());
    if (!frame) return;
    playback.paused = !playback.paused;
    if (!playback.paused && playback.row >= frame.rows) playback.row = 1;
  };
  byId("step").onclick = () => (isLive() ? send("step") : (playback.row = Math.min(frame.row + 1, frame.rows)));
  byId("pace").onchange = ({ target }) => (isLive() ? send("pace", +target.value || null) : (playback.pace = +target.value));
  byId("position").oninput = ({ target }) => (playback.row = target.valueAsNumber);
  byId("jamming").onclick = () => send("jamming", byId("jamming").ariaChecked !== "true");
  byId("stop").onclick = () => send("stop");
  byId("theme").onclick = () => {
    document.documentElement.classList.toggle("light");
    redraw();
  };
  new ResizeObserver(redraw).observe(document.querySelector("main"));
  onkeydown = (event) => {
    const id = { " ": "pause", arrowright: "step", i: "jamming" }[event.key.toLowerCase()];
    if (!id || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select, button:focus-visible")) return;
    event.preventDefault();
    byId(id).click();
  };
  // After a click the keys are the page's again. The keyboard's own focus stays where it is.
  onclick = ({ target, detail }) => detail && target.closest("button")?.blur();
}

function showPace(pace) {
  const paces = [...new Set([...PACES, ...(pace ? [pace] : [])])].sort((a, b) => a - b);
  const options = paces.map((value) => new Option(`${+value.toPrecision(3)} slots/s`, value));
  if (isLive()) options.push(new Option("no limit", 0));
  const select = byId("pace");
  const key = `${options.map(({ value }) => value)} ${pace}`;
  if (select.key === key) return;
  select.replaceChildren(...options);
  Object.assign(select, { key, value: pace ?? 0 });
}

function status() {
  if (isLive()) return !answered ? "No answer" : isPaused() ? "Paused" : "● Live";
  return frame.row === frame.rows ? frame.status[0].toUpperCase() + frame.status.slice(1) : "Playback";
}

function redraw() {
  if (!frame) return;
  const [live, paused] = [isLive(), isPaused()];
  document.body.classList.toggle("live", live);
  byId("slot").textContent = frame.slot.toLocaleString("en");
  Object.assign(byId("status"), { textContent: status(), className: live && answered && !paused ? "running" : "" });
  byId("pause").textContent = !paused ? "Pause" : live ? "Resume" : "Play";
  byId("step").disabled = !paused;
  byId("steering").disabled = !live;
  byId("jamming").ariaChecked = frame.controls.jamming;
  byId("jamming").lastChild.textContent = `${game.switchName} ${frame.controls.jamming ? "on" : "off"}`;
  Object.assign(byId("position"), { hidden: live, max: frame.rows, value: frame.row });
  showPace(live ? frame.controls.pace : playback.pace);
  if (frame.error) notify(frame.error);
  if (frame.scene) game.draw(run, frame, currentLook());
}

function advancePlayback(elapsed_s) {
  if (playback.paused) return;
  playback.row = Math.min(playback.row + playback.pace * elapsed_s, frame.rows);
  playback.paused = playback.row === frame.rows;
}

/** The next frame's text, or null if there is no answer. */
async function fetchFrame() {
  const address = playback.row === null ? "frame" : `frame?row=${Math.floor(playback.row)}`;
  try {
    const answer = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) });
    return answer.ok ? await answer.text() : null;
  } catch {
    return null;
  }
}

function noteAnswer(came) {
  if (came === answered) return;
  answered = came;
  const silence = isLive()
    ? "The run does not answer. See its terminal, where Ctrl-C stops it."
    : "rfduel has ended. To play this run back: rfduel view DIR";
  notify(came ? null : silence);
  redraw();
}

async function nextFrame() {
  await sending;
  const sentBefore = sent;
  const text = await fetchFrame();
  noteAnswer(text !== null);
  // A frame from before the latest control would undo that control on the screen.
  if (text === null || sent !== sentBefore || text + playback.paused === drawn) return;
  const first = frame === null;
  frame = JSON.parse(text);
  if (!isLive() && playback.row === null) {
    Object.assign(playback, first ? { row: 1, paused: false } : { row: frame.rows });
    if (first) return nextFrame();
  }
  drawn = text + playback.paused;
  redraw();
}

/** A hidden page gets no animation frames, and so asks for nothing. */
async function follow(before_ms) {
  const now_ms = performance.now();
  advancePlayback((now_ms - before_ms) / 1000);
  try {
    await nextFrame();
  } finally {
    const interval_ms = !answered ? RETRY_MS : isPaused() ? IDLE_MS : FRAME_MS;
    const wait_ms = Math.max(now_ms + interval_ms - performance.now(), LEAST_REST_MS);
    setTimeout(() => requestAnimationFrame(() => follow(now_ms)), wait_ms);
  }
}

setUp();
follow(performance.now());
