// A replay's controls: the buttons, the keys and the address.
"use strict";

const STEP_MS = 900;
let position = 0;
/** @type {number | null} The seat whose view is shown, or null for all hands. */
let viewer = null;
let timer = 0;

function draw() {
  table.draw(tableState(frames[position], viewer));
  for (const part of [drawCaption, drawSheet, drawMoves, drawMarks]) part(frames[position]);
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

/** @param {string} hash */
function frameIn(hash) {
  const asked = new URLSearchParams(hash.slice(1));
  return frameAt(frames, Number(asked.get("hand") ?? 1) - 1, Number(asked.get("move") ?? 0));
}

function followLink() {
  const seat = new URLSearchParams(location.hash.slice(1)).get("seat");
  position = frameIn(location.hash);
  viewer = Object.keys(story.seats).includes(seat) ? Number(seat) : null;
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

for (const [id, action] of Object.entries(actions)) {
  byId(id).addEventListener("click", (event) => {
    if (event.detail) byId(id).blur(); // It was clicked, so Space should still play or pause.
    action();
  });
}
document.querySelector(".skip").addEventListener("click", (event) => {
  event.preventDefault(); // The address keeps its move.
  byId("main").focus();
});
// The page's own links to moves keep the seat's view, and work even if the address hasn't caught up.
byId("main").addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#hand=']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  jump(frameIn(link.getAttribute("href")));
  if (!link.closest(".rows")) byId("viewer").scrollIntoView({ block: "nearest" });
});
byId("scrub").addEventListener("input", (event) => jump(Number(event.target.value)));
byId("view").addEventListener("change", (event) => {
  viewer = event.target.value === "" ? null : Number(event.target.value);
  show(position);
});
document.addEventListener("keydown", (event) => {
  const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
  const pressesControl = event.key === " " && event.target.closest("button, select, summary");
  const readsOtherPanel = event.target.closest("pre, textarea");
  if (!keys[event.key] || modified || pressesControl || readsOtherPanel) return;
  event.preventDefault();
  keys[event.key]();
});
addEventListener("hashchange", () => {
  clearTimeout(addressTimer);
  setPlaying(false);
  followLink();
});

// The table takes whatever height is left once the buttons and the caption are on the first screen.
function fitScreen() {
  byId("viewer").style.setProperty("--above", `${byId("viewer").getBoundingClientRect().top + scrollY}px`);
}
addEventListener("resize", fitScreen);

byId("scrub").max = frames.length - 1;
byId("viewer").hidden = byId("log").hidden = false;
fitScreen();
followLink();
fillScreenWith(byId("viewer"));
