// Talks to the arena: each line is a msgpack map in base64.
import { Console } from "node:console";
import { createInterface } from "node:readline";
import { Decoder, Encoder } from "@msgpack/msgpack";

export type Tile = [high: number, low: number];
export type Move = [against: number, leftOpen: number];

export interface Rules {
  players: number;
  /** Seats 0 and 2 against 1 and 3. */
  teams: boolean;
  hand_size: number;
  target: number;
  game: "block" | "draw";
  first_lead: "drawn" | "double-six";
  next_lead: "left" | "winner";
  subtract_own: boolean;
  tie: "none" | "leader" | "blocker";
  tiles: "double-six" | "double-nine";
  score: "others" | "all" | "hands";
  block: "side" | "seat";
  capicua: number;
}

/** `ends` are what the seat couldn't match. You see a drawn tile only if you drew it. */
export type Event =
  | { seat: number; act: "play"; tile: Move }
  | { seat: number; act: "pass"; ends: number[] }
  | { seat: number; act: "draw"; ends: number[]; tile?: Tile };

export interface Turn {
  id: number;
  seat: number;
  hand: Tile[];
  /** Empty before the lead. */
  ends: [high: number, low: number] | [];
  /** Always two or more. */
  moves: Move[];
  /** This hand so far. */
  events: Event[];
  /** Tiles held, by seat. */
  counts: number[];
  /** Tiles face down. */
  boneyard: number;
  /** By side. */
  scores: number[];
  move_ms: number;
  bank_ms: number;
}

export interface Play {
  /** One of turn.moves. */
  move: Move;
  /** For the replay. */
  note?: string;
}

/** Like Math.random, but seeded for each match so that matches repeat. */
export type Dice = () => number;

type Message = { type: "hello"; rules: Rules } | { type: "match"; seed: number } | ({ type: "turn" } & Turn);

// Standard output is for the arena, so console.log goes to the log, even while the strategy loads.
globalThis.console = new Console(process.stderr);
const { choose } = await import("./strategy.js");

/** Math.random can't be seeded, so this scrambles a counter. */
function seededDice(counter: number): Dice {
  return () => {
    let bits = (counter = (counter + 0x9e3779b9) | 0);
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  };
}

const decoder = new Decoder();
const encoder = new Encoder({ ignoreUndefined: true });
let rules: Rules;
let dice = seededDice(0);

function send(message: object): void {
  process.stdout.write(Buffer.from(encoder.encode(message)).toString("base64") + "\n");
}

createInterface({ input: process.stdin }).on("line", (line) => {
  if (!line.trim()) return;
  const message = decoder.decode(Buffer.from(line, "base64")) as Message;
  // Other messages, such as hand_end, need no answer.
  switch (message.type) {
    case "hello":
      rules = message.rules;
      send({ type: "ready", protocol: 1 });
      break;
    case "match":
      dice = seededDice(message.seed);
      break;
    case "turn": {
      const { move, note } = choose(message, rules, dice);
      send({ type: "play", id: message.id, tile: move, note });
      break;
    }
  }
});
