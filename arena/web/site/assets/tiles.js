// Tiles, drawn in SVG.
"use strict";

// The pips of each number, as places on a 3 by 3 grid that is read row by row.
const PIPS = ["", "4", "26", "246", "0268", "02468", "012678", "0124678", "01235678", "012345678"];

/**
 * @param {string} name
 * @param {Record<string, string | number>} attributes
 */
function shape(name, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
  return element;
}

/**
 * @param {{tile: Pair | null, x: number, y: number, angle: number}} placed  A null tile lies face down.
 * @param {boolean} fresh  Whether it has just been played or drawn.
 */
function drawTile({ tile, x, y, angle }, fresh) {
  const group = shape("g", {
    class: `tile${tile ? "" : " down"}${fresh ? " fresh" : ""}`,
    transform: `translate(${x} ${y}) rotate(${angle})`,
  });
  group.append(shape("rect", { x: -0.98, y: -0.48, width: 1.96, height: 0.96, rx: 0.13 }));
  if (!tile) return group;
  group.append(shape("line", { y1: -0.36, y2: 0.36 }));
  tile.forEach((number, half) => {
    for (const place of PIPS[number]) {
      const [column, row] = [(place % 3) - 1, Math.floor(place / 3) - 1];
      group.append(shape("circle", { class: `n${number}`, cx: (half - 0.5) * 0.98 + column * 0.245, cy: row * 0.245, r: 0.088 }));
    }
  });
  return group;
}

/**
 * Tiles standing in a row that has room for `room` of them.
 * @param {Element} svg
 * @param {(Pair | null)[]} tiles
 * @param {number} room
 * @param {Pair | null} [fresh]
 */
function drawRack(svg, tiles, room, fresh) {
  const pitch = 1.12;
  svg.setAttribute("viewBox", `0 0 ${room * pitch} 2`);
  svg.setAttribute("preserveAspectRatio", "xMidYMid");
  svg.setAttribute("aria-label", tiles.includes(null) ? `${tiles.length} face down` : nameTiles(tiles));
  svg.replaceChildren(
    ...tiles.map((tile, at) => drawTile({ tile, x: (at + (room - tiles.length + 1) / 2) * pitch, y: 1, angle: 90 }, `${tile}` === `${fresh ?? ""}`)),
  );
}

/** @param {Pair[]} tiles */
function nameTiles(tiles) {
  return tiles.map((tile) => tile.join("-")).join(", ") || "No tiles";
}
