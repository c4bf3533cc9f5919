// The table: the score, each seat's rack, the line and the boneyard. It knows no rules, and draws only what it is given.
// It needs layout.js, tiles.js and table.css.
"use strict";

/**
 * @typedef {object} Seating
 * @property {string[]} labels  By seat, as are `roles` and `sides`.
 * @property {string[]} roles  Such as "Partner".
 * @property {number[]} sides
 * @property {string[]} sideNames
 * @property {number} target
 * @property {number} handSize
 * @property {number} boneyardSize
 *
 * @typedef {object} Rack
 * @property {(Pair | null)[]} tiles  A null lies face down.
 * @property {Pair | null} [fresh]  The tile that it has just drawn.
 * @property {string} [remark]  Beside its name.
 * @property {boolean} [acting]
 * @property {boolean} [forfeited]
 *
 * @typedef {object} TableState
 * @property {Rack[]} racks  By seat.
 * @property {number[]} scores  By side.
 * @property {{tile: Pair, arm: number | null, seat: number}[]} plays  As layLine takes them.
 * @property {number} [laid]  How many of them are down, if not all. Room is kept for the rest, so that none moves.
 * @property {boolean} [fresh]  Whether the last one down has just been played.
 * @property {(Pair | null)[]} [boneyard]
 */

const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");
const SLIDE_MS = 260;

/**
 * Fills `felt`, whose height the page sets.
 * @param {HTMLElement} felt
 * @param {Seating} seating
 * @returns {{draw: (state: TableState) => void, racks: SVGElement[], line: SVGElement}}
 */
function createTable(felt, { labels, roles, sides, sideNames, target, handSize, boneyardSize }) {
  const racks = labels.map(() => shape("svg", { class: "rack", role: "img" }));
  const remarks = labels.map(() => element("span", { className: "lacks" }));
  const seats = labels.map((label, seat) => {
    const name = [element("bdi", { title: label }, label), element("span", { className: "role" }, roles[seat]), remarks[seat]];
    return element("div", { className: `seat side-${sides[seat]} place-${seat}` }, element("p", {}, ...name), racks[seat]);
  });
  const scores = sideNames.map(() => element("b", {}));
  const board = element(
    "p",
    { className: "scoreboard" },
    ...sideNames.map((name, side) => element("span", { className: `side-${side}` }, element("bdi", {}, name), " ", scores[side])),
    element("small", {}, `to ${target}`),
  );
  const line = shape("svg", { id: "line", role: "img" });
  const ends = element("p", { className: "ends" });
  const [stock, boneyard] = [element("span", { id: "stock" }), shape("svg", { id: "boneyard", role: "img" })];
  felt.classList.add("felt", `seats-${labels.length}`);
  felt.replaceChildren(board, ...seats, line, ends);
  if (boneyardSize) felt.append(element("div", { className: "boneyard" }, stock, boneyard));

  function reach() {
    const { width, height } = line.getBoundingClientRect();
    return width > 2.6 * height ? 13 : width > 1.5 * height ? 10 : 7;
  }

  /** @type {TableState | undefined} */
  let shown;
  let tilesDown = -1;
  function draw(state) {
    shown = state;
    state.racks.forEach(({ tiles, fresh, remark = "", acting = false, forfeited = false }, seat) => {
      drawRack(racks[seat], tiles, Math.max(tiles.includes(null) ? handSize : 1, tiles.length), fresh);
      remarks[seat].textContent = forfeited ? "forfeited" : remark;
      seats[seat].classList.toggle("acting", acting);
      seats[seat].classList.toggle("forfeited", forfeited);
    });
    scores.forEach((score, side) => (score.textContent = state.scores[side]));
    stock.textContent = `Boneyard: ${state.boneyard?.length ?? 0}`;
    if (boneyardSize) drawRack(boneyard, state.boneyard ?? [], boneyardSize);
    drawLine(state);
  }

  function drawLine({ plays, laid = plays.length, fresh = false }) {
    const placed = layLine(plays, reach());
    const down = placed.slice(0, laid);
    const tiles = down.map((tile, at) => drawTile(tile, fresh && at === laid - 1));
    const open = (laid ? [0, 1] : []).map((arm) => {
      const at = Math.max(0, plays.slice(0, laid).findLastIndex((play) => play.arm === arm));
      const half = at ? 1 : arm; // The lead is open at both of its halves, and any other tile at its second.
      tiles[at].append(shape("rect", { class: "open", x: half - 0.98, y: -0.48, width: 0.96, height: 0.96, rx: 0.13 }));
      return element("b", {}, `${plays[at].tile[half]}`);
    });
    ends.replaceChildren(...(laid ? ["Ends ", open[0], " ", open[1]] : []));
    line.setAttribute("viewBox", frameLine(placed, Math.min(2 * reach() + 2, 22)));
    line.setAttribute("aria-label", `Played so far: ${nameTiles(down.map(({ tile }) => tile))}`);
    line.replaceChildren(...tiles);
    if (fresh && laid === tilesDown + 1 && !reducedMotion.matches) slide(tiles.at(-1), down.at(-1), seats[plays[laid - 1].seat]);
    tilesDown = laid;
  }

  function slide(tile, { x, y }, seat) {
    const { left, top, width, height } = seat.getBoundingClientRect();
    const from = new DOMPoint(left + width / 2, top + height / 2).matrixTransform(line.getScreenCTM().inverse());
    tile.animate({ translate: [`${from.x - x}px ${from.y - y}px`, "0 0"], opacity: [0.3, 1] }, { duration: SLIDE_MS, easing: "ease-out" });
  }

  let lastReach = reach();
  new ResizeObserver(() => {
    if (shown && lastReach !== (lastReach = reach())) draw(shown);
  }).observe(felt);
  return { draw, racks, line };
}

/**
 * On a phone the table and its controls take the whole screen, however it is held.
 * @param {HTMLElement} part
 */
function fillScreenWith(part) {
  const isPhone = matchMedia("(max-width: 40rem), (max-height: 30rem)");
  const fill = () => isPhone.matches && part.getBoundingClientRect().bottom > innerHeight && part.scrollIntoView();
  matchMedia("(orientation: landscape)").addEventListener("change", fill);
  if (isPhone.matches) history.scrollRestoration = "manual";
  fill();
}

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
