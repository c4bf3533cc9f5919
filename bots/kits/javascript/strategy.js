// Your strategy: edit here. protocol.js lists all that a turn tells you.
// @ts-check
/** @import { Move, Rules, Turn } from "./protocol.js" */

/**
 * The pips left in a losing hand are the winner's points, so shed them.
 * @param {Move} move
 * @param {Turn} turn
 */
function worth([against, leftOpen], turn) {
  return against + leftOpen;
}

/**
 * @param {Turn} turn
 * @param {Rules} rules
 * @param {() => number} dice Like Math.random, but seeded for each match so that matches repeat.
 * @returns {{move: Move, note?: string}} One of turn.moves, and a note for the replay.
 */
export function choose(turn, rules, dice) {
  const worths = turn.moves.map((move) => worth(move, turn) + dice()); // The dice break ties.
  const move = turn.moves[worths.indexOf(Math.max(...worths))];
  return { move, note: `sheds ${move[0] + move[1]} pips` };
}
