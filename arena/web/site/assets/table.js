// The table: each seat's rack, the line and the boneyard. It knows no rules, and draws only what it is given.
// It needs layout.js, tiles.js and table.css.
"use strict";

/**
 * @typedef {object} Rack
 * @property {(Pair | null)[]} tiles  A null lies face down.
 * @property {Pair | null} [fresh]  The tile that it has just drawn.
 * @property {string} [remark]  Beside its name.
 * @property {boolean} [acting]
 * @property {boolean} [forfeited]
 *
 * @typedef {object} TableState
 * @property {Rack[]} racks  By seat.
 * @property {{tile: Pair, arm: number | null}[]} plays  As layLine takes them.
 * @property {number} [laid]  How many of them are down, if not all. Room is kept for the rest, so that none moves.
 * @property {boolean} [fresh]  Whether the last one down has just been played.
 * @property {(Pair | null)[]} [boneyard]
 */

/**
 * Fills `felt`, whose height the page sets.
 * @param {HTMLElement} felt
 * @param {{labels: string[], sides: number[], handSize: number, boneyardSize?: number, bottom?: number}} seating
 *   `labels` and `sides` are by seat, and `bottom` is the seat nearest the reader.
 * @returns {{draw: (state: TableState) => void, racks: SVGElement[], line: SVGElement, reach: () => number}}
 */
function createTable(felt, { labels, sides, handSize, boneyardSize = 0, bottom = 0 }) {
  const racks = labels.map(() => shape("svg", { class: "rack", role: "img" }));
  const remarks = labels.map(() => element("span", { className: "lacks" }));
  const seats = labels.map((label, seat) => {
    const name = [element("i", { className: "chip" }, `${seat}`), element("bdi", {}, label), remarks[seat]];
    const className = `seat side-${sides[seat]} place-${(seat - bottom + labels.length) % labels.length}`;
    return element("div", { className }, element("p", {}, ...name), racks[seat]);
  });
  const line = shape("svg", { id: "line", role: "img" });
  const [stock, boneyard] = [element("span", { id: "stock" }), shape("svg", { id: "boneyard", role: "img" })];
  felt.classList.add("felt", `seats-${labels.length}`);
  felt.replaceChildren(...seats, line);
  if (boneyardSize) felt.append(element("div", { className: "boneyard" }, stock, boneyard));

  function reach() {
    const { width, height } = line.getBoundingClientRect();
    return width < 560 ? 7 : width > 3.2 * height ? 13 : 10;
  }

  /** @type {TableState | undefined} */
  let shown;
  function draw(state) {
    shown = state;
    state.racks.forEach(({ tiles, fresh, remark = "", acting = false, forfeited = false }, seat) => {
      drawRack(racks[seat], tiles, Math.max(handSize, tiles.length), fresh);
      remarks[seat].textContent = forfeited ? "forfeited" : remark;
      seats[seat].classList.toggle("acting", acting);
      seats[seat].classList.toggle("forfeited", forfeited);
    });
    stock.textContent = `Boneyard: ${state.boneyard?.length ?? 0}`;
    if (boneyardSize) drawRack(boneyard, state.boneyard ?? [], boneyardSize);
    const placed = layLine(state.plays, reach());
    const laid = placed.slice(0, state.laid);
    line.setAttribute("viewBox", frameLine(placed, 2 * reach() + 2));
    line.setAttribute("aria-label", `Played so far: ${nameTiles(laid.map(({ tile }) => tile))}`);
    line.replaceChildren(...laid.map((tile, at) => drawTile(tile, Boolean(state.fresh) && at === laid.length - 1)));
  }

  let lastReach = reach();
  new ResizeObserver(() => {
    if (shown && lastReach !== (lastReach = reach())) draw(shown);
  }).observe(felt);
  return { draw, racks, line, reach };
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
