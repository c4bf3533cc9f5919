"""`arena play` seats the person at the terminal in a match with some bots.

`Terminal` reads and prints in a way that a signal can interrupt. `TerminalPerson` tells the match through it, and asks
for the person's moves.
"""

import os
import select
import sys
import textwrap
from collections.abc import Sequence
from dataclasses import replace

import trio

from arena.dominoes import Deal, Move, Rules
from arena.dominoes.drawing import WIDTH, draw_hand, draw_line, fit_encoding, menu, read_choice, spell
from arena.dominoes.faults import Fault
from arena.dominoes.match import HandEnd, new_seed
from arena.dominoes.records import Record, unpack_sides
from arena.dominoes.views import YOU, tell, view_hand
from arena.dominoes.wording import describe_rules
from arena.errors import InputError
from arena.play.launch import Conditions
from arena.play.pool import Pool
from arena.play.preparing import copy_bots
from arena.programs.versions import Bot
from arena.progress import OnProgress
from arena.sdk import Event, Turn
from arena.settings import Settings
from arena.text import counted, printable, unique
from arena.tools.person_match import PersonMatch, play_with_person

_POLL_SECONDS = 0.05
_LONGEST_LINE = 4096
_QUIT = ("q", "quit", "exit")
_USUAL_OPPONENT = "house:tracker"


class PersonLeft(Exception):
    """The person quit, or their input ended."""


class Terminal:
    def __init__(self) -> None:
        self._typed = b""
        self._live = sys.stdin is not None and sys.stdin.isatty()

    def say(self, text: str = "", indent: str = "") -> None:
        print(textwrap.fill(printable(text), WIDTH, initial_indent=indent, subsequent_indent=indent), flush=True)

    def show(self, drawing: str) -> None:
        print(fit_encoding(drawing, sys.stdout.encoding), flush=True)

    async def ask(self, prompt: str) -> str:
        print(prompt, end="", flush=True)
        try:
            answer = (await self._read_line()).decode(errors="replace").strip()
        except BaseException:
            print(flush=True)
            raise
        if not self._live:
            self.say(answer)  # Nothing else echoes piped input.
        if answer.lower() in _QUIT:
            raise PersonLeft
        return answer

    async def pause(self, prompt: str) -> None:
        """Wait for Enter, so that what was shown doesn't scroll away. Don't wait on a pipe, which has only moves."""
        if self._live:
            await self.ask(prompt)

    async def _read_line(self) -> bytes:
        await trio.lowlevel.checkpoint()
        while b"\n" not in self._typed and len(self._typed) < _LONGEST_LINE:
            if not (data := await self._read()):
                break
            self._typed += data
        if not self._typed:
            raise PersonLeft
        line, _, self._typed = self._typed.partition(b"\n")
        return line

    async def _read(self) -> bytes:
        if sys.stdin is None:
            return b""
        # trio can't wait on a plain file, and a thread couldn't be interrupted.
        while not select.select([sys.stdin], [], [], 0)[0]:
            await trio.sleep(_POLL_SECONDS)
        return os.read(sys.stdin.fileno(), _LONGEST_LINE)


class TerminalPerson:
    def __init__(self, rules: Rules, seat: int, names: Sequence[str], terminal: Terminal) -> None:
        """Take the `names` in order of seat."""
        self._rules = rules
        self._seat = seat
        self._names = names
        self._terminal = terminal
        self._hands_over = 0
        self._faults_told = 0
        self._events_told: int | None = None  # This is None until the hand has its heading.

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
                terminal.say(tell(YOU, view_hand(turn.events).add(self._seat, "play", move).text))
                self._events_told = len(turn.events) + 1
                return move

    def end_hand(self, view: HandEnd, faults: Sequence[Fault]) -> None:
        say = self._terminal.say
        self._catch_up(view.events, faults)
        say("Play is blocked." if view.end == "block" else tell(self._names[view.events[-1].seat], "goes out"))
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
        view = view_hand(events)
        for step in view.steps[self._events_told :]:
            # Whether another seat had a choice is its secret.
            forced = ", your only move" if (step.seat, step.act) == (self._seat, "play") else ""
            self._terminal.say(tell(self._names[step.seat], step.text + forced))
        self._events_told = len(events)
        self._tell_faults(faults)
        if view.line:
            self._terminal.show(draw_line(view.line))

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


async def play_in_terminal(settings: Settings, seat: int, pool: Pool, progress: OnProgress) -> None:
    rules, seed, terminal = settings.rules, settings.seed or new_seed(), Terminal()
    bots = {
        (seat + step) % rules.players: bot for step, bot in enumerate(await _fill_seats(settings, pool, progress), 1)
    }
    person = TerminalPerson(
        rules, seat, [bots[at].name if at in bots else YOU for at in range(rules.players)], terminal
    )
    game = PersonMatch(Conditions(rules, settings.limits), bots, Deal.from_seed(seed))
    try:
        person.end_match(await play_with_person(game, person, pool, progress))
    except PersonLeft:
        terminal.say("You left the match.")
    if not settings.seed:
        terminal.say(f"For the same tiles again: --seed {seed}")


async def _fill_seats(settings: Settings, pool: Pool, progress: OnProgress) -> list[Bot]:
    """Return a bot for each seat after the person's, repeating the list if it is short."""
    free = settings.rules.players - 1
    if len(settings.bots) > free:
        raise InputError(
            f"This game has room for you and {counted(free, 'bot')}, not {len(settings.bots)}. "
            "Name fewer, or choose a larger table with --preset three, four or teams."
        )
    found = await copy_bots(replace(settings, bots=settings.bots or (_USUAL_OPPONENT,)), pool.cleanup, progress)
    bots = [found[place % len(found)] for place in range(free)]
    names = unique([YOU, *(bot.name for bot in bots)])[1:]
    return [replace(bot, name=name) for bot, name in zip(bots, names, strict=True)]
