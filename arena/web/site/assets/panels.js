// What lies round a replay's table: the caption, the score sheet, the moves and the marks. viewer.js calls these.
"use strict";

const story = JSON.parse(byId("story").textContent);
const frames = framesOf(story);
const table = createTable(byId("table"), story.seating);

const knows = (/** @type {number} */ seat) => viewer === null || viewer === seat;

/** A coach's remark on a move names tiles, so only a view that sees the seat's rack has it. */
function adviceOn(/** @type {number} */ hand, /** @type {number} */ move) {
  return story.advice.find((advice) => advice.hand === hand && advice.move === move && knows(advice.seat));
}

function drawCaption(frame) {
  const { number, move, step, ended, faults } = frame;
  const advice = adviceOn(number, move);
  const details = faults.map((fault) => [fault.text, "bad"]);
  if (advice) details.push([advice.text, advice.mistake ? "bad" : ""]);
  if (step?.act === "play" && knows(step.seat)) details.push([step.note && `“${step.note}”`], [describeChoice(step)]);
  const place = `Hand ${number + 1}, ${step ? `move ${move}` : ended ? "result" : "deal"}`;
  byId("happening").textContent = describeFrame(story, frame, viewer);
  byId("details").replaceChildren(
    ...details.filter(([text]) => text).map(([text, className = ""]) => element("span", { className }, text, " ")),
  );
  Object.assign(byId("place"), { href: linkTo(number, move), textContent: place });
  byId("scrub").setAttribute("aria-valuetext", place);
}

/** @param {{choices: string[], time: string}} step */
function describeChoice({ choices, time }) {
  if (!choices.length) return "It was the only move.";
  return time ? `Chosen in ${time} from ${choices.join(", ")}.` : "The arena played for this seat, which has forfeited.";
}

function drawSheet({ number, ended, scores, forfeited }) {
  const scored = ended ? number : number - 1;
  byId("sheet").querySelectorAll("tbody tr").forEach((row, at) => {
    row.classList.toggle("ahead", at > scored);
    row.querySelector("a").href = linkTo(at, 0);
    markCurrent(row, at === number);
  });
  byId("sheet").querySelectorAll("tfoot td").forEach((cell, side) => {
    cell.firstChild.textContent = scores[side];
    cell.classList.toggle("forfeited", forfeited.some((seat) => story.seating.sides[seat] === side));
  });
}

function drawMoves({ number, move }) {
  const focused = byId("moves").contains(document.activeElement);
  const listed = frames.filter((frame) => frame.number === number && (viewer === null || frame.move <= move));
  const rows = listed.flatMap((frame) => {
    const row = (seat, label, ...content) =>
      element(
        "a",
        { href: linkTo(number, frame.move), className: `side-${story.seating.sides[seat]}${frame.move > move ? " ahead" : ""}` },
        element("span", { className: "number" }, label),
        element("i", { className: "chip", title: story.seats[seat] }, `${seat}`),
        ...content,
      );
    const { step } = frame;
    const forfeits = frame.faults.map((fault) => row(fault.seat, "", tag(`forfeits: ${fault.kind}`, "fault")));
    if (!step) return forfeits;
    const tags = [
      ...(step.note && knows(step.seat) ? [tag("note", "note")] : []),
      ...(adviceOn(number, frame.move)?.mistake ? [tag("mistake", "mistake")] : []),
    ];
    const time = element("small", {}, knows(step.seat) ? step.time : "");
    return [row(step.seat, `${frame.move}`, stepText(step, viewer), ...tags, time), ...forfeits];
  });
  byId("moves").replaceChildren(...rows.map((row) => element("li", {}, row)));
  const current = rows.findLast((row) => row.hash === linkTo(number, move));
  if (!move) byId("moves").scrollTop = 0;
  if (current) markCurrent(current, true);
  if (focused) current?.focus({ preventScroll: true });
}

const tag = (text, kind) => element("em", { className: `tag ${kind}` }, text);

/**
 * Scrolls the row's own panel, and only if the row is out of sight and the pointer is elsewhere.
 * @param {HTMLElement} row
 * @param {boolean} current
 */
function markCurrent(row, current) {
  row.ariaCurrent = current ? "step" : null;
  const panel = row.closest(".rows");
  if (!current || (panel.matches(":hover") && matchMedia("(hover: hover)").matches)) return;
  const [head, foot] = ["thead", "tfoot"].map((part) => panel.querySelector(part)?.offsetHeight ?? 0);
  const top = row.offsetTop - panel.scrollTop;
  if (top < head || top + row.offsetHeight > panel.clientHeight - foot) panel.scrollTop += top - panel.clientHeight / 2;
}

/** On the slider, and on the graph of a review. */
function drawMarks() {
  const along = (at) => `${(100 * at) / (frames.length - 1)}%`;
  const marks = frames.flatMap(({ number, move, faults }, at) => {
    if (!faults.length && !adviceOn(number, move)?.mistake) return [];
    const mark = element("i", { className: faults.length ? "fault" : "mistake" }, faults.length ? "×" : "▾");
    mark.style.left = along(at);
    return [mark];
  });
  byId("marks").replaceChildren(...marks);
  for (const end of ["x1", "x2"]) byId("cursor")?.setAttribute(end, along(position));
  for (const part of document.querySelectorAll("#review [data-seat]")) {
    part.toggleAttribute("hidden", !knows(Number(part.dataset.seat)));
  }
  byId("review")?.toggleAttribute("hidden", !document.querySelector("#review [data-seat]:not([hidden])"));
  const count = byId("advice-count");
  const listed = document.querySelectorAll("#review li:not([hidden])").length;
  if (count) count.textContent = `${listed} ${count.dataset.noun}${listed === 1 ? "" : "s"}`;
}
