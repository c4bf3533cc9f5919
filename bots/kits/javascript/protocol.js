// Talks to the arena: each line is a msgpack map in base64.
// @ts-check
import { Console } from "node:console";
import { createInterface } from "node:readline";
import { Decoder, Encoder } from "@msgpack/msgpack";

/** @typedef {[high: number, low: number]} Tile */
/** @typedef {[against: number, leftOpen: number]} Move */

/**
 * @typedef {object} Rules
 * @property {number} players
 * @property {boolean} teams Seats 0 and 2 against 1 and 3.
 * @property {number} hand_size
 * @property {number} target
 * @property {"block" | "draw"} game
 * @property {"drawn" | "double-six"} first_lead
 * @property {"left" | "winner"} next_lead
 * @property {boolean} subtract_own
 * @property {"none" | "leader" | "blocker"} tie
 * @property {"double-six" | "double-nine"} tiles
 * @property {"others" | "all" | "hands"} score
 * @property {"side" | "seat"} block
 * @property {number} capicua
 */

/**
 * @typedef {object} Event
 * @property {number} seat
 * @property {"play" | "pass" | "draw"} act
 * @property {Move | Tile} [tile] A play's move, or a tile that you drew.
 * @property {number[]} [ends] What a seat that passed or drew couldn't match.
 */

/**
 * @typedef {object} Turn
 * @property {number} id
 * @property {number} seat
 * @property {Tile[]} hand
 * @property {number[]} ends [high, low], or empty before the lead.
 * @property {Move[]} moves Always two or more.
 * @property {Event[]} events This hand so far.
 * @property {number[]} counts Tiles held, by seat.
 * @property {number} boneyard Tiles face down.
 * @property {number[]} scores By side.
 * @property {number} move_ms
 * @property {number} bank_ms
 */

/** @typedef {{type: "hello", rules: Rules} | {type: "match", seed: number} | {type: "turn"} & Turn} Message */

// Standard output is for the arena, so console.log goes to the log, even while the strategy loads.
globalThis.console = new Console(process.stderr);
const { choose } = await import("./strategy.js");

const decoder = new Decoder();
const encoder = new Encoder({ ignoreUndefined: true });
/** @type {Rules} */
let rules;
let diceState = 0;

/** From 0 up to 1. Math.random can't be seeded, so this scrambles a counter. */
function dice() {
  let bits = (diceState = (diceState + 0x9e3779b9) | 0);
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
}

/** @param {object} message */
function send(message) {
  process.stdout.write(Buffer.from(encoder.encode(message)).toString("base64") + "\n");
}

/** @param {string} line */
function receive(line) {
  if (!line.trim()) return;
  const message = /** @type {Message} */ (decoder.decode(Buffer.from(line, "base64")));
  // Other messages, such as hand_end, need no answer.
  switch (message.type) {
    case "hello":
      rules = message.rules;
      send({ type: "ready", protocol: 1 });
      break;
    case "match":
      diceState = message.seed;
      break;
    case "turn": {
      const { move, note } = choose(message, rules, dice);
      send({ type: "play", id: message.id, tile: move, note });
      break;
    }
  }
}

createInterface({ input: process.stdin }).on("line", receive);
