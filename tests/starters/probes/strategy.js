export function choose(t, r) {
  const rules = [r.players, r.teams, r.hand_size, r.target, r.game, r.first_lead, r.next_lead, r.subtract_own, r.tie];
  const more = [r.tiles, r.score, r.block, r.capicua];
  const events = t.events.map((e) => [e.seat, e.act, e.tile, e.ends]);
  console.log(`${[rules, more, t.seat, t.hand, t.ends, t.moves, events, t.counts, t.boneyard, t.scores, t.move_ms, t.bank_ms]}`);
  return { move: t.moves[0] };
}
