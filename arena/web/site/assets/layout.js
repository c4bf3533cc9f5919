// Where the tiles of a line lie. Geometry only: the unit is half a tile, and the lead's centre is (0, 0).
"use strict";

/** @typedef {[number, number]} Pair */
/** @typedef {{tile: Pair, x: number, y: number, angle: number}} Placed  At angle 0 its first half is on the left. */

const isDouble = (/** @type {Pair} */ tile) => tile[0] === tile[1];

/**
 * One arm runs right and snakes downward. The other is the same, turned half round.
 * @param {{tile: Pair, arm: number | null}[]} plays  The lead comes first, and has no arm.
 * @param {number} reach  How far from the centre a row runs before it turns.
 * @returns {Placed[]}
 */
function layLine(plays, reach) {
  if (!plays.length) return [];
  const lead = plays[0].tile;
  const arms = [growArm(lead, reach), growArm(lead, reach)];
  return plays.map(({ tile, arm }) => {
    if (arm === null) return { tile, x: 0, y: 0, angle: isDouble(tile) ? 90 : 0 };
    const { x, y, angle } = arms[arm](tile);
    return arm ? { tile, x, y, angle } : { tile, x: -x, y: -y, angle: angle + 180 };
  });
}

/**
 * @param {Pair} lead
 * @param {number} reach
 * @returns {(tile: Pair) => {x: number, y: number, angle: number}}  Places the arm's next tile.
 */
function growArm(lead, reach) {
  // (x, y) is the middle of the open edge. A turn leaves from `corner`, under the last tile.
  let x = isDouble(lead) ? 0.5 : 1;
  let y = 0;
  let corner = { x: 0.5, y: 0.5 };
  let heading = 1;
  let descending = false;

  return (tile) => {
    const double = isDouble(tile);
    if (!descending && !double && x * heading + 2 > reach) {
      ({ x, y } = corner);
      descending = true;
      y += 2;
      return { x, y: y - 1, angle: 90 };
    }
    const turning = descending;
    if (turning) {
      // The new row starts across the foot of the tile that came down, which a double lies centred on.
      heading = -heading;
      descending = false;
      x -= heading * (double ? 1 : 0.5);
      y += 0.5;
    }
    const crosswise = double && !turning;
    const length = crosswise ? 1 : 2;
    x += heading * length;
    corner = { x: x - heading / 2, y: y + (crosswise ? 1 : 0.5) };
    return { x: x - (heading * length) / 2, y, angle: crosswise ? 90 : heading > 0 ? 0 : 180 };
  };
}

/**
 * An SVG view box centred on the tiles, and at least `width` wide so that a short line isn't blown up.
 * @param {Placed[]} line
 * @param {number} width
 */
function frameLine(line, width) {
  const span = (/** @type {"x" | "y"} */ axis) => {
    const edges = line.flatMap((placed) => {
      const half = (placed.angle % 180 === 0) === (axis === "x") ? 1 : 0.5;
      return [placed[axis] - half, placed[axis] + half];
    });
    const [low, high] = [Math.min(0, ...edges), Math.max(0, ...edges)];
    return [(low + high) / 2, high - low + 0.7];
  };
  const [[x, needed], [y, height]] = [span("x"), span("y")];
  const wide = Math.max(width, needed);
  return `${x - wide / 2} ${y - height / 2} ${wide} ${height}`;
}
