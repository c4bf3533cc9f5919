// The replay viewer. It knows no rules: it draws the story that story.py wrote into the page.
"use strict";

const byId = (/** @type {string} */ id) => document.getElementById(id);
const story = JSON.parse(byId("story").textContent);
const narrow = matchMedia("(max-width: 40rem)");
const STEP_MS = 900;

// A hand's frames are its deal (move 0), each move, and its result.
const frames = story.hands.flatMap((hand, number) =>
  Array.from({ length: hand.steps.length + 2 }, (_, move) => ({
    hand,
    number,
    move,
    done: hand.steps.slice(0, move),
    step: hand.steps[move - 1],
    ended: move > hand.steps.length,
  })),
);
let position = 0;
/** @type {number | null} The seat whose view is shown, or null for all hands. */
let viewer = null;
let timer = 0;

const knows = (/** @type {number} */ seat) => viewer === null || viewer === seat;
const wording = (/** @type {{seat: number, text: string, seen: string}} */ step) => (knows(step.seat) ? step.text : step.seen);

/**
 * @param {string} name
 * @param {object} properties
 * @param {(Node | string)[]} children
 */
function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

// Drawing

function drawSeats({ hand, done, step, ended }) {
  document.querySelectorAll(".seat").forEach((panel, seat) => {
    const last = done.findLast((past) => past.seat === seat);
    const sizes = hand.steps.filter((any) => any.seat === seat).map((any) => any.held.length);
    drawRack(panel.querySelector(".rack"), last?.held ?? hand.dealt[seat], {
      room: Math.max(hand.dealt[seat].length, ...sizes),
      open: knows(seat) || (ended && hand.end !== "forfeit"),
      fresh: step?.act === "draw" ? step.tile : null,
    });
    const lacks = last?.lacks.length ? `has no ${last.lacks.join(narrow.matches ? "," : ", ")}` : "";
    const pips = `${hand.pips[seat]} ${hand.pips[seat] === 1 ? "pip" : "pips"}`;
    panel.querySelector(".lacks").textContent = ended && hand.end !== "forfeit" ? pips : lacks;
    panel.classList.toggle("acting", step?.seat === seat);
  });
}

function drawLine({ hand, done, step }) {
  // The whole hand is laid out, so that no tile moves once it is down.
  const isPlay = (any) => any.act === "play";
  const reach = narrow.matches ? 7 : 10;
  const line = layLine(hand.steps.filter(isPlay), reach);
  const laid = line.slice(0, done.filter(isPlay).length);
  byId("line").setAttribute("viewBox", frameLine(line, 2 * reach + 2));
  byId("line").setAttribute("aria-label", `Played so far: ${nameTiles(laid.map((placed) => placed.tile))}`);
  byId("line").replaceChildren(...laid.map((placed) => drawTile(placed, placed.tile === step?.tile)));
}

function drawBoneyard({ hand, done }) {
  if (!byId("boneyard")) return;
  const left = hand.boneyard.slice(done.filter((past) => past.act === "draw").length);
  byId("stock").textContent = `Boneyard: ${left.length}`;
  drawRack(byId("boneyard"), left, { room: hand.boneyard.length, open: viewer === null });
}

function drawCaption({ hand, number, move, step, ended }) {
  const last = position === frames.length - 1;
  const details = story.faults
    .filter((fault) => (fault.hand === number && fault.move === move) || (last && fault.hand > number))
    .map((fault) => fault.text);
  let happening = `The tiles are dealt, and ${story.seats[hand.leader]} has the lead.`;
  if (ended) happening = last ? `${hand.text} ${story.verdict}` : hand.text;
  if (step) happening = `${story.seats[step.seat]} ${wording(step)}.`;
  if (step?.act === "play" && knows(step.seat)) details.unshift(describeChoice(step), step.note && `“${step.note}”`);
  const place = `Hand ${number + 1}, ${step ? `move ${move}` : ended ? "result" : "deal"}`;
  byId("happening").textContent = happening;
  byId("details").replaceChildren(...details.filter(Boolean).map((text) => element("span", {}, text)));
  Object.assign(byId("place"), { href: linkTo(number, move), textContent: place });
  byId("scrub").setAttribute("aria-valuetext", place);
}

/** @param {{choices: string[], time: string}} step */
function describeChoice({ choices, time }) {
  if (!choices.length) return "It was the only move.";
  return time ? `Chosen in ${time} from ${choices.join(", ")}.` : "The arena played for this seat, which has forfeited.";
}

function drawSheet({ number, ended }) {
  const scored = ended ? number : number - 1;
  byId("sheet").querySelectorAll("tbody tr").forEach((row, at) => {
    row.classList.toggle("ahead", at > scored);
    row.querySelector("a").href = linkTo(at, 0);
    markCurrent(row, at === number);
  });
  byId("sheet").querySelectorAll("tfoot td").forEach((cell, side) => {
    cell.textContent = story.hands[scored]?.scores[side] ?? 0;
  });
}

function drawMoves({ hand, number, move, done }) {
  const focused = byId("moves").contains(document.activeElement);
  const rows = (viewer === null ? hand.steps : done).map((step, at) =>
    element(
      "a",
      { href: linkTo(number, at + 1), className: `side-${story.sides[step.seat]}${at < move ? "" : " ahead"}` },
      element("span", { className: "number" }, `${at + 1}`),
      element("i", { className: "chip", title: story.seats[step.seat] }, `${step.seat}`),
      wording(step),
      element("small", {}, knows(step.seat) ? step.time : ""),
    ),
  );
  byId("moves").replaceChildren(...rows.map((row) => element("li", {}, row)));
  const current = rows[move - 1];
  if (!move) byId("moves").scrollTop = 0;
  if (current) markCurrent(current, true);
  if (focused) current?.focus({ preventScroll: true });
}

/**
 * Scrolls the row's own panel to it, and never the page.
 * @param {HTMLElement} row
 * @param {boolean} current
 */
function markCurrent(row, current) {
  row.ariaCurrent = current ? "step" : null;
  const panel = row.closest(".rows");
  if (current) panel.scrollTop = row.offsetTop - panel.clientHeight / 2;
}

function draw() {
  for (const part of [drawSeats, drawLine, drawBoneyard, drawCaption, drawSheet, drawMoves]) part(frames[position]);
  byId("scrub").value = position;
  byId("view").value = viewer ?? "";
}

// Links

/**
 * @param {number} number
 * @param {number} move
 */
function linkTo(number, move) {
  return `#hand=${number + 1}&move=${move}${viewer === null ? "" : `&seat=${viewer}`}`;
}

function followLink() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const [number, move] = [Number(asked.get("hand") ?? 1) - 1, Number(asked.get("move") ?? 0)];
  position = Math.max(0, frames.findLastIndex((at) => at.number < number || (at.number === number && at.move <= move)));
  viewer = Object.keys(story.seats).includes(asked.get("seat")) ? Number(asked.get("seat")) : null;
  draw();
}

// Browsers refuse to change the address many times a second, so it follows a moment behind.
let addressTimer = 0;
function updateAddress() {
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => history.replaceState(null, "", byId("place").hash), 120);
}

// Moving

/** @param {number} wanted */
function show(wanted) {
  position = Math.min(Math.max(wanted, 0), frames.length - 1);
  draw();
  updateAddress();
}

/** @param {boolean} playing */
function setPlaying(playing) {
  clearTimeout(timer);
  playing &&= position < frames.length - 1;
  timer = playing ? setTimeout(playOn, frames[position].step ? STEP_MS : 2 * STEP_MS) : 0;
  byId("play").classList.toggle("playing", playing);
  byId("play").title = byId("play").ariaLabel = `${playing ? "Pause" : "Play"} (space)`;
}

function playOn() {
  show(position + 1);
  setPlaying(true);
}

/** @param {number} wanted */
function jump(wanted) {
  setPlaying(false);
  show(wanted);
}

const actions = {
  back: () => jump(position - 1),
  forward: () => jump(position + 1),
  "previous-hand": () => jump(frames.findLastIndex((frame, at) => at < position && frame.move === 0)),
  "next-hand": () => jump(position - frames[position].move + frames[position].hand.steps.length + 2),
  play() {
    if (timer) return setPlaying(false);
    if (position === frames.length - 1) position = -1;
    playOn();
  },
};
const keys = {
  ArrowLeft: actions.back,
  ArrowRight: actions.forward,
  PageUp: actions["previous-hand"],
  PageDown: actions["next-hand"],
  Home: () => jump(0),
  End: () => jump(Infinity),
  " ": actions.play,
};

for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
byId("scrub").addEventListener("input", (event) => jump(Number(event.target.value)));
byId("view").addEventListener("change", (event) => {
  viewer = event.target.value === "" ? null : Number(event.target.value);
  show(position);
});
document.addEventListener("keydown", (event) => {
  const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
  const pressesControl = event.key === " " && event.target.closest("button, select");
  if (!keys[event.key] || modified || pressesControl) return;
  event.preventDefault();
  keys[event.key]();
});
addEventListener("hashchange", () => {
  if (location.hash === "#main") return;
  clearTimeout(addressTimer);
  setPlaying(false);
  followLink();
});
narrow.addEventListener("change", draw);

byId("scrub").max = frames.length - 1;
byId("viewer").hidden = byId("log").hidden = false;
followLink();
