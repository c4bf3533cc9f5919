// Your strategy: edit here. protocol.ts lists all that a turn tells you.
import type { Dice, Move, Play, Rules, Turn } from "./protocol.js";

/** The pips left in a losing hand are the winner's points, so shed them. */
function worth([against, leftOpen]: Move, turn: Turn): number {
  return against + leftOpen;
}

export function choose(turn: Turn, rules: Rules, dice: Dice): Play {
  const worths = turn.moves.map((move) => worth(move, turn) + dice()); // The dice break ties.
  const move = turn.moves[worths.indexOf(Math.max(...worths))];
  return { move, note: `sheds ${move[0] + move[1]} pips` };
}
