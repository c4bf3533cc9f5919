"""A person in a seat. All that they are shown comes from the lines that a bot there would be sent."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from arena.dominoes import Hand, Move, Rules
from arena.faults import Fault
from arena.limits import NO_LIMIT_MS
from arena.play.choices import menu, read_choice
from arena.play.drawing import draw_hand, draw_line, lay_out, spell
from arena.play.terminal import Terminal
from arena.protocol.messages import decode_own_line, turn_line
from arena.text import counted

YOU = "You"
Message = dict[str, Any]


class Person:
    seconds = 0.0
    note = ""

    def __init__(self, rules: Rules, names: Sequence[str], terminal: Terminal) -> None:
        """`names` is by seat."""
        self.faults: list[Fault] = []  # The referee's own list, which grows.
        self._rules = rules
        self._names = names
        self._terminal = terminal
        self._seat = 0
        self._hands_over = 0
        self._faults_told = 0
        self._events_told: int | None = None  # None until the hand has its heading.

    async def begin_match(self, seat: int, seed: int) -> None:
        self._seat = seat

    async def choose(self, hand: Hand, scores: Sequence[int]) -> Move:
        turn, terminal = decode_own_line(turn_line(0, hand, scores, NO_LIMIT_MS, 0)), self._terminal
        if self._hands_over and self._events_told is None:
            await terminal.pause("Press Enter for the next hand. ")
        self._catch_up(turn["events"])
        self._show_line(turn["events"])
        held = [f"{name} {count}" for name, count in zip(self._names, turn["counts"], strict=True) if name != YOU]
        terminal.say(f"Tiles held: {', '.join(held)}. Face down: {turn['boneyard']}. Yours:")
        terminal.show(draw_hand(turn["hand"]))
        terminal.show(menu(turn["moves"], turn["ends"]))
        while True:
            typed = await terminal.ask("Your move: " if turn["ends"] else "Your lead: ")
            try:
                move = read_choice(typed, turn["moves"], turn["hand"], turn["ends"])
            except ValueError as advice:
                terminal.say(str(advice))
            else:
                terminal.say()
                terminal.say(f"You play {spell([move])}.")
                self._events_told = len(turn["events"]) + 1
                return move

    def tell(self, line: bytes) -> None:
        message = decode_own_line(line)
        if message["type"] == "hand_end":
            self._end_hand(message)
        elif message["type"] == "match_end":
            self._end_match(message)

    def end_match(self) -> None:
        """A person has no limits to pass."""

    def _end_hand(self, message: Message) -> None:
        say = self._terminal.say
        self._catch_up(message["events"])
        self._show_line(message["events"])
        last = message["events"][-1]["seat"]
        say("Play is blocked." if message["end"] == "block" else f"{self._does(last, 'go', 'goes')} out.")
        for seat, tiles in enumerate(message["left"]):
            if tiles:
                pips = counted(sum(map(sum, tiles)), "pip")
                say(f"{self._does(seat, 'hold', 'holds')} {spell(tiles)}: {pips}.", indent="  ")
        winner, points = message["winner"], counted(message["points"], "point")
        outcome = "Nobody wins the hand." if winner is None else f"{self._wins(winner)} {points}."
        say(f"{outcome} {self._score(message['scores'])}")
        self._hands_over += 1
        self._events_told = None

    def _end_match(self, message: Message) -> None:
        self._terminal.say()
        self._tell_faults()
        first = [side for side, rank in enumerate(message["ranks"]) if rank == 1]
        outcome = f"{self._wins(first[0])} the match." if len(first) == 1 else "The match ends level."
        self._terminal.say(f"{outcome} {self._score(message['scores'])}")

    def _catch_up(self, events: Sequence[Message]) -> None:
        if self._events_told is None:
            self._terminal.say()
            self._terminal.say(f"=== Hand {self._hands_over + 1} ===")
        for (seat, act), run in groupby(events[self._events_told :], lambda event: (event["seat"], event["act"])):
            self._terminal.say(self._narrate(seat, act, list(run)))
        self._events_told = len(events)
        self._tell_faults()

    def _narrate(self, seat: int, act: str, run: Sequence[Message]) -> str:
        """`run` has more than one event only for draws, because every other act ends the seat's turn."""
        mine = seat == self._seat
        if act == "play":
            # Whether another seat had a choice is its secret.
            return f"{self._does(seat, 'play', 'plays')} {spell([run[0]['tile']])}{', your only move' * mine}."
        lacking = f"having no {' or '.join(map(str, dict.fromkeys(run[0]['ends'])))}"
        if act == "pass":
            return f"{self._does(seat, 'pass', 'passes')}, {lacking}."
        drawn = spell(event["tile"] for event in run) if mine else counted(len(run), "tile")
        return f"{self._does(seat, 'draw', 'draws')} {drawn}, {lacking}."

    def _show_line(self, events: Sequence[Message]) -> None:
        if line := lay_out(event["tile"] for event in events if event["act"] == "play"):
            self._terminal.show(draw_line(line))

    def _tell_faults(self) -> None:
        for fault in self.faults[self._faults_told :]:
            self._terminal.say(f"{self._names[fault.seat]} forfeits the match ({fault.kind}). {fault.detail()}")
        self._faults_told = len(self.faults)

    def _does(self, seat: int, you_do: str, it_does: str) -> str:
        return f"{self._names[seat]} {you_do if seat == self._seat else it_does}"

    def _wins(self, side: int) -> str:
        return f"{self._side(side)} win" if self._rules.teams else self._does(side, "win", "wins")

    def _side(self, side: int) -> str:
        return " and ".join(sorted(self._names[side :: self._rules.sides], key=lambda name: name != YOU))

    def _score(self, scores: Sequence[int]) -> str:
        return f"Score: {', '.join(f'{self._side(side)} {score}' for side, score in enumerate(scores))}."
