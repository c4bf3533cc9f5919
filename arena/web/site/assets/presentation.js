// A knockout tie by tie, or a final's top places from the lowest up. A scene draws only what an audience may know by then.
"use strict";

const stages = JSON.parse(byId("stages").textContent);
const outcome = JSON.parse(byId("outcome").textContent);
const MOVE_MS = 1300;
let position = 0;
let timer = 0;
/** @type {(() => void) | null} Ends the hand that is being played. */
let finishHand = null;

const named = (name, contender, text = contender.name) =>
  element(name, {}, element("small", {}, `Seed ${contender.seed}`), element("bdi", {}, text));

function stageScene({ name, slots }) {
  const rows = slots.map(({ contenders }) => {
    const names = contenders.map((one) => element("span", {}, element("i", {}, `${one.seed}`), element("bdi", {}, one.short)));
    return element("li", {}, ...names, ...(names[1] ? [] : [element("span", { className: "bye" }, element("i", {}), "Bye")]));
  });
  const size = slots.length > 16 ? "most" : slots.length > 4 ? "many" : "few";
  return [element("h2", {}, name), element("ol", { className: `ties ${size}` }, ...rows)];
}

function tieScene(title, { contenders, result }, revealed) {
  const [one, other] = contenders.map((contender) => {
    const card = named("div", contender);
    card.classList.toggle("winner", revealed && contender.won);
    card.append(element("b", {}, revealed ? `${contender.wins}` : "?"));
    return card;
  });
  const pair = element("div", { className: "pair" }, one, element("i", {}, "v"), other);
  return [element("h2", {}, title), pair, element("p", {}, revealed ? result : "\u00a0")];
}

function handScene(title, { deciding: story }) {
  const frames = framesOf(story);
  const [felt, caption] = [element("div", {}), element("p", { className: "commentary" })];
  const table = createTable(felt, story.seating);
  const show = (at) => {
    const frame = frames[at];
    table.draw(tableState(frame, null));
    caption.textContent = [describeFrame(story, frame, null), ...frame.faults.map((fault) => fault.text)].join(" ");
    clearTimeout(timer);
    timer = frame.last ? 0 : setTimeout(() => show(at + 1), frame.step ? MOVE_MS : 2 * MOVE_MS);
    finishHand = frame.last ? null : () => show(frames.length - 1);
  };
  show(0);
  const heading = element("h2", { className: "over-table" }, `${title}: the deciding hand`);
  return [heading, felt, caption];
}

function placeScene({ place, name, record }, revealed) {
  const card = element("div", { className: "champion" }, element("bdi", {}, revealed ? name : "?"));
  return [element("h2", {}, place), card, element("p", {}, revealed ? record : "\u00a0")];
}

function listScenes() {
  if (!stages.length) return outcome.places.flatMap((one) => [false, true].map((shown) => () => placeScene(one, shown)));
  const scenes = [];
  for (const stage of stages) {
    const ties = stage.slots.filter((slot) => slot.contenders.length > 1);
    if (!ties.every((tie) => tie.result)) break;
    if (stage.slots.length > 1) scenes.push(() => stageScene(stage));
    ties.forEach((tie, at) => {
      const title = ties.length > 1 ? `${stage.name}, tie ${at + 1} of ${ties.length}` : stage.name;
      scenes.push(() => tieScene(title, tie, false));
      if (tie.deciding) scenes.push(() => handScene(stage.name, tie));
      scenes.push(() => tieScene(title, tie, true));
    });
  }
  const champion = stages.at(-1).slots[0].contenders.find((contender) => contender?.name === outcome.champion);
  const crowning = () => [
    element("h2", {}, "Champion"),
    Object.assign(named("div", champion), { className: "champion" }),
    ...(outcome.remark ? [element("p", {}, outcome.remark)] : []),
  ];
  return [...scenes, champion ? crowning : () => [element("h2", {}, outcome.remark || "The rest is still to be played")]];
}

const scenes = listScenes();

/** @param {number} wanted */
function showScene(wanted) {
  clearTimeout(timer);
  finishHand = null;
  position = Math.min(Math.max(wanted, 0), scenes.length - 1);
  byId("scene").replaceChildren(...scenes[position]());
  history.replaceState(null, "", `#scene=${position + 1}`);
}

const actions = {
  back: () => showScene(position - 1),
  next: () => (finishHand ? finishHand() : showScene(position + 1)),
  fullscreen: () => (document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen()),
};
// A presenter's clicker sends Page Up and Page Down.
const keys = { ArrowLeft: "back", PageUp: "back", ArrowRight: "next", PageDown: "next", " ": "next", f: "fullscreen" };

for (const [id, action] of Object.entries(actions)) {
  byId(id).addEventListener("click", (event) => {
    if (event.detail) byId(id).blur();
    action();
  });
}
document.addEventListener("keydown", (event) => {
  const modified = event.altKey || event.ctrlKey || event.metaKey;
  if (!keys[event.key] || modified || (event.key === " " && event.target.closest("button"))) return;
  event.preventDefault();
  if (!event.repeat) actions[keys[event.key]](); // A key that is held down would race through the results.
});
const followLink = () => showScene((parseInt(new URLSearchParams(location.hash.slice(1)).get("scene")) || 1) - 1);
addEventListener("hashchange", followLink);
byId("fullscreen").hidden = !document.fullscreenEnabled;
followLink();
