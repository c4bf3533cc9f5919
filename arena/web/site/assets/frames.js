// A recorded match as a row of frames. There are no rules here: views.py has worked everything out.
"use strict";

const byId = (/** @type {string} */ id) => document.getElementById(id);

/** A hand's frames are its deal (move 0), each move, and its result. */
function framesOf(story) {
  const frames = story.hands.flatMap((hand, number) =>
    Array.from({ length: hand.steps.length + 2 }, (_, move) => ({
      hand,
      number,
      move,
      done: hand.steps.slice(0, move),
      step: hand.steps[move - 1],
      ended: move > hand.steps.length,
      scores: move > hand.steps.length ? hand.scores : (story.hands[number - 1] ?? story).scores,
    })),
  );
  const places = story.faults.map((fault) => frameAt(frames, fault.hand, fault.move));
  return frames.map((frame, at) => ({
    ...frame,
    last: at === frames.length - 1,
    faults: story.faults.filter((_, fault) => places[fault] === at),
    forfeited: story.faults.filter((_, fault) => places[fault] <= at).map((fault) => fault.seat),
  }));
}

/** The place of that move's frame, or of the nearest before it. */
function frameAt(frames, /** @type {number} */ number, /** @type {number} */ move) {
  return Math.max(0, frames.findLastIndex((at) => at.number < number || (at.number === number && at.move <= move)));
}

/**
 * @param {number | null} viewer  The seat whose view it is, or null for all hands.
 * @returns {TableState}
 */
function tableState({ hand, done, step, ended, scores, faults, forfeited }, viewer) {
  const counted = ended && hand.end !== "forfeit";
  const shown = (tiles, open) => tiles.map((tile) => (open ? tile : null));
  const isPlay = (any) => any.act === "play";
  const racks = hand.dealt.map((dealt, seat) => {
    const last = done.findLast((past) => past.seat === seat);
    const lacks = last?.lacks.length ? `no ${last.lacks.join(",")}` : "";
    return {
      tiles: shown(last?.held ?? dealt, viewer === null || viewer === seat || counted),
      fresh: step?.act === "draw" ? step.tile : null,
      remark: counted ? `${hand.pips[seat]} ${hand.pips[seat] === 1 ? "pip" : "pips"}` : lacks,
      acting: faults.length ? faults.some((fault) => fault.seat === seat) : step?.seat === seat,
      forfeited: forfeited.includes(seat),
    };
  });
  return {
    racks,
    scores,
    plays: hand.steps.filter(isPlay),
    laid: done.filter(isPlay).length,
    fresh: step?.act === "play",
    boneyard: shown(hand.boneyard.slice(done.filter((past) => past.act === "draw").length), viewer === null),
  };
}

const stepText = (step, viewer) => (viewer === null || viewer === step.seat ? step.text : step.seen);

function describeFrame(story, { hand, step, ended, last }, viewer) {
  if (step) return `${story.seats[step.seat]} ${stepText(step, viewer)}.`;
  if (ended) return last ? `${hand.text} ${story.verdict}` : hand.text;
  return `The tiles are dealt, and ${story.seats[hand.leader]} has the lead.`;
}
