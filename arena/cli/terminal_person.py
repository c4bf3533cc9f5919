"""The person at the terminal: telling them the match, and reading their moves."""

from collections.abc import Sequence
from itertools import groupby

from arena.cli.terminal import Terminal
from arena.dominoes import Move, Rules
from arena.dominoes.view import HandEnd
from arena.protocol.faults import Fault
from arena.records.stored import Record, unpack_sides
from arena.render.text.move_menu import menu, read_choice
from arena.render.text.tiles import draw_hand, draw_line, lay_out, spell
from arena.render.wording import describe_rules
from arena.sdk import Event, Turn
from arena.text import counted

YOU = "You"


class TerminalPerson:
    def __init__(self, rules: Rules, seat: int, names: Sequence[str], terminal: Terminal) -> None:
        """`names` is by seat."""
        self._rules = rules
        self._seat = seat
        self._names = names
        self._terminal = terminal
        self._hands_over = 0
        self._faults_told = 0
        self._events_told: int | None = None  # None until the hand has its heading.

    def begin_match(self) -> None:
        say, order = self._terminal.say, [*self._names[self._seat :], *self._names[: self._seat]]
        say(describe_rules(self._rules))
        say(f"Order of play: {', '.join(order)}." + (f" Your partner is {order[2]}." if self._rules.teams else ""))
        say("Type a move's number or its tile, or q to leave.")

    async def choose(self, turn: Turn, faults: Sequence[Fault]) -> Move:
        terminal = self._terminal
        if self._hands_over and self._events_told is None:
            await terminal.pause("Press Enter for the next hand. ")
        self._catch_up(turn.events, faults)
        held = [f"{name} {count}" for name, count in zip(self._names, turn.counts, strict=True) if name != YOU]
        terminal.say(f"Tiles held: {', '.join(held)}. Face down: {turn.boneyard}. Yours:")
        terminal.show(draw_hand(turn.hand))
        terminal.show(menu(turn.moves, turn.ends))
        while True:
            typed = await terminal.ask("Your move: " if turn.ends else "Your lead: ")
            try:
                move = read_choice(typed, turn.moves, turn.hand, turn.ends)
            except ValueError as advice:
                terminal.say(str(advice))
            else:
                terminal.say()
                terminal.say(f"You play {spell([move])}.")
                self._events_told = len(turn.events) + 1
                return move

    def end_hand(self, view: HandEnd, faults: Sequence[Fault]) -> None:
        say = self._terminal.say
        self._catch_up(view.events, faults)
        say("Play is blocked." if view.end == "block" else f"{self._does(view.events[-1].seat, 'go', 'goes')} out.")
        for seat, tiles in enumerate(view.left):
            if tiles:
                pips = counted(sum(map(sum, tiles)), "pip")
                say(f"{self._does(seat, 'hold', 'holds')} {spell(tiles)}: {pips}.", indent="  ")
        points = counted(view.points, "point")
        outcome = "Nobody wins the hand." if view.winner is None else f"{self._wins(view.winner)} {points}."
        say(f"{outcome} {self._score(view.scores)}")
        self._hands_over += 1
        self._events_told = None

    def end_match(self, record: Record) -> None:
        self._terminal.say()
        self._tell_faults(record.faults)
        sides = unpack_sides(record.sides)
        first = [number for number, side in enumerate(sides) if side.rank == 1]
        outcome = f"{self._wins(first[0])} the match." if len(first) == 1 else "The match ends level."
        self._terminal.say(f"{outcome} {self._score([side.score for side in sides])}")

    def _catch_up(self, events: Sequence[Event], faults: Sequence[Fault]) -> None:
        if self._events_told is None:
            self._terminal.say()
            self._terminal.say(f"=== Hand {self._hands_over + 1} ===")
        for (seat, act), run in groupby(events[self._events_told :], lambda event: (event.seat, event.act)):
            self._terminal.say(self._narrate(seat, act, list(run)))
        self._events_told = len(events)
        self._tell_faults(faults)
        if line := lay_out(event.tile for event in events if event.act == "play" and event.tile):
            self._terminal.show(draw_line(line))

    def _narrate(self, seat: int, act: str, run: Sequence[Event]) -> str:
        """`run` has more than one event only for draws, because every other act ends the seat's turn."""
        mine, tiles = seat == self._seat, spell(event.tile for event in run if event.tile)
        if act == "play":
            # Whether another seat had a choice is its secret.
            return f"{self._does(seat, 'play', 'plays')} {tiles}{', your only move' * mine}."
        lacking = f"having no {' or '.join(map(str, dict.fromkeys(run[0].ends or ())))}"
        if act == "pass":
            return f"{self._does(seat, 'pass', 'passes')}, {lacking}."
        return f"{self._does(seat, 'draw', 'draws')} {tiles or counted(len(run), 'tile')}, {lacking}."

    def _tell_faults(self, faults: Sequence[Fault]) -> None:
        for fault in faults[self._faults_told :]:
            self._terminal.say(f"{self._names[fault.seat]} forfeits the match ({fault.kind}). {fault.detail()}")
        self._faults_told = len(faults)

    def _does(self, seat: int, you_do: str, it_does: str) -> str:
        return f"{self._names[seat]} {you_do if seat == self._seat else it_does}"

    def _wins(self, side: int) -> str:
        return f"{self._side(side)} win" if self._rules.teams else self._does(side, "win", "wins")

    def _side(self, side: int) -> str:
        return " and ".join(sorted(self._names[side :: self._rules.sides], key=lambda name: name != YOU))

    def _score(self, scores: Sequence[int]) -> str:
        return f"Score: {', '.join(f'{self._side(side)} {score}' for side, score in enumerate(scores))}."
