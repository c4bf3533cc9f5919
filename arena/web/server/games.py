"""Visitors play matches against the bots in their browsers.

A `Game` holds one visitor's match: the screens that they have still to see, and the move that is waited for. The
`GameList` starts games within its limits, and finds each by its token.
"""

import contextlib
import logging
from collections import deque
from collections.abc import Hashable, Sequence

import msgspec
import trio

from arena.dominoes import Deal, Move
from arena.dominoes.exported import FORMAT, ExportedFault, ExportedMatch, export_hand
from arena.dominoes.faults import Fault
from arena.dominoes.match import HandEnd, new_seed
from arena.dominoes.records import Record, unpack_hands, unpack_sides
from arena.dominoes.screens import SEAT, Screen, hand_end_screen, move_name, turn_screen
from arena.errors import ArenaError, InputError, describe
from arena.league.keys import new_secret
from arena.play.launch import Conditions
from arena.play.pool import open_local_pool
from arena.programs.versions import Bot
from arena.progress import ignore
from arena.sdk import Turn
from arena.text import printable, unique
from arena.tools.person_match import PersonMatch, play_with_person
from arena.web.server.refusals import AtOnce, RateLimit, Refusal

IDLE_SECONDS = 300
NEXT_HAND = "next"
MOST_AT_ONCE, MOST_FOR_AN_ADDRESS = 8, 6
_KEPT = 200
_log = logging.getLogger("arena.server")


class Game:
    def __init__(self, conditions: Conditions, bots: dict[int, Bot], thinking: trio.Lock) -> None:
        """Take the `bots` by seat. They run only while the game holds `thinking`."""
        rules = self.rules = conditions.rules
        seated = [printable(bots[seat].name) for seat in range(1, rules.players)]
        self.names = unique(["Visitor", *seated]) if not rules.teams else ["Visitor", *seated]
        self.sides = [f"you and {self.names[2]}" if rules.teams else "you", *self.names[1 : rules.sides]]
        self.record: ExportedMatch | None = None  # This is set once the match is over.
        self._job = PersonMatch(conditions, bots, Deal.from_seed(new_seed()))
        self._thinking = thinking
        self._screens: deque[Screen] = deque()
        self._latest = self._waiting = Screen("waiting", "Starting the bots.")
        self._sheet: list[tuple[int, ...]] = []
        self._step = 0
        self._moves: dict[str, Move] = {}
        self._chosen: Move | None = None
        self._changed = trio.Event()
        self._running = trio.CancelScope()

    async def run(self) -> None:
        try:
            with self._running:
                async with open_local_pool(1) as pool:
                    await self._thinking.acquire()
                    record = await play_with_person(self._job, self, pool, ignore)
                self._finish(record)
        except (ArenaError, OSError) as error:
            _log.error(f"A visitor's game stopped. {describe(error)}")  # It may quote a bot's log, which is private.
            cause = "A bot didn't start" if isinstance(error, InputError) else "The server has had some trouble"
            self.end(f"{cause}, so the game has ended.")
        finally:
            if self._thinking.statistics().owner is trio.lowlevel.current_task():
                self._thinking.release()

    def end(self, why: str) -> None:
        if self.record is None and not (self._screens and self._screens[-1].status == "ended"):
            self._screens = deque([msgspec.structs.replace(self.screen(), status="ended", text=why, choices=[])])
            self._running.cancel()
            self._announce()

    def screen(self) -> Screen:
        return msgspec.structs.replace(self._screens[0] if self._screens else self._waiting, step=self._step)

    async def next_screen(self, seconds: float) -> Screen:
        """Return the screen to show, after waiting at most `seconds` for the bots."""
        with trio.move_on_after(seconds):
            while not self._screens:
                await self._changed.wait()
        return self.screen()

    def act(self, step: int | None, action: str) -> None:
        """Play the visitor's move, or go on to the next hand. A refusal changes nothing."""
        screen = self.screen()
        if step != self._step or screen.status not in ("turn", "hand over"):
            raise Refusal(409, "That move came too late, or twice, so it wasn't played.")
        if action not in (self._moves if screen.status == "turn" else (NEXT_HAND,)):
            raise Refusal(400, "That isn't one of your moves.")
        self._chosen = self._moves.get(action)
        self._step += 1
        self._waiting = msgspec.structs.replace(self._screens.popleft(), status="waiting", text="", choices=[])
        self._announce()

    def begin_match(self) -> None:
        """Show nothing, since the first screen is the first turn or the first hand's end."""

    async def choose(self, turn: Turn, faults: Sequence[Fault]) -> Move:
        self._moves, self._chosen = {move_name(move): move for move in turn.moves}, None
        self._latest = turn_screen(turn, self.names)
        self._show(self._latest, faults)
        self._thinking.release()
        while (move := self._chosen) is None:
            with trio.move_on_after(IDLE_SECONDS) as idle:
                await self._changed.wait()
            if idle.cancelled_caught:
                self.end(f"Nothing was played for {IDLE_SECONDS // 60} minutes, so the game has ended.")
        await self._thinking.acquire()
        return move

    def end_hand(self, view: HandEnd, faults: Sequence[Fault]) -> None:
        self._sheet.append(view.scores)
        self._latest = hand_end_screen(view, self.names, self.sides, self.rules.undealt)
        if max(view.scores) < self.rules.target:  # The last hand is shown with the verdict.
            self._show(self._latest, faults)

    def _show(self, screen: Screen, faults: Sequence[Fault]) -> None:
        if not self._running.cancel_called:
            notices = [f"{self.names[f.seat]} forfeits ({f.kind}). {printable(f.detail(public=True))}" for f in faults]
            self._screens.append(msgspec.structs.replace(screen, sheet=self._sheet.copy(), notices=notices))
            self._announce()

    def _finish(self, record: Record) -> None:
        if self._running.cancel_called:
            return
        self.record = match = _exported(record, self._job.conditions)
        first = [side for side, rank in enumerate(match.ranks) if rank == 1]
        verdict = "You win the match." if first == [SEAT] else f"{self.sides[first[0]]} wins the match."
        last_hand = self._latest.text if max(match.scores) >= self.rules.target else ""
        text = f"{last_hand} {verdict if len(first) == 1 else 'The match ends level.'}".strip()
        self._show(msgspec.structs.replace(self._latest, status="over", text=text, choices=[]), record.faults)

    def _announce(self) -> None:
        self._changed.set()
        self._changed = trio.Event()


class GameList:
    def __init__(self) -> None:
        self._games: dict[str, Game] = {}  # The games are keyed by token, oldest first.
        self._running: set[str] = set()
        self._at_once = AtOnce("games", MOST_FOR_AN_ADDRESS, MOST_AT_ONCE)
        self._starts = RateLimit("new games from your address", 120, 3600)
        # One game's bots think at a time. A rated bot shares its core with one at most, which its clock allows for.
        self._thinking = trio.Lock()

    def start(self, conditions: Conditions, bots: dict[int, Bot], visitor: Hashable, tasks: trio.Nursery) -> str:
        """Start a game and return its token, which is all that it takes to play it."""
        with contextlib.ExitStack() as stack:
            stack.enter_context(self._at_once.holding(visitor))
            self._starts.spend(visitor)
            token = new_secret()
            self._games[token] = Game(conditions, bots, self._thinking)
            self._running.add(token)
            tasks.start_soon(self._run, token, stack.pop_all())
        for old in [old for old in self._games if old not in self._running][:-_KEPT]:
            del self._games[old]
        return token

    def get(self, token: str) -> Game:
        if token not in self._games:
            raise Refusal(404, "There is no such game. It may have been forgotten, as old ones are.")
        return self._games[token]

    async def _run(self, token: str, place: contextlib.ExitStack) -> None:
        with place:
            await self._games[token].run()
        self._running.remove(token)


def _exported(record: Record, conditions: Conditions) -> ExportedMatch:
    """Export the match, with its bots named by their sides' numbers and the visitor's moves untimed."""
    rules, sides = conditions.rules, unpack_sides(record.sides)
    hands = [export_hand(rules, hand) for hand in unpack_hands(record.hands)]
    for hand in hands:
        hand.events = [msgspec.structs.replace(e, ms=None) if e.seat == SEAT else e for e in hand.events]
    return ExportedMatch(
        format=FORMAT,
        match=0,
        deal=0,
        rules=rules,
        bots=[str(rules.side_of(seat)) for seat in range(rules.players)],
        scores=[side.score for side in sides],
        ranks=[side.rank for side in sides],
        faults=[ExportedFault(f.seat, f.kind, f.detail(public=True), f.hand, f.event) for f in record.faults],
        hands=hands,
    )
