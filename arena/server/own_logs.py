"""What only a seat's owner and the organiser may read of a match. All of it blocks, and takes a public match."""

from typing import NamedTuple

from arena.league.entrants import get_entrant
from arena.records.stored import unpack_sides
from arena.server.context import Context
from arena.server.keys import ORGANISER
from arena.storage.match_logs import read_log


class OwnSeat(NamedTuple):
    number: int
    log: str
    why_empty: str
    fault: str  # With what it quotes from the log.
    benched: bool


def seats_held(context: Context, who: int, match: int) -> list[int]:
    assert context.contest
    results = context.pages.site.results
    rules, sides = results.board.rules, unpack_sides(results.store.matches.record(match).sides)
    if who == ORGANISER:
        return list(range(rules.players))
    versions = get_entrant(context.contest.league, who).versions
    return [seat for seat in range(rules.players) if sides[rules.side_of(seat)].bot in versions]


def read_seat(context: Context, match: int, seat: int) -> OwnSeat:
    store, hide = context.pages.site.results.store, context.private_paths.hide
    found = read_log(store, match, seat)
    fault = next((fault for fault in store.matches.record(match).faults if fault.seat == seat), None)
    detail, benched = (hide(fault.detail()), fault.kind == "benched") if fault else ("", False)
    return OwnSeat(seat, hide(found.text.decode(errors="replace")), found.why_empty, detail, benched)
